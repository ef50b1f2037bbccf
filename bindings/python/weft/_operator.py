"""The product as an operator of PyTorch's, weft::multiply, with its rules for shapes, gradients and vmap.

An operator takes only tensors and numbers, so the matrix passes as a token: a tensor on the host that holds the
matrix's key and a count of its updates, and whose storage keeps the matrix alive. The operator gives back a token with
the count that it found. The backward pass multiplies by that one, and so notices an update even in a trace.
"""

import array
import weakref
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _set_fwd_grad_enabled

from ._encoded import Encoded
from ._torch import TO_TORCH, TORCH
from ._types import Array, DType, check_operand, promote
from ._view import View

if torch.__version__ < (2, 6):  # where a rule for vmap first works with gradients
    raise ImportError(f"Weft's gradients and traces need PyTorch 2.6 or later, not {torch.__version__}")

_ANY_COUNT = -1
_BY_KEY: weakref.WeakValueDictionary[int, Encoded] = weakref.WeakValueDictionary()

_LIBRARY = torch.library.Library("weft", "DEF")
_LIBRARY.define(
    "multiply(Tensor matrix, Tensor x, SymInt rows, SymInt columns, bool transposed, bool conjugated)"
    " -> (Tensor, Tensor)",
    tags=[torch.Tag.needs_fixed_stride_order],
)
_MULTIPLY = torch.ops.weft.multiply.default


class _Storage(array.array):  # type: ignore[type-arg]
    encoded: Encoded


def _token(encoded: Encoded, updates: int) -> Array:
    storage = _Storage("q", (encoded.key, updates))
    storage.encoded = encoded
    return torch.frombuffer(storage, dtype=torch.int64)


def multiply(matrix: View, x: Array, dtype: DType) -> Array:
    if torch.compiler.is_dynamo_compiling():  # it cannot trace the making of a token
        return torch.compiler.disable(_call)(matrix, x, dtype)
    return _call(matrix, x, dtype)


def _call(matrix: View, x: Array, dtype: DType) -> Array:
    token = _token(_BY_KEY.setdefault(matrix._encoded.key, matrix._encoded), _ANY_COUNT)
    if torch._C._len_torch_dispatch_stack():
        token = torch.ops.aten.lift_fresh.default(token)  # a mode of fake tensors takes a real one no other way
    return _MULTIPLY(token, x.to(TO_TORCH[dtype]), *matrix.shape, matrix._transposed, matrix._conjugated)[0]


def _compute(
    token: Array, x: Array, rows: int, columns: int, transposed: bool, conjugated: bool
) -> tuple[Array, Array]:
    """A trace may be run on any tensor, and in another process, so nothing is taken on trust."""
    key, updates = token.tolist()
    encoded = _BY_KEY.get(key)
    if encoded is None:
        raise RuntimeError("this is a copy of a trace, and its weft.Matrix is gone or in another process: trace again")
    if updates not in (_ANY_COUNT, encoded.updates):
        raise RuntimeError("the matrix was updated between the product and its backward pass")
    matrix = View(encoded, transposed, conjugated)
    if matrix.shape != (rows, columns):
        raise ValueError(f"the matrix has shape {matrix.shape}, not {(rows, columns)}")
    check_operand(matrix.shape, x.shape)
    dtype = promote(encoded.dtype, TORCH.dtype(TORCH.accept(x)))
    if x.dtype is not TO_TORCH[dtype]:
        raise TypeError(f"this product was traced with a wider type than {x.dtype}")
    used = _token(encoded, encoded.updates)
    return matrix._multiply(TORCH, TORCH.converted(x, dtype)), used


def _shape_rule(token: Array, x: Array, rows: int, columns: int, *_: bool) -> tuple[Array, Array]:
    check_operand((rows, columns), x.shape)
    return TORCH.empty_product(x, rows), torch.empty_like(token)


def _vmap_rule(
    _: Any, axes: tuple[int | None, ...], token: Array, x: Array, rows: int, columns: int, *op: bool
) -> tuple[tuple[Array, Array], tuple[int, None]]:
    """Vectors become the columns of a block, and blocks a batch."""
    if axes[0] is not None:
        raise ValueError("vmap cannot run over several of Weft's matrices")
    check_operand((rows, columns), [size for axis, size in enumerate(x.shape) if axis != axes[1]])
    axis = 1 if x.ndim == 2 else 0
    return _MULTIPLY(token, x.movedim(axes[1], axis), rows, columns, *op), (axis, None)


class _Product(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc]
    """The gradients, for one level of torch.func at a time, as a built-in operator has them.

    torch.library.register_autograd serves neither forward mode nor torch.func, and an autograd.Function around the
    operator would serve neither functionalize nor a trace.
    """

    @staticmethod
    def forward(context: Any, modes: tuple[bool, bool], token: Array, x: Array, *op: Any) -> tuple[Array, Array]:
        # PyTorch has turned both kinds of gradient off, and the outer levels need them as they were.
        with torch.set_grad_enabled(modes[0]), _set_fwd_grad_enabled(modes[1]), torch._C._AutoDispatchBelowAutograd():
            y, context.token = _MULTIPLY(token, x, *op)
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
        return _MULTIPLY(context.token, tangents[2], *context.op)[0], None


def _gradient_rule(*arguments: Any) -> Any:
    with enable_single_level_autograd_function():
        return _Product.apply((torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()), *arguments)


_LIBRARY.impl("multiply", _compute, "CompositeExplicitAutograd")
_LIBRARY.impl("multiply", _gradient_rule, "Autograd")
torch.library.register_fake(_MULTIPLY, _shape_rule, lib=_LIBRARY)
torch.library.register_vmap(_MULTIPLY, _vmap_rule, lib=_LIBRARY)
