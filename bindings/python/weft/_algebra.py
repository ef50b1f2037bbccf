"""Calls whose operands and results are sparse matrices. They run on the operands' device."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import NUMPY, Library, library_of
from ._encoded import Encoded, open_on, shared_engine
from ._parts import Parts, empty_csr, parts_of
from ._types import TYPE_CODES, Array, DType
from ._view import View, as_view


class Operand(NamedTuple):
    """One of Weft's matrices, or plain CSR or CSC arrays."""

    source: View | Parts
    shape: tuple[int, int]
    dtype: DType
    device: str
    library: Library

    def on(self, device: str) -> "Operand":
        """On another device than its own, it is arrays on the host."""
        if self.device == device:
            return self
        source = self.source._export() if isinstance(self.source, View) else self.source.for_device(device)
        return self._replace(source=source, device="cpu", library=NUMPY)

    def for_c(self) -> tuple[object, int]:
        source = self.source
        if isinstance(source, View):
            return source._encoded.handle, source._op
        if source.format == "csc":
            return source.transposed().capsules(), _core.OP_TRANSPOSE
        return source.capsules(), _core.OP_NONE

    def stream(self) -> int:
        return self.source._encoded.stream() if isinstance(self.source, View) else self.source.stream


def operand_of(a: Any) -> Operand:
    if isinstance(a, Operand):
        return a
    if not isinstance(a, View):
        parts = parts_of(a)
        if parts.format != "coo":
            parts = parts.plain(None)
            library = parts.library
            return Operand(parts, parts.shape, library.dtype(parts.values), parts.device, library)
        a = as_view(a, transient=True)
    return Operand(a, a.shape, a._dtype, a.device, a._encoded.library)


class Call:
    """One or two operands, brought to a device."""

    def __init__(self, device: str, a: Operand, b: Operand | None = None) -> None:
        self.device = device
        self.a, self.b = a.on(device), b and b.on(device)
        self.stream = self.a.stream()
        if self.b and self.b.library.name != self.a.library.name:
            self.follow(self.b.library, self.b.library.allocate(0, self.b.dtype, self.b.device))

    def follow(self, library: Library, array: Any) -> None:
        """Of another library's array, whose stream may be another."""
        if library.stream(array) != self.stream:
            library.wait(array)

    def vector(self, name: str, given: Array, size: int, dtype: DType) -> object:
        """A dense operand, or None, as C takes it."""
        if given is None:
            return None
        library = library_of(given)
        vector = library.accept(given)
        library.refuse_gradient(name, vector)
        if vector.shape != (size,):
            raise ValueError(f"{name} has shape {tuple(vector.shape)}, not {(size,)}")
        vector = library.plain(vector, dtype)
        self.follow(library, vector)
        return library.capsule(vector)

    def for_c(self, handle: "_core.Handle | None" = None) -> tuple[object, ...]:
        """By default on a matrix's own engine. No thread may wait for a matrix while it has the shared one."""
        views = [x.source for x in (self.a, self.b) if x and isinstance(x.source, View)]
        handle = handle or (views[0]._encoded.handle if views else shared_engine(self.device))
        return handle, self.stream, self.a.for_c(), self.b and self.b.for_c()

    def to_matrix(
        self, function: Callable[..., object], dtype: DType, *more: object, updatable: bool = False
    ) -> Encoded:
        handle, _ = open_on(self.device, self.a.library)
        function((self.for_c(handle), TYPE_CODES[dtype], None, updatable), *more)
        agree = not self.b or self.b.library.name == self.a.library.name
        encoded = Encoded(handle, self.device, self.a.library if agree else NUMPY, updatable)
        encoded.is_result = True
        return encoded

    def to_arrays(
        self,
        function: Callable[..., object],
        shape: tuple[int, int],
        dtype: DType,
        library: Library,
        place: str,
        *more: object,
    ) -> Parts:
        """In a library's memory, on the host or on the call's device."""
        made = []

        def allocate(nnz: int) -> object:
            made.append(empty_csr(library, place, shape, nnz, dtype))
            return made[0].capsules()

        function((self.for_c(), TYPE_CODES[dtype], allocate, False), *more)
        return made[0]


def scalar(value: complex, dtype: DType) -> object:
    """As C takes one."""
    return NUMPY.capsule(np.array([value], dtype))


def identity(size: int, dtype: DType) -> Operand:
    indices = np.arange(size + 1, dtype=np.int32)
    parts = Parts("csr", (size, size), indices, indices[:-1], np.ones(size, dtype))
    return Operand(parts, parts.shape, dtype, "cpu", NUMPY)


def check_product(a: Operand, b: Operand) -> None:
    if a.shape[1] != b.shape[0]:
        raise ValueError(f"cannot multiply a matrix of shape {a.shape} by one of shape {b.shape}")
