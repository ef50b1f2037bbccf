"""A matrix as C holds it."""

import os
from functools import cache, cached_property
from typing import Any, NamedTuple

from . import _core
from ._arrays import NUMPY, Library
from ._parts import Parts, device_for, empty_csr
from ._pattern import Order
from ._types import VALUE_TYPES, Array, value_type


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


def open_on(name: str) -> tuple["_core.Handle", str]:
    """A new handle, and the device that the name stood for."""
    handle, device = _core.open(name)
    shared_engine(device)  # a GPU's kernels and pool of memory would go with its last engine
    return handle, device


class Encoded:
    """What a matrix shares with its transposes."""

    def __init__(self, handle: "_core.Handle", device: str, library: Library = NUMPY, updatable: bool = False) -> None:
        self.handle = handle
        self.library = library  # whose arrays its diagonal and its sums are
        self.updatable = updatable
        self.borrowed: Parts | None = None  # the arrays of a transient matrix
        self.device = device
        self.shape, self.nnz, code, self.came_sorted, *_ = _core.facts(handle)
        self.value_count = self.nnz  # that an update takes
        self.dtype = VALUE_TYPES[code]
        self.is_result = False  # of algebra, so sorted and without duplicates
        self.updates = 0
        self.key = int.from_bytes(os.urandom(8), "little", signed=True)  # names it in a trace, and in no other process

    @cached_property
    def order(self) -> Order:
        return Order(self.borrowed.pattern if self.borrowed else None)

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


def encode(parts: Parts, device: object, dtype: Any, options: Options, source: Any = None) -> Encoded:
    """Without a source the order of the entries is not noted: they are sorted CSR, or will have no update."""
    parts = parts.plain(None if dtype is None else value_type(dtype))
    home = parts.device
    target = device_for(device, home)
    parts = parts.for_device(target)
    handle, target = open_on(target)
    _core.create(handle, parts.stream, options, parts.capsules())
    encoded = Encoded(handle, target, parts.library, options.updatable)
    encoded.value_count = len(parts.values)
    rearranged = options.sum_duplicates or options.symmetry != 0
    as_it_is = parts.format == "csr" and not rearranged
    if as_it_is and options.transient and not options.updatable and target == home != "cpu":
        encoded.borrowed = parts
    elif source is not None and not encoded.came_sorted:
        encoded.order = Order(parts.pattern, source, always_kept=rearranged)
    return encoded
