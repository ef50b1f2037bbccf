"""Two more operators for PyTorch, each the other's gradient: weft::weighted, A(values) x, and weft::sampled, x y.T.

Only the matrix's pattern counts. 16-bit blocks go with float values.
"""

import math
from typing import Any

import torch

from ._entries import Revalued, check_factors, check_values, pattern_beside, sample
from ._registry import OnePass, define, matrix_of, outer_tangents, run_below_autograd, token_of
from ._torch import TORCH, sum_type
from ._types import F32, Array, check_operand
from ._view import View


def weighted(matrix: View, values: Array, x: Array) -> Array:
    rows, columns = matrix._shape
    return _WEIGHTED(token_of(matrix, True), values, x, rows, columns, matrix._transposed)


def sampled(matrix: View, x: Array, y: Array) -> Array:
    x, y = (y, x) if matrix._transposed else (x, y)
    return _SAMPLED(token_of(matrix, True), x, y, matrix._encoded.value_count)


def _compute_weighted(token: Array, values: Array, x: Array, rows: int, columns: int, transposed: bool) -> Array:
    """A trace may be run on any tensor, so nothing is taken on trust."""
    encoded = matrix_of(token, x.device)
    check_values(encoded.value_count, values)
    if values.dtype is not sum_type(x.dtype) or values.device != x.device:
        raise TypeError(f"values of {values.dtype} on {values.device} do not go with {x.dtype} on {x.device}")
    matrix = Revalued(encoded, transposed, values)
    if matrix.shape != (rows, columns):
        raise ValueError(f"the matrix has shape {matrix.shape}, not {(rows, columns)}")
    check_operand(matrix.shape, x.shape)
    return matrix._multiply(TORCH, x)


def _compute_sampled(token: Array, x: Array, y: Array, count: int) -> Array:
    encoded = matrix_of(token, x.device)
    check_factors(encoded.shape, x, y)
    if x.dtype is not y.dtype or x.device != y.device:
        raise TypeError(f"x is of {x.dtype} on {x.device}, and y of {y.dtype} on {y.device}")
    if count != encoded.value_count:
        raise ValueError(f"the matrix has {encoded.value_count} entries, not {count}")
    return sample(encoded.handle, pattern_beside(encoded, x), x, y, F32 if TORCH.narrow_name(x) else None, True)


def _weighted_shape(token: Array, values: Array, x: Array, rows: int, columns: int, _: bool) -> Array:
    check_operand((rows, columns), x.shape)
    return TORCH.empty_product(x, rows)


def _sampled_shape(token: Array, x: Array, y: Array, count: int) -> Array:
    return x.new_empty(count, dtype=sum_type(x.dtype))


def _one_by_one(operator: Any, size: int, axes: tuple[int | None, ...], token: Array, *rest: Any) -> tuple[Array, int]:
    operands = zip(rest[:2], axes[1:3], strict=True)
    if size == 0:  # one result of zeros gives the shape
        zeros = (operand if axis is None else operand.sum(axis) for operand, axis in operands)
        return operator(token, *zeros, *rest[2:])[None][:0], 0
    lists = ([operand] * size if axis is None else operand.unbind(axis) for operand, axis in operands)
    return torch.stack([operator(token, *pair, *rest[2:]) for pair in zip(*lists, strict=True)]), 0


def _weighted_vmap(info: Any, axes: tuple[Any, ...], token: Array, values: Array, x: Array, *op: Any) -> Any:
    if axes[1] is not None or x.ndim < 2:
        return _one_by_one(_WEIGHTED, info.batch_size, axes, token, values, x, *op)
    axis = 1 if x.ndim == 2 else 0  # vectors become the columns of a block, and blocks a batch
    return _WEIGHTED(token, values, x.movedim(axes[2], axis), *op), axis


def _sampled_vmap(info: Any, axes: tuple[Any, ...], *arguments: Any) -> Any:
    return _one_by_one(_SAMPLED, info.batch_size, axes, *arguments)


def _as_block(x: Array) -> Array:
    """A vector as a column, and a batch's blocks side by side."""
    if x.ndim <= 2:
        return x.unsqueeze(1) if x.ndim == 1 else x
    x = x.transpose(0, -2)
    return x.reshape(x.shape[0], math.prod(x.shape[1:]))


class _Bilinear(OnePass):
    @staticmethod
    def run(operator: Any, context: Any, modes: tuple[bool, bool], token: Array, a: Array, b: Array, *op: Any) -> Array:
        context.operator, context.token, context.op = operator, token, op
        needs_a, needs_b = context.needs_input_grad[2:4]
        context.save_for_backward(a if needs_b else None, b if needs_a else None)
        context.save_for_forward(a, b)
        context.shapes = a.shape, b.shape
        context.set_materialize_grads(False)
        return run_below_autograd(operator, modes, token, a, b, *op)

    @staticmethod
    def jvp(context: Any, *tangents: Array) -> Array:
        with outer_tangents():
            (a, b), (of_a, of_b) = (
                (torch._unpack_dual(saved, 0).primal for saved in context.saved_tensors),
                tangents[2:4],
            )
            pairs = [(p, q) for p, q in ((of_a, b), (a, of_b)) if p is not None and q is not None]
            terms = [context.operator(context.token, p, q, *context.op) for p, q in pairs]
            return sum(terms[1:], terms[0])


class _Weighted(_Bilinear):
    @staticmethod
    def forward(context: Any, *arguments: Any) -> Array:
        return _Bilinear.run(_WEIGHTED, context, *arguments)

    @staticmethod
    def backward(context: Any, gradient: Array) -> tuple[Array, ...]:
        (values, x), (rows, columns, transposed) = context.saved_tensors, context.op
        of_values = of_x = None
        if gradient is not None and x is not None:
            factors = _as_block(gradient), _as_block(x).conj()
            of_values = _SAMPLED(context.token, *(factors[::-1] if transposed else factors), context.shapes[0][0])
        if gradient is not None and values is not None:
            of_x = _WEIGHTED(context.token, values.conj(), gradient, columns, rows, not transposed)
        return None, None, of_values, of_x, None, None, None


class _Sampled(_Bilinear):
    @staticmethod
    def forward(context: Any, *arguments: Any) -> Array:
        return _Bilinear.run(_SAMPLED, context, *arguments)

    @staticmethod
    def backward(context: Any, gradient: Array) -> tuple[Array, ...]:
        (x, y), (rows, columns) = context.saved_tensors, (shape[0] for shape in context.shapes)
        of_x = of_y = None
        if gradient is not None and y is not None:
            of_x = _WEIGHTED(context.token, gradient, y.conj(), rows, columns, False)
        if gradient is not None and x is not None:
            of_y = _WEIGHTED(context.token, gradient, x.conj(), columns, rows, True)
        return None, None, of_x, of_y, None


_WEIGHTED = define(
    "weighted(Tensor pattern, Tensor values, Tensor x, SymInt rows, SymInt columns, bool transposed) -> Tensor",
    _compute_weighted,
    _weighted_shape,
    _weighted_vmap,
    _Weighted,
)
_SAMPLED = define(
    "sampled(Tensor pattern, Tensor x, Tensor y, SymInt count) -> Tensor",
    _compute_sampled,
    _sampled_shape,
    _sampled_vmap,
    _Sampled,
)
