"""The product as an operator of PyTorch's, weft::multiply, with its rules for shapes, gradients and vmap.

An operator takes only tensors and numbers, so the matrix passes as a token (_tokens.py). The operator gives back one
with the count of updates that it found. The backward pass multiplies by that, and so notices an update even in a trace.
"""

from typing import Any

import torch

from ._means import kept_divisors
from ._registry import OnePass, define, matrix_of, outer_tangents, run_below_autograd, token_of
from ._tokens import token_for
from ._torch import TORCH
from ._types import Array, check_operand
from ._view import View


def multiply(matrix: View, x: Array) -> Array:
    rows, columns = matrix._shape
    return _MULTIPLY(token_of(matrix), x, rows, columns, matrix._transposed, matrix._conjugated)[0]


def _compute(
    token: Array, x: Array, rows: int, columns: int, transposed: bool, conjugated: bool
) -> tuple[Array, Array]:
    """A trace may be run on any tensor, so nothing is taken on trust."""
    encoded = matrix_of(token, x.device)
    used = token_for(encoded, encoded.updates)
    matrix = View(encoded, transposed, conjugated, used)
    if matrix.shape != (rows, columns):
        raise ValueError(f"the matrix has shape {matrix.shape}, not {(rows, columns)}")
    check_operand(matrix.shape, x.shape)
    if not TORCH.can_multiply(encoded.code, TORCH.accept(x)):
        raise TypeError(f"this product was traced with a wider type than {x.dtype}")
    return matrix._multiply(TORCH, x), torch.from_numpy(used)


def _shape_rule(token: Array, x: Array, rows: int, columns: int, *_: bool) -> tuple[Array, Array]:
    check_operand((rows, columns), x.shape)
    return TORCH.empty_product(x, rows), token.new_empty(2, device="cpu")


def _vmap_rule(
    _: Any, axes: tuple[int | None, ...], token: Array, x: Array, rows: int, columns: int, *op: bool
) -> tuple[tuple[Array, Array], tuple[int, None]]:
    """Vectors become the columns of a block, and blocks a batch."""
    if axes[0] is not None:
        raise ValueError("vmap cannot run over several of Weft's matrices")
    check_operand((rows, columns), [size for axis, size in enumerate(x.shape) if axis != axes[1]])
    axis = 1 if x.ndim == 2 else 0
    return _MULTIPLY(token, x.movedim(axes[1], axis), rows, columns, *op), (axis, None)


class _Product(OnePass):
    @staticmethod
    def forward(context: Any, modes: tuple[bool, bool], token: Array, x: Array, *op: Any) -> tuple[Array, Array]:
        y, context.token = run_below_autograd(_MULTIPLY, modes, token, x, *op)
        context.op = op
        context.set_materialize_grads(False)
        return y, context.token

    @staticmethod
    def backward(context: Any, gradient: Array, _: None) -> tuple[Array, ...]:
        rows, columns, transposed, conjugated = context.op
        if gradient is not None:
            gradient = _MULTIPLY(context.token, gradient, columns, rows, not transposed, not conjugated)[0]
        return None, None, gradient, None, None, None, None

    @staticmethod
    def jvp(context: Any, *tangents: Array) -> tuple[Array, None]:
        with outer_tangents():
            return _MULTIPLY(context.token, tangents[2], *context.op)[0], None


_MULTIPLY = define(
    "multiply(Tensor matrix, Tensor x, SymInt rows, SymInt columns, bool transposed, bool conjugated)"
    " -> (Tensor, Tensor)",
    _compute,
    _shape_rule,
    _vmap_rule,
    _Product,
)


def divisors(matrix: View, device: torch.device) -> Array:
    """For a mean. They are an operator too, so that a graph serves any matrix."""
    return _DIVISORS(token_of(matrix), matrix._shape[0], matrix._transposed, device)


def _compute_divisors(token: Array, rows: int, transposed: bool, device: torch.device) -> Array:
    counts = torch.empty(rows, 1, dtype=torch.int64, device=device)
    return counts.copy_(kept_divisors(matrix_of(token, device), transposed, device, TORCH.stream(counts)))


_DIVISORS = define(
    "divisors(Tensor matrix, SymInt rows, bool transposed, Device device) -> Tensor",
    _compute_divisors,
    lambda token, rows, transposed, device: token.new_empty((rows, 1), device=device),
)
