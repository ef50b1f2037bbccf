"""Where a matrix's entries are, so that new values reach the right ones."""

import weakref
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ._arrays import NUMPY, Library, library_of
from ._types import Array, index_type


class Pattern(NamedTuple):
    """The index arrays of CSR, CSC or COO, in one library. `major` is the offsets, or COO's rows."""

    format: str
    shape: tuple[int, int]
    major: Array
    minor: Array

    def is_sorted(self) -> bool:
        """Whether the entries are in the order that sorting this format gives."""
        major, minor = self.major, self.minor
        library = library_of(minor)
        if library.device(minor) == "cpu":  # NumPy's small operations take a fraction of PyTorch's time
            major, minor = library.to_numpy(major), library.to_numpy(minor)
        if len(minor) < 2:
            return True
        with library_of(minor).on_device(minor):
            if self.format == "coo":
                falls = (major[1:] < major[:-1]) | ((major[1:] == major[:-1]) & (minor[1:] < minor[:-1]))
            else:
                falls = minor != minor
                falls[1:] = minor[1:] < minor[:-1]
                falls[major % len(minor)] = False  # a row's first entry; an offset at the end wraps round to 0
            return not falls.any()

    def copy(self) -> "Pattern":
        """Of indices that are in range, in 32 bits where those serve."""
        library = library_of(self.minor)
        index = index_type(len(self.minor))
        major, minor = library.copy(self.major, index), library.copy(self.minor, index)
        library.wait(minor)  # another stream may read them next
        return self._replace(major=major, minor=minor)

    def equals(self, other: "Pattern") -> bool:
        library = library_of(self.minor)
        if self.format != other.format or type(library) is not type(library_of(other.minor)):
            return False
        if library.device(self.minor) != library.device(other.minor) or len(self.minor) != len(other.minor):
            return False
        with library.on_device(self.minor):
            return bool((self.major == other.major).all() & (self.minor == other.minor).all())

    def keys(self) -> Array:
        """Row times width plus column, for each entry, on the host."""
        major, minor = (library_of(indices).to_numpy(indices).astype(np.int64) for indices in (self.major, self.minor))
        if self.format != "coo":
            lengths = np.diff(major)
            if major[0] != 0 or major[-1] != len(minor) or (lengths < 0).any():
                raise ValueError(f"the offsets do not rise from 0 to {len(minor)}, the number of entries")
            major = np.repeat(np.arange(len(lengths)), lengths)
        rows, columns = (minor, major) if self.format == "csc" else (major, minor)
        outside = np.flatnonzero((rows < 0) | (rows >= self.shape[0]) | (columns < 0) | (columns >= self.shape[1]))
        if len(outside):
            raise ValueError(f"entry {outside[0]} has an index that is out of range")
        return rows * self.shape[1] + columns


Export = Callable[[Library], Pattern]  # gives a matrix's, if it can in that library's arrays


class _Match(NamedTuple):
    """Value k of a matrix with this pattern belongs in slots[k], or in k if there are none."""

    pattern: Pattern
    slots: Array = None
    adds: bool = False  # some share a slot; the slots are then on the host


class NoSuchEntry(Exception):
    """Its arguments are the row and the column."""


class Order:
    """The order of the entries that a matrix was made from, in which C takes new values."""

    def __init__(
        self,
        given: Export | None = None,
        format: str = "csr",
        library: Library = NUMPY,
        source: Any = None,
        *,
        rearranged: bool = False,
    ) -> None:
        """By default, that of the format when sorted.

        Args:
            given: Gives the pattern that the matrix was made from. It is not called until that is needed.
            library: In whose arrays that is nearest to hand.
            rearranged: The matrix has other entries than that pattern, even if it is sorted.
        """
        self.by_columns = format == "csc"
        self.given, self._format, self._library, self._rearranged = given, format, library, rearranged
        self._source = weakref.ref(source) if given and hasattr(source, "__weakref__") else lambda: None
        self._last: _Match | None = None

    @staticmethod
    def keeping(pattern: Pattern, source: Any = None, *, rearranged: bool = False) -> "Order":
        """For a matrix that cannot give its pattern back, unless that is sorted."""
        if not rearranged and pattern.is_sorted():
            return Order(None, pattern.format)
        copy = pattern.copy()
        return Order(lambda _: copy, pattern.format, NUMPY, source, rearranged=rearranged)

    @staticmethod
    def of_blocks(blocks: Pattern, block: tuple[int, int]) -> "Order":
        """Of BSR's values: one block after another, and each by rows."""
        (height, width), (rows, columns) = block, blocks.shape
        coarse = blocks._replace(format="csr", shape=(rows // height, columns // width))
        down, across = np.divmod(coarse.keys()[:, None, None], max(coarse.shape[1], 1))
        within = np.indices(block)
        entries = (down * height + within[0]).ravel(), (across * width + within[1]).ravel()
        order = Order.keeping(Pattern("coo", blocks.shape, *entries))
        order.is_ambiguous = False  # no library sorts them in place
        return order

    @cached_property
    def _is_sorted(self) -> bool:
        return self.given is None or self.given(self._library).is_sorted()

    @property
    def own(self) -> Export | None:
        """What gives the pattern in this order, unless that is the matrix's, sorted."""
        return self.given if self._rearranged or not self._is_sorted else None

    @cached_property
    def is_ambiguous(self) -> bool:
        """Whether a library's sort would give as many values in another order."""
        if self.given is None or self._is_sorted:
            return False
        # COO is sorted only while its duplicates are added, which leaves fewer values.
        return self._format != "coo" or not _has_repeats(self.given(NUMPY).keys())

    @property
    def is_that_of_sorted_csr(self) -> bool:
        return not (self.by_columns or self.own)

    def owner_of(self, values: Array) -> Any:
        """The unsorted source, if it is still there and these are its `data`."""
        source = self._source()
        is_its_data = source is not None and getattr(source, "data", None) is values
        return source if is_its_data and not self._is_sorted else None

    def arrange(self, pattern: Pattern, values: Array, nnz: int, export: Export) -> Array:
        """A matrix's values in this order. Those that it lacks are zero, and its duplicates add.

        `export` gives sorted CSR.
        """
        match = self._last
        if match is None and (self.own or (pattern.format == "csr" and not self.by_columns)):
            # It is likely the same, so spare the host.
            match = self._last = _Match((self.own or export)(library_of(pattern.minor)))
        # A new match is compared too: that waits for its slots, which another stream may then read.
        while match is None or not match.pattern.equals(pattern):
            match = self._last = _match(self._keys(export), pattern)
        if match.slots is None:
            return values
        library = library_of(values)
        if match.adds:
            arranged = np.zeros(nnz, library.dtype(values))
            np.add.at(arranged, match.slots, library.to_numpy(values))
            return library.from_numpy(arranged, values)
        with library.on_device(values):
            arranged = library.empty(values, nnz)
            arranged[...] = 0
            arranged[match.slots] = values
        return arranged

    def _keys(self, export: Export) -> Array:
        if self.own:
            return self.own(NUMPY).keys()
        pattern = export(NUMPY)
        return pattern.keys()[np.argsort(pattern.minor, kind="stable")] if self.by_columns else pattern.keys()


def _has_repeats(numbers: Array) -> bool:
    return bool((np.diff(np.sort(numbers)) == 0).any())


def _match(own: Array, pattern: Pattern) -> _Match:
    given = pattern.keys()
    if np.array_equal(own, given):
        return _Match(pattern.copy())
    order = np.argsort(own, kind="stable")
    rising = np.append(own[order], -1)  # so that a search past the end finds no key
    found = np.searchsorted(rising[:-1], given)
    strangers = given[rising[found] != given]
    if len(strangers):
        raise NoSuchEntry(*divmod(int(strangers[0]), pattern.shape[1]))
    slots, adds = order[found], _has_repeats(found)
    return _Match(pattern.copy(), slots if adds else library_of(pattern.minor).from_numpy(slots, pattern.minor), adds)
