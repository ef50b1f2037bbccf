"""A matrix's pattern with values from an array, and the sampled product that is their gradient."""

from typing import Any

from ._arrays import NUMPY, Library, importing, library_of, returned_like
from ._encoded import Options, encode, shared_engine
from ._entries import Revalued, check_factors, check_order, check_values, pattern_beside, sample
from ._multiplier import Multiplier
from ._parts import Parts, parts_of
from ._types import Array, check_operand
from ._view import View


def _promoted(names: str, first: Any, second: Any) -> tuple[Library, Array, Array]:
    """Two arrays of one library and device. The second is in the type of their product."""
    library = library_of(first)
    if library_of(second).name != library.name:
        raise TypeError(f"{names} must be the same kind of array, not {type(first)} and {type(second)}")
    first, second = library.accept(first), library.accept(second)
    if not library.are_together(first, second):
        raise ValueError(f"{names} are on {library.device(first)} and {library.device(second)}")
    return library, first, library.promoted(second, library.code(first), False)


class Weighted(Multiplier):
    """What Matrix.with_values gives. It multiplies by whatever the array holds at the time."""

    __module__ = "weft"

    def __init__(self, pattern: View, values: Array) -> None:
        check_order(pattern._encoded)
        self._pattern, self.values = pattern, library_of(values).accept(values)
        check_values(pattern._encoded.value_count, self.values)

    @property
    def shape(self) -> tuple[int, int]:
        return self._pattern._shape

    @property
    def T(self) -> "Weighted":
        return Weighted(self._pattern._transpose(), self.values)

    @property
    def H(self) -> "Weighted":
        return Weighted(self._pattern._transpose(), self.values.conj())

    def _as_view(self) -> View:
        return self._pattern

    def __matmul__(self, given: Any) -> Array:
        library, values, x = _promoted("the values and x", self.values, given)
        values = library.as_sums(values, x)
        if library.is_followed(x) or library.is_followed(values):
            with importing():
                from ._bilinear import weighted
            return weighted(self._pattern, values, x)
        check_operand(self.shape, x.shape)
        y = Revalued(self._pattern._encoded, self._pattern._transposed, values)._multiply(library, x)
        return returned_like(given, y) if library is NUMPY else y

    def __repr__(self) -> str:
        return f"<weft.Weighted {self.shape[0]}x{self.shape[1]} with {self._pattern._encoded.value_count} values>"


def _pattern_parts(a: Any) -> Parts:
    return parts_of(a.detach() if hasattr(a, "detach") else a).plain(None)


def sddmm(a: Any, x: Any, y: Any) -> Array:
    """The entries of x @ y.T where a has any, as a vector of x's kind. a's values are ignored.

    They are in the order of a's own, or for a Matrix in the order that it was made from, as `with_values` takes them.
    """
    library, y, factor = _promoted("y and x", y, x)
    y = library.promoted(y, library.code(factor), False)
    is_followed = library.is_followed(factor) or library.is_followed(y)
    if isinstance(a, Multiplier):
        a = a._as_view()
    elif is_followed:
        a = View(encode(_pattern_parts(a), library.device(y), None, Options(transient=True), a))
    if isinstance(a, View):
        check_order(a._encoded)
        check_factors(a._shape, factor, y)
        if is_followed:
            with importing():
                from ._bilinear import sampled
            return sampled(a, factor, y).to(y.dtype)
        factors = (y, factor) if a._transposed else (factor, y)
        return returned_like(x, sample(a._encoded.handle, pattern_beside(a._encoded, y), *factors, None, True))
    parts = _pattern_parts(a)
    check_factors(parts.shape, factor, y)
    device = parts.device if library.device(y) == "cpu" else library.device(y)
    parts = parts.for_device(device)
    if parts.stream != library.stream(y):
        parts.library.wait(parts.values)
    return returned_like(x, sample(shared_engine(device), parts.pattern, factor, y, None, False))
