"""A matrix as C holds it."""

import math
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from . import _core
from ._arrays import NUMPY, Library
from ._parts import Parts, device_for, empty_csr
from ._pattern import Order, Pattern
from ._tokens import key_for
from ._types import NARROW_TYPES, VALUE_TYPES, Array, index_type, narrow_name, value_type


class Options(NamedTuple):
    """As C's weft_matrix_options has them."""

    updatable: bool = False
    sum_duplicates: bool = False
    transient: bool = False
    unchecked: bool = False
    symmetry: int = 0


@cache
def shared_engine(device: str) -> "_core.Handle":
    """For calls that have no engine of their own."""
    return _core.open(device)[0]


def open_on(name: str, library: Library = NUMPY, reusable: bool = False) -> tuple["_core.Handle", str]:
    """A new handle that has the library's memory, and the device that the name stood for."""
    handle, device = _core.open(name, reusable)
    shared_engine(device)  # a GPU's kernels and pool of memory would go with its last engine
    if device != "cpu":
        _core.use_memory(handle, library.memory(), int(device.removeprefix("cuda:")))
    return handle, device


class Encoded:
    """What a matrix shares with its transposes."""

    def __init__(self, handle: "_core.Handle", device: str, library: Library = NUMPY, updatable: bool = False) -> None:
        self.handle = handle
        self.library = library  # whose arrays its diagonal and its sums are
        self.updatable = updatable
        self.borrowed: Parts | None = None  # the arrays of a transient matrix
        self.blocks: tuple[Pattern, tuple[int, int]] | None = None  # BSR's indices, and the shape of a block
        self.device = device
        self.transient = False
        self.shape, self.nnz, self.code, self.came_sorted, *_ = _core.facts(handle)
        self.value_count = self.nnz  # that an update takes
        self.dtype = VALUE_TYPES[self.code]
        self.is_complex = self.dtype.kind == "c"
        self.is_result = False  # of algebra, so sorted and without duplicates
        self.is_mirrored = False  # from one triangle
        self.order_is_lost = False  # in a copy, whose first values came in another order
        self.narrow: str | None = None  # the name of a 16-bit type
        self.updates = 0
        self.derived: dict[object, Any] = {}  # what other modules have worked out from its entries
        self.key = key_for(self)

    @cached_property
    def order(self) -> Order:
        if self.blocks:
            return Order.of_blocks(*self.blocks)
        return Order.keeping(self.borrowed.pattern) if self.borrowed else Order()

    @property
    def has_plain_order(self) -> bool:
        """That of sorted CSR."""
        return not self.order_is_lost and self.order.is_that_of_sorted_csr

    def call_narrow(self, name: str | None) -> None:
        """Says that its values are those of a 16-bit type, if one is named."""
        if name:
            self.narrow, self.code = name, NARROW_TYPES[name]

    def stream(self) -> int:
        """Its library's current one, for a call that has no array."""
        return self.library.stream(self.library.allocate(0, self.dtype, self.device))

    def export(self, library: Library = NUMPY) -> Parts:
        """As CSR with sorted rows."""
        parts = empty_csr(library, self.device, self.shape, self.nnz, self.dtype)
        _core.export(self.handle, parts.stream, parts.capsules())
        return parts

    def values_of(self, parts: Parts) -> Array:
        """Those of a matrix of the same shape, in the order that an update takes."""
        parts = parts.plain(self.dtype).for_device(self.device)
        return self.order.arrange(
            parts.pattern, parts.values, self.value_count, lambda library: self.export(library).pattern
        )


def _given_pattern(
    handle: "_core.Handle", device: str, format: str, shape: tuple[int, int], count: int, library: Library
) -> Pattern:
    index = index_type(count)
    major = library.allocate(count if format == "coo" else shape[format == "csc"] + 1, index, device)
    minor = library.allocate(count, index, device)
    rows, columns = (minor, major) if format == "csc" else (major, minor)
    _core.indices(handle, library.stream(minor), library.capsule(rows), library.capsule(columns))
    return Pattern(format, shape, major, minor)


def encode(parts: Parts, device: object, dtype: Any, options: Options, source: Any = None) -> Encoded:
    """Without a source the order of the entries is not noted: they are sorted CSR, or will have no update."""
    library = parts.library
    narrow = library.narrow_name(parts.values) if dtype is None else narrow_name(dtype)
    parts = parts.rounded(narrow) if narrow else parts.plain(None if dtype is None else value_type(dtype))
    home = library.device(parts.values)
    target = device_for(device, home)
    handle, opened = open_on(target, library, options.transient)
    if target != home:
        parts, library = parts.for_device(target), NUMPY
    _core.create(handle, library.stream(parts.values), options, parts.capsules(), *parts.values.shape[1:])
    encoded = Encoded(handle, opened, library, options.updatable)
    encoded.value_count, encoded.transient = math.prod(parts.values.shape), options.transient
    encoded.is_mirrored = options.symmetry != 0
    encoded.call_narrow(narrow)
    rearranged = options.sum_duplicates or encoded.is_mirrored
    as_it_is = parts.format == "csr" and not rearranged
    if as_it_is and options.transient and not options.updatable and opened == home != "cpu":
        encoded.borrowed = parts
    elif parts.format == "bsr":
        encoded.blocks = parts.pattern.copy(), parts.values.shape[1:]
    elif source is not None and not encoded.came_sorted:
        if options.updatable or not encoded.value_count:  # C cannot give the indices back
            encoded.order = Order.keeping(parts.pattern, source, rearranged=rearranged)
        else:
            given = partial(_given_pattern, handle, opened, parts.format, parts.shape, encoded.value_count)
            encoded.order = Order(given, parts.format, library, source, rearranged=rearranged)
    return encoded
