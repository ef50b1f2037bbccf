"""A matrix's entries in the order that it was made from: products with other values, and sampled ones."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._arrays import NUMPY, Library, library_of
from ._encoded import Encoded, Options, encode
from ._parts import Parts
from ._pattern import Pattern
from ._types import Array, DType
from ._view import View


def check_order(encoded: Encoded) -> None:
    if encoded.is_mirrored:
        raise ValueError("this matrix was made from one triangle, which has too few entries: make it from both")
    if encoded.order_is_lost:
        raise ValueError(
            "this matrix comes from one that was not made from sorted CSR, and the order of that one's entries is not "
            "copied: make it from the arrays themselves"
        )


def _kept(encoded: Encoded, key: tuple[object, ...], make: Callable[[], Any]) -> Any:
    return encoded.derived[key] if key in encoded.derived else encoded.derived.setdefault(key, make())


def _first_pattern(encoded: Encoded, library: Library) -> Pattern:
    check_order(encoded)
    if encoded.borrowed:
        return encoded.borrowed.pattern
    # Sorted entries are smaller as CSR, but a transient matrix would not repay the look.
    if given := encoded.order.given if encoded.transient else encoded.order.own:
        return given(library)
    parts = View(encoded, encoded.order.by_columns)._export(library)
    return (parts.transposed() if encoded.order.by_columns else parts).pattern


def pattern_beside(encoded: Encoded, like: Array) -> Pattern:
    """As arrays of that one's library and device."""
    library = library_of(like)
    device = library.device(like)

    def bring(indices: Array) -> Array:
        own = library_of(indices)
        if own.name == library.name and own.device(indices) == device:
            return indices
        brought = library.from_numpy(own.to_numpy(indices), like)
        library.wait(brought)  # another stream may read it next
        return brought

    def make() -> Pattern:
        pattern = _first_pattern(encoded, library if device == encoded.device else NUMPY)
        return pattern._replace(major=bring(pattern.major), minor=bring(pattern.minor))

    return _kept(encoded, ("pattern", library.name, device), make)  # type: ignore[no-any-return]


def ones_on(encoded: Encoded) -> Parts:
    """On the host."""
    ones = np.ones(encoded.value_count, np.float32)
    return Parts(*pattern_beside(encoded, ones), ones)


class Revalued(View):
    """For one product. A matrix keeps an updatable twin for each type, which takes the values as it multiplies.

    They are taken every time: nothing tells whether an array has changed, as an optimiser's `data` does unseen.
    """

    def __init__(self, encoded: Encoded, transposed: bool, values: Array) -> None:
        library = library_of(values)
        self._values = library.contiguous(values)

        def make() -> View:
            parts = Parts(*pattern_beside(encoded, values), self._values)
            options = Options(True, transient=encoded.transient, unchecked=encoded.transient)
            return View(encode(parts, encoded.device, None, options))

        twin = _kept(encoded, ("twin", library.dtype(values)), make)
        super().__init__(twin._encoded, transposed, False, twin._token)

    def _launch(self, library: Library, x: Array, y: Array, *scalars: float) -> bool:
        handle, capsule = self._encoded.handle, library.capsule
        operands = capsule(x), capsule(y), 1, 0, 0, 0, capsule(self._values)
        return _core.multiply(handle, library.stream(x), self._op, *operands)


def sample(handle: "_core.Handle", pattern: Pattern, x: Array, y: Array, dtype: DType | None, vouched: bool) -> Array:
    """The entries of x y.T, which have one type. `dtype` is the result's, if that is wider."""
    library = library_of(x)
    x, y, count = library.by_rows(x), library.by_rows(y), pattern.minor.shape[0]
    values = library.empty(x, count) if dtype is None else library.allocate(count, dtype, library.device(x))
    capsule = library_of(pattern.minor).capsule
    parts = pattern.format, pattern.shape, capsule(pattern.major), capsule(pattern.minor), library.capsule(values)
    _core.sddmm(handle, library.stream(x), parts, library.capsule(x), library.capsule(y), vouched)
    return values


def check_factors(shape: tuple[int, int], x: Array, y: Array) -> None:
    if x.ndim != 2 or y.ndim != 2 or x.shape[0] != shape[0] or y.shape[0] != shape[1] or x.shape[1] != y.shape[1]:
        shapes = f"{tuple(x.shape)} and {tuple(y.shape)}"
        raise ValueError(f"a pattern of shape {shape} needs ({shape[0]}, k) and ({shape[1]}, k), not {shapes}")


def check_values(count: int, values: Array) -> None:
    if values.ndim != 1 or values.shape[0] != count:
        raise ValueError(f"values has shape {tuple(values.shape)}, not {(count,)}")
