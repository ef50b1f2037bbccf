"""What everything that multiplies like a matrix has: x @ A, and PyTorch's functions."""

from collections.abc import Sequence
from typing import Any

from ._arrays import NUMPY, importing, library_of, returned_like
from ._dynamo import TorchFunction
from ._types import Array
from ._view import View


class Multiplier:
    """A subclass has `T` too."""

    __array_ufunc__ = None  # so that NumPy and CuPy leave x @ A to __rmatmul__
    ndim = 2

    def __matmul__(self, x: Any, /) -> Any:
        raise NotImplementedError

    def _as_view(self) -> View:
        """A matrix with the same entries, whose values may differ."""
        raise NotImplementedError

    def _from_the_left(self: Any, given: Any) -> Array:
        library = library_of(given)
        x = library.accept(given)
        y = (self.T @ x.swapaxes(-1, -2)).swapaxes(-1, -2) if x.ndim > 1 else self.T @ x
        return returned_like(given, y) if library is NUMPY else y

    __rmatmul__ = _from_the_left

    @TorchFunction
    def __torch_function__(cls: Any, /, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        with importing():
            from ._functions import FUNCTIONS
        return FUNCTIONS[function](*args, **(kwargs or {})) if function in FUNCTIONS else NotImplemented
