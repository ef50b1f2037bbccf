"""The caller's functions, as a solve calls them."""

import inspect
from collections.abc import Callable
from typing import Any

from ._arrays import Library, library_of
from ._types import Array, DType, check_cast, code_of

Progress = Callable[[int, float], object]


def conform(name: str, library: Library, given: Array, shape: tuple[int, ...], dtype: DType) -> Array:
    """An array that goes with b, in this shape. A single vector may come as a row or a column."""
    if type(library_of(given)) is not type(library):
        raise TypeError(f"{name} must be the same kind of array as b, not {type(given).__name__}")
    array = library.accept(given)
    library.refuse_gradient(name, array)
    check_cast(name, library.dtype(array), dtype)
    if array.shape == shape:
        return array
    if shape[1:] in ((), (1,)) and array.shape in (shape[:1], (shape[0], 1), (1, shape[0])):
        return array.reshape(shape)
    raise ValueError(f"{name} has shape {tuple(array.shape)}, not {shape}")


def as_function(name: str, operator: Any) -> Callable[[Array], Array]:
    for function in operator, getattr(operator, "matvec", None), getattr(operator, "__matmul__", None):
        if callable(function):
            return function  # type: ignore[no-any-return]
    raise TypeError(f"{name} must be a matrix, an operator or a function, not {type(operator).__name__}")


def in_place(name: str, function: Callable[[Array], Array] | None, work: Array) -> Callable[[], None] | None:
    """C leaves the argument in `work`, and takes the result from there."""
    if function is None:
        return None
    library = library_of(work)
    shape, dtype = tuple(work.shape), library.dtype(work)
    return lambda: library.assign(work, conform(f"the {name}'s result", library, function(work), shape, dtype))


def _takes_two(callback: Callable[..., object]) -> bool:
    try:
        inspect.signature(callback).bind(0, 0.0)
    except TypeError:
        return False
    except ValueError:  # it does not say
        pass
    return True


def progress_of(callback: Callable[..., object], style: str | None, method: str, b: Array) -> tuple[Progress, object]:
    """The function that C calls, and the capsule in which that needs the iterate, if it does."""
    if style is None and _takes_two(callback):
        return callback, None
    style = style or ("pr_norm" if method == "gmres" else "x")
    code_of("callback_type", style, ("x", "pr_norm", "legacy"))
    iterate = library_of(b).empty(b, len(b)) if style == "x" else None

    def progress(_: int, residual: float) -> None:
        callback(residual if iterate is None else iterate)

    return progress, None if iterate is None else library_of(b).capsule(iterate)
