"""The libraries' sparse matrices, taken apart into arrays and put together again."""

import importlib
import sys
from functools import cache
from typing import Any, NamedTuple

from ._arrays import Library, is_tensor, library_of
from ._pattern import Pattern
from ._types import F32, I32, I64, Array, DType, check_cast, index_type, stored_type


class Parts(NamedTuple):
    """CSR, CSC or COO arrays of one library. `major` is the offsets, or COO's rows.

    They may be BSR too, whose values have three axes, but only on their way to being encoded.
    """

    format: str
    shape: tuple[int, int]
    major: Array
    minor: Array
    values: Array

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.format, self.shape, self.major, self.minor)

    @property
    def library(self) -> Library:
        return library_of(self.values)

    @property
    def device(self) -> str:
        return self.library.device(self.values)

    @property
    def stream(self) -> int:
        return self.library.stream(self.values)

    def capsules(self) -> tuple[str, tuple[int, int], object, object, object]:
        capsule, values = self.library.capsule, self.values.reshape(-1) if self.format == "bsr" else self.values
        return self.format, self.shape, capsule(self.major), capsule(self.minor), capsule(values)

    def transposed(self) -> "Parts":
        if self.format == "coo":
            return self._replace(shape=self.shape[::-1], major=self.minor, minor=self.major)
        return self._replace(shape=self.shape[::-1], format="csc" if self.format == "csr" else "csr")

    def plain(self, dtype: DType | None) -> "Parts":
        """With arrays that C can use, and values of this type or the default."""
        library, entries = self.library, self.values.shape[0]
        block = self.values.shape[1:] if self.format == "bsr" else ()
        major = entries if self.format == "coo" else self.shape[self.format == "csc"] // (block or (1,))[0] + 1
        if (self.major.shape, self.minor.shape, self.values.shape) != ((major,), (entries,), (entries, *block)):
            shapes = [tuple(array.shape) for array in self[2:]]
            raise ValueError(f"arrays of shapes {shapes} do not make a {self.format} matrix of shape {self.shape}")
        if dtype is None and library.are_plain(*self[2:]):
            return self
        given = library.dtype(library.accept(self.values))
        stored = stored_type(given) if dtype is None else dtype
        check_cast("the matrix", given, stored)
        index = I32 if library.dtype(self.major) == library.dtype(self.minor) == I32 else I64
        arrays = library.plain(self.major, index), library.plain(self.minor, index), library.plain(self.values, stored)
        return Parts(self.format, self.shape, *arrays)

    def rounded(self, narrow: str) -> "Parts":
        """The same, with floats that the 16-bit type of that name holds."""
        library = self.library
        check_cast("the matrix", library.dtype(library.accept(self.values)), F32)
        return self._replace(values=library.rounded(self.values, narrow)).plain(None)

    def moved(self, device: str) -> "Parts":
        """In its library's memory on that device, if the library has any there."""
        return Parts(self.format, self.shape, *(self.library.moved(array, device) for array in self[2:]))

    def for_device(self, device: str) -> "Parts":
        """Arrays on another device go through the host."""
        if self.device == device:
            return self
        return Parts(self.format, self.shape, *map(self.library.to_numpy, self[2:]))


def empty_csr(library: Library, device: str, shape: tuple[int, int], nnz: int, dtype: DType) -> Parts:
    index = index_type(nnz)
    offsets, columns = library.allocate(shape[0] + 1, index, device), library.allocate(nnz, index, device)
    return Parts("csr", shape, offsets, columns, library.allocate(nnz, dtype, device))


def device_name(device: object) -> str:
    """Of a string, a torch.device or a cupy.cuda.Device."""
    return f"cuda:{device.id}" if hasattr(device, "id") else str(device)


def is_device(x: object) -> bool:
    """As opposed to a type, which may be a string too."""
    return device_name(x).partition(":")[0] in ("cpu", "cuda", "auto") or type(x).__name__ == "device"


def device_for(device: object, home: str) -> str:
    """What the caller asked for, given where the arrays are."""
    name = home if device is None else device_name(device)
    return home if home != "cpu" and name in ("cuda", "auto") else name


def is_sparse(a: Any) -> bool:
    if is_tensor(a):
        import torch

        return a.layout is not torch.strided
    return hasattr(a, "tocsr") or hasattr(a, "to_scipy_sparse")


def _torch_parts(a: Any, keep_blocks: bool) -> Parts:
    torch = sys.modules["torch"]
    layout, shape = a.layout, tuple(a.shape)
    if layout is torch.strided or a.dense_dim():
        raise TypeError("expected a tensor that is sparse in both dimensions: see Tensor.to_sparse_csr")
    if a.requires_grad:
        raise ValueError("the matrix requires a gradient: pass its detach(), and then its values to with_values")
    if layout is torch.sparse_csr:
        return Parts("csr", shape, a.crow_indices(), a.col_indices(), a.values())
    if layout is torch.sparse_csc:
        return Parts("csc", shape, a.ccol_indices(), a.row_indices(), a.values())
    if layout is torch.sparse_bsr and keep_blocks:
        return Parts("bsr", shape, a.crow_indices(), a.col_indices(), a.values())
    a = a.to_sparse_coo()
    return Parts("coo", shape, a._indices()[0], a._indices()[1], a._values())


@cache
def _is_scipys_or_cupys(kind: type) -> bool:
    """Other packages' matrices have a `format` too, and other arrays behind it."""
    return any(base.__module__.startswith(("scipy.", "cupyx.")) for base in kind.__mro__)


def parts_of(a: Any, keep_blocks: bool = False) -> Parts:
    """Only PyTorch's BSR can be kept: SciPy's takes new values in the order of its tocsr()."""
    tensor = is_tensor(a)
    if not (tensor or is_sparse(a)):
        raise TypeError(f"expected a sparse matrix of SciPy, CuPy or PyTorch, not {type(a).__name__}")
    if len(getattr(a, "shape", (0, 0))) != 2:
        raise ValueError(f"expected a matrix, not an array of shape {tuple(a.shape)}")
    if tensor:
        return _torch_parts(a, keep_blocks)
    if not _is_scipys_or_cupys(a.__class__) or a.format not in ("csr", "csc", "coo"):
        given, a = a, (a if hasattr(a, "tocsr") else a.to_scipy_sparse()).tocsr()
        if getattr(a, "format", None) != "csr" or not hasattr(a, "indptr"):
            raise TypeError(f"{type(given).__name__}.tocsr() gives {type(a).__name__}, not SciPy's or CuPy's CSR")
    if a.format == "coo":
        return Parts("coo", a.shape, a.row, a.col, a.data)
    nnz = a.nnz
    if len(a.data) == len(a.indices) == nnz:
        return Parts(a.format, a.shape, a.indptr, a.indices, a.data)
    return Parts(a.format, a.shape, a.indptr, a.indices[:nnz], a.data[:nnz])


@cache
def _csr_class(module: str, legacy: bool) -> Any:
    sparse = importlib.import_module(module)
    return sparse.csr_matrix if legacy or not hasattr(sparse, "csr_array") else sparse.csr_array


def assemble(csr: Parts, *, legacy: bool = False, distinct: bool = False) -> Any:
    """The matrix of these arrays' library, without a copy. Its rows are sorted.

    Args:
        legacy: Gives a csr_matrix where there is also a csr_array.
        distinct: No position comes twice.
    """
    name, arrays = csr.library.name, (csr.values, csr.minor, csr.major)
    if name == "torch":
        return sys.modules["torch"].sparse_csr_tensor(*arrays[::-1], csr.shape, check_invariants=False)
    kind = _csr_class("cupyx.scipy.sparse" if name == "cupy" else "scipy.sparse", legacy)
    # CuPy's constructor looks into the arrays, and waits for the GPU several times.
    unchecked = name == "cupy" and hasattr(kind, "_from_parts")
    made = kind._from_parts(*arrays, csr.shape) if unchecked else kind(arrays, csr.shape)
    made.has_sorted_indices = True
    if distinct:
        made.has_canonical_format = True
    return made


@cache
def is_legacy(kind: type) -> bool:
    """Whether it is an spmatrix, for which `*` is the product."""
    return any(base.__name__ == "spmatrix" for base in kind.__mro__)
