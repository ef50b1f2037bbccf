"""What everything that multiplies like a matrix has: x @ A, and PyTorch's functions."""

from collections.abc import Sequence
from typing import Any

from ._arrays import NUMPY, importing, library_of, returned_like
from ._dynamo import TorchFunction, rmatmul
from ._types import Array
from ._view import View

# With the matrix as the first operand, and as the second.
_UFUNC_METHODS = {
    "absolute": ("__abs__",),
    "conjugate": ("conj",),
    "matmul": ("__matmul__", "__rmatmul__"),
    "multiply": ("__mul__", "__rmul__"),
    "negative": ("__neg__",),
}


class Multiplier:
    """A subclass has `T` too."""

    ndim = 2

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """NumPy and CuPy come here for x @ A, and SciPy for an adjoint's numpy.conj(A)."""
        names = _UFUNC_METHODS.get(ufunc.__name__) if method == "__call__" and not options else None
        side = int(inputs[0] is not self)
        operation = getattr(self, names[side], None) if names else None
        return operation(*inputs[:side], *inputs[side + 1 :]) if operation else NotImplemented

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
        if getattr(function, "__name__", None) == rmatmul.__name__:
            return rmatmul(*args)
        with importing():
            from ._functions import FUNCTIONS
        return FUNCTIONS[function](*args, **(kwargs or {})) if function in FUNCTIONS else NotImplemented
