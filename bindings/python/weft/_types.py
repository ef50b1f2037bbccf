"""Element types, NumPy's promotion among them, and operands' shapes."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from . import _core

Array = Any  # of NumPy, CuPy or PyTorch
DType = np.dtype[Any]

VALUE_TYPES: dict[int, DType] = {
    _core.F32: np.dtype("f4"),
    _core.F64: np.dtype("f8"),
    _core.CF32: np.dtype("c8"),
    _core.CF64: np.dtype("c16"),
}
I32, I64, F16, F32 = np.dtype("i4"), np.dtype("i8"), np.dtype("f2"), np.dtype("f4")
TYPE_CODES = {I32: _core.I32, I64: _core.I64, F16: _core.F16} | {dtype: code for code, dtype in VALUE_TYPES.items()}

# By name, as NumPy has no bfloat16. A matrix of either is one of floats, whose values have been rounded.
NARROW_TYPES = {"float16": _core.F16, "bfloat16": _core.BF16}


def _untorched(dtype: Any) -> Any:
    return str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype


def narrow_name(dtype: Any) -> str | None:
    """If it is a 16-bit type, of any library's."""
    dtype = _untorched(dtype)
    name = dtype if isinstance(dtype, str) and dtype in NARROW_TYPES else np.dtype(dtype).name
    return name if name in NARROW_TYPES else None


def value_type(dtype: Any) -> DType:
    result: DType = np.dtype(_untorched(dtype))
    if result not in VALUE_TYPES.values():
        raise TypeError(f"Weft computes in float32, float64, complex64 and complex128, not {result}")
    return result


@cache
def promote(matrix: DType, other: DType) -> DType:
    if other.kind not in "biufc":
        raise TypeError(f"expected a dense array of numbers, not of {other}")
    return value_type(np.result_type(matrix, other))


@cache
def product_type(code: int, x: DType, is_complex: bool) -> DType:
    """For a matrix of C's type `code`, and scalars that may be complex."""
    dtype = F16 if code == _core.F16 and x == F16 else promote(VALUE_TYPES.get(code, F32), x)
    return promote(dtype, np.dtype("c8")) if is_complex else dtype


@cache
def stored_type(given: DType) -> DType:
    """What a matrix of this type is held in."""
    return promote(np.dtype("f8" if given.kind in "biu" else "f4"), given)


def index_type(entries: int) -> DType:
    """The narrowest that serves a matrix with so many."""
    return I32 if entries < 2**31 else I64


def check_operand(matrix: tuple[int, int], x: Sequence[int]) -> None:
    """By their shapes, x is a vector, a block or a batch of blocks that the matrix can multiply."""
    if not x or x[-2 if len(x) > 1 else 0] != matrix[1]:
        raise ValueError(f"cannot multiply a matrix of shape {matrix} by an array of shape {tuple(x)}")


def check_cast(name: str, source: DType, target: DType) -> None:
    if source is not target and not np.can_cast(source, target, "same_kind"):
        raise TypeError(f"cannot cast {name} from {source} to {target}")


def code_of(argument: str, name: object, names: Sequence[str]) -> int:
    """The value of one of C's enums, from its name."""
    if name not in names:
        raise ValueError(f"{argument} is one of {', '.join(names)}, not {name!r}")
    return names.index(name)


def as_number(name: str, x: Any) -> Any:
    """A number of Python's or NumPy's, or None if x is neither that nor an array without axes."""
    if isinstance(x, int | float | complex | np.number | np.bool_):
        return x
    if getattr(x, "shape", None) != () or not hasattr(x, "item"):
        return None
    if getattr(x, "requires_grad", False):
        raise ValueError(f"{name} requires a gradient, which Weft does not compute: pass its detach()")
    return as_number(name, x.item())
