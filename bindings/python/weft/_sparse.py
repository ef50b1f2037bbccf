"""From the libraries' sparse matrices to an encoded one."""

import os
import sys
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import NUMPY, is_tensor, library_of
from ._pattern import Order, Pattern
from ._types import VALUE_TYPES, Array, DType, check_cast, stored_type, value_type


class Parts(NamedTuple):
    """CSR, CSC or COO arrays of one library. `major` is the offsets, or COO's rows."""

    format: str
    shape: tuple[int, int]
    major: Array
    minor: Array
    values: Array

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.format, self.shape, self.major, self.minor)

    def transposed(self) -> "Parts":
        if self.format == "coo":
            return self._replace(shape=self.shape[::-1], major=self.minor, minor=self.major)
        return self._replace(shape=self.shape[::-1], format="csc" if self.format == "csr" else "csr")


class Options(NamedTuple):
    """As C's weft_matrix_options has them."""

    updatable: bool
    sum_duplicates: bool
    transient: bool
    unchecked: bool


class Encoded:
    """What a matrix shares with its transposes."""

    def __init__(self, handle: "_core.Handle") -> None:
        self.handle = handle
        self.borrowed: Parts | None = None  # the arrays of a transient matrix
        self.device, self.shape, self.nnz, code, *_ = _core.facts(handle)
        self.value_count = self.nnz  # that an update takes
        self.dtype = VALUE_TYPES[code]
        self.updates = 0
        self.key = int.from_bytes(os.urandom(8), "little", signed=True)  # names it in a trace, and in no other process

    @cached_property
    def order(self) -> Order:
        return Order(self.borrowed.pattern if self.borrowed else None)

    def export(self) -> Parts:
        index = np.int32 if self.nnz < 2**31 else np.int64
        arrays = np.empty(self.shape[0] + 1, index), np.empty(self.nnz, index), np.empty(self.nnz, self.dtype)
        _core.export(self.handle, *map(NUMPY.capsule, arrays))
        return Parts("csr", self.shape, *arrays)

    def values_of(self, parts: Parts) -> Array:
        """Those of a matrix of the same shape, in the order that an update takes."""
        parts = _for_device(_plain(parts, self.dtype), self.device)
        return self.order.arrange(parts.pattern, parts.values, self.value_count, lambda: self.export().pattern)


def is_sparse(a: Any) -> bool:
    return a.layout is not sys.modules["torch"].strided if is_tensor(a) else hasattr(a, "tocsr")


def _torch_parts(a: Any) -> Parts:
    torch = sys.modules["torch"]
    if a.layout is torch.strided or a.dense_dim():
        raise TypeError("expected a tensor that is sparse in both dimensions: see Tensor.to_sparse_csr")
    if a.requires_grad:
        raise ValueError("the matrix requires a gradient, which Weft does not compute: pass its detach()")
    if a.layout is torch.sparse_csr:
        return Parts("csr", a.shape, a.crow_indices(), a.col_indices(), a.values())
    if a.layout is torch.sparse_csc:
        return Parts("csc", a.shape, a.ccol_indices(), a.row_indices(), a.values())
    a = a.to_sparse_coo()
    return Parts("coo", a.shape, a._indices()[0], a._indices()[1], a._values())


def parts_of(a: Any) -> Parts:
    if not is_tensor(a) and not hasattr(a, "tocsr"):
        raise TypeError(f"expected a sparse matrix of SciPy, CuPy or PyTorch, not {type(a).__name__}")
    if len(a.shape) != 2:
        raise ValueError(f"expected a matrix, not an array of shape {tuple(a.shape)}")
    if is_tensor(a):
        return _torch_parts(a)
    if getattr(a, "format", None) not in ("csr", "csc", "coo"):
        a = a.tocsr()
    if a.format == "coo":
        return Parts("coo", a.shape, a.row, a.col, a.data)
    return Parts(a.format, a.shape, a.indptr, a.indices[: a.nnz], a.data[: a.nnz])


def _check_lengths(parts: Parts) -> None:
    entries = len(parts.values)
    major = {"csr": parts.shape[0] + 1, "csc": parts.shape[1] + 1, "coo": entries}[parts.format]
    shapes = [tuple(array.shape) for array in parts[2:]]
    if shapes != [(major,), (entries,), (entries,)]:
        raise ValueError(f"arrays of shapes {shapes} do not make a {parts.format} matrix of shape {parts.shape}")


def device_name(device: object) -> str:
    """Of a string, a torch.device or a cupy.cuda.Device."""
    return f"cuda:{device.id}" if hasattr(device, "id") else str(device)


def _plain(parts: Parts, dtype: DType | None) -> Parts:
    """With arrays that C can use, and values of this type or the default."""
    library = library_of(parts.values)
    _check_lengths(parts)
    given = library.dtype(library.accept(parts.values))
    stored = stored_type(given) if dtype is None else dtype
    check_cast("the matrix", given, stored)
    narrow = library.dtype(parts.major) == library.dtype(parts.minor) == np.int32
    index = np.dtype(np.int32 if narrow else np.int64)
    arrays = library.plain(parts.major, index), library.plain(parts.minor, index), library.plain(parts.values, stored)
    return Parts(parts.format, parts.shape, *arrays)


def _for_device(parts: Parts, device: str) -> Parts:
    """Arrays on another device go through the host."""
    library = library_of(parts.values)
    if library.device(parts.values) == device:
        return parts
    return Parts(parts.format, parts.shape, *map(library.to_numpy, parts[2:]))


def encode(parts: Parts, device: object, dtype: Any, options: Options, source: Any) -> Encoded:
    parts = _plain(parts, None if dtype is None else value_type(dtype))
    home = library_of(parts.values).device(parts.values)
    target = home if device is None else device_name(device)
    if home != "cpu" and target in ("cuda", "auto"):
        target = home
    parts = _for_device(parts, target)
    borrows = options.transient and target != "cpu" and not (options.updatable or options.sum_duplicates)
    borrows = borrows and parts.format == "csr" and target == home
    # First, so that its copies are complete when the encoding is.
    order = None if borrows else Order(parts.pattern, source, always_kept=options.sum_duplicates)
    library = library_of(parts.values)
    major, minor, values = map(library.capsule, parts[2:])
    stream = library.stream(parts.values)
    encoded = Encoded(_core.create(target, stream, options, parts.format, parts.shape, major, minor, values))
    encoded.value_count = len(parts.values)
    if order is None:
        encoded.borrowed = parts
    else:
        encoded.order = order
    return encoded
