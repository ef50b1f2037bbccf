"""The functions of PyTorch's that take Weft's matrices. Their arguments have PyTorch's names."""

import operator
from collections.abc import Callable
from typing import Any

import torch

from ._dynamo import TorchFunction
from ._means import row_means
from ._multiplier import Multiplier
from ._torch import TORCH
from ._types import Array


def _matmul(input: Any, other: Any, *, out: Array = None) -> Any:
    y = input.__matmul__(other) if isinstance(input, Multiplier) else other.__rmatmul__(input)
    if out is None:
        return y
    TORCH.refuse_gradient("with out=, the product", y)
    TORCH.refuse_gradient("out", out)
    return (out if out.shape == y.shape else out.resize_(y.shape)).copy_(y)


def _matmul_method(self: Any, other: Any) -> Any:
    if torch.compiler.is_dynamo_compiling() and not TorchFunction.keeps_order:
        raise NotImplementedError("this release of torch.compile may have swapped the operands of @: use torch.matmul")
    return _matmul(self, other)


def _mm(input: Any, mat2: Any, *, out: Array = None) -> Any:
    if input.ndim != 2 or mat2.ndim != 2:
        raise ValueError("mm multiplies two matrices: use matmul for a vector or a batch")
    return _matmul(input, mat2, out=out)


def _mv(input: Any, vec: Array, *, out: Array = None) -> Array:
    if vec.ndim != 1:
        raise ValueError("mv multiplies a vector: use matmul for a block or a batch")
    return _matmul(input, vec, out=out)


def _addmm(input: Array, mat1: Any, mat2: Any, *, beta: complex = 1, alpha: complex = 1) -> Array:
    y = _mm(mat1, mat2)
    y = y if alpha == 1 else alpha * y
    return torch.add(y, input, alpha=beta) if beta else y


def _linear(input: Any, weight: Any, bias: Array = None) -> Array:
    y = _matmul(input, weight.T)
    return y if bias is None else y + bias.to(y.dtype if torch.is_autocast_enabled(y.device.type) else bias.dtype)


def _sparse_mm(sparse: Any, dense: Any, reduce: str = "sum") -> Any:
    """A mean is over a row's entries, and is zero for a row without any."""
    if reduce not in ("sum", "mean"):
        raise ValueError(f'Weft reduces by "sum" or "mean", not {reduce!r}')
    if reduce == "sum":
        return _mm(sparse, dense)
    if not (isinstance(sparse, Multiplier) and isinstance(dense, torch.Tensor)):
        raise TypeError("a mean needs Weft's matrix on the left, and a dense tensor on the right")
    return row_means(sparse, _mm(sparse, dense))


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    torch.matmul: _matmul,
    operator.matmul: _matmul,
    torch.Tensor.matmul: _matmul_method,
    torch.Tensor.__matmul__: _matmul_method,
    torch.linalg.matmul: _matmul,
    torch.mm: _mm,
    torch.Tensor.mm: _mm,
    torch.spmm: _mm,
    torch.mv: _mv,
    torch.addmm: _addmm,
    torch.sparse.addmm: _addmm,
    torch.sparse.mm: _sparse_mm,
    torch.nn.functional.linear: _linear,
}
