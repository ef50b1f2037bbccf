"""PyTorch's tensors, and the gradient of a product."""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from ._arrays import Library
from ._types import Array, DType

if TYPE_CHECKING:
    from ._matrix import Matrix

_SHARED = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
_TO_TORCH = {np.dtype(name): getattr(torch, name) for name in _SHARED.split()}
_TO_NUMPY = {theirs: ours for ours, theirs in _TO_TORCH.items()}
# NumPy lacks these two. Each promotes as the type given here would.
_TO_NUMPY |= {torch.bfloat16: np.dtype("float16"), torch.complex32: np.dtype("complex64")}


class Torch(Library):
    def is_ready(self, x: Any, dtype: DType, size: int) -> bool:
        return (
            x.dtype is _TO_TORCH[dtype]
            and x.layout is torch.strided
            and x.shape == (size,)
            and x.is_contiguous()
            and not (x.is_conj() or x.is_neg() or self.needs_gradient(x))
        )

    def accept(self, x: Any) -> Array:
        if x.layout is not torch.strided or x.dtype not in _TO_NUMPY:
            raise TypeError(f"expected a dense tensor of numbers, not one of {x.layout} and {x.dtype}")
        return x

    def dtype(self, x: Array) -> DType:
        return _TO_NUMPY[x.dtype]

    def device(self, x: Array) -> str:
        return str(x.device)

    def stream(self, x: Array) -> int:
        # torch.cuda.current_stream() gives the same, but takes longer than a small multiply.
        return torch._C._cuda_getCurrentRawStream(x.get_device()) if x.is_cuda else 0

    def is_plain(self, x: Array) -> bool:
        if x.is_conj() or x.is_neg() or x.dtype is torch.complex32:
            return False
        return bool(x.is_contiguous() or x.t().is_contiguous())

    def copy(self, x: Array, dtype: DType) -> Array:
        return x.new_empty(x.shape, dtype=_TO_TORCH[dtype]).copy_(x)

    def empty(self, like: Array, *shape: int) -> Array:
        return like.new_empty(*shape)

    def is_row_major(self, x: Array) -> bool:
        return bool(x.is_contiguous())

    def capsule(self, x: Array) -> object:
        return to_dlpack(x)

    def to_numpy(self, x: Array) -> Array:
        return x.numpy(force=True)

    def will_write(self, out: Array) -> None:
        self.refuse_gradient("out", out)
        torch.autograd.graph.increment_version(out)

    def assign(self, out: Array, y: Array) -> None:
        out.copy_(y)

    def needs_gradient(self, x: Array) -> bool:
        return (x.requires_grad and torch.is_grad_enabled()) or forward_ad.unpack_dual(x).tangent is not None


TORCH = Torch()


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(matrix: "Matrix", x: Array) -> Array:
        return matrix._multiply(TORCH, TORCH.plain(x, TORCH.dtype(x)))

    @staticmethod
    def setup_context(context: Any, inputs: tuple["Matrix", Array], output: Array) -> None:
        context.matrix = inputs[0]
        context.updates = inputs[0]._encoded.updates

    @staticmethod
    def backward(context: Any, gradient: Array) -> tuple[None, Array]:
        if context.updates != context.matrix._encoded.updates:
            raise RuntimeError("the matrix was updated between the product and its backward pass")
        return None, _Product.apply(context.matrix.H, gradient)

    @staticmethod
    def jvp(context: Any, _: None, tangent: Array) -> Array:
        return _Product.apply(context.matrix, tangent)


def differentiable_product(matrix: "Matrix", x: Array, dtype: DType) -> Array:
    return _Product.apply(matrix, x.to(_TO_TORCH[dtype]))
