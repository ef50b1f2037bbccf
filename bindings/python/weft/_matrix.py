from typing import Any

from . import _core
from ._arrays import Library, library_of
from ._sparse import Encoded, Parts, encode, parts_of
from ._types import Array, DType, check_cast, promote

# C's weft_op, by whether it transposes and whether it conjugates.
_OPS = {(False, False): 0, (True, False): 1, (True, True): 2, (False, True): 3}


class Matrix:
    """A sparse matrix, encoded for one device. It keeps no reference to the one it was made from.

    Args:
        a: A sparse matrix of SciPy, CuPy or PyTorch.
        device: "cpu", "cuda", "cuda:N" or "auto". By default, where `a` is.
        dtype: float32, float64, complex64 or complex128. By default a's, and float64 for integers.
        updatable: Makes `update` quick, at the price of leaving the values uncompressed.
    """

    ndim = 2
    __array_ufunc__ = None  # so that NumPy and CuPy leave x @ A to __rmatmul__

    def __init__(self, a: Any, device: object = None, *, dtype: Any = None, updatable: bool = False) -> None:
        if device is None and isinstance(a, Matrix):
            device = a.device
        self._set(encode(parts_of(a), device, dtype, updatable), False, False)

    def _set(self, encoded: Encoded, transposed: bool, conjugated: bool) -> None:
        self._encoded = encoded
        self._transposed = transposed
        self._conjugated = conjugated and encoded.dtype.kind == "c"
        self._op = _OPS[transposed, self._conjugated]
        self._shape = encoded.shape[::-1] if transposed else encoded.shape

    @staticmethod
    def _view(encoded: Encoded, transposed: bool = False, conjugated: bool = False) -> "Matrix":
        view = Matrix.__new__(Matrix)
        view._set(encoded, transposed, conjugated)
        return view

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._encoded.dtype

    @property
    def nnz(self) -> int:
        """The stored entries, with each duplicate."""
        return self._encoded.nnz

    @property
    def device(self) -> str:
        return self._encoded.device

    @property
    def T(self) -> "Matrix":
        """The transpose: a view, which is encoded at its first product."""
        return self._view(self._encoded, not self._transposed, self._conjugated)

    @property
    def H(self) -> "Matrix":
        """The conjugate transpose, as a view."""
        return self._view(self._encoded, not self._transposed, not self._conjugated)

    def conj(self) -> "Matrix":
        """The complex conjugate, as a view."""
        return self._view(self._encoded, self._transposed, not self._conjugated)

    def dot(self, x: Array, out: Array = None) -> Array:
        """A x for a vector or a block of columns, as the same kind of array as x. With `out`, it is put there."""
        library = library_of(x)
        if out is None and library.is_ready(x, self._encoded.dtype, self._shape[1]):
            y = library.empty(x, self._shape[0])
            self._launch(library, x, y)
            return y
        x = library.accept(x)
        dtype = promote(self._encoded.dtype, library.dtype(x))
        shape = x.shape
        if not 1 <= len(shape) <= 2 or shape[0] != self._shape[1]:
            raise ValueError(f"cannot multiply a matrix of shape {self._shape} by an array of shape {tuple(shape)}")
        if out is not None:
            library.refuse_gradient("with out=, x", x)
            self._multiply_into(library, library.plain(x, dtype), out)
            return out
        if library.needs_gradient(x):
            from ._torch import differentiable_product

            return differentiable_product(self, x, dtype)
        return self._multiply(library, library.plain(x, dtype))

    __matmul__ = matvec = matmat = dot

    def rmatvec(self, x: Array, out: Array = None) -> Array:
        """A.H @ x, as SciPy's and CuPy's linear operators have it."""
        return self.H.dot(x, out)

    rmatmat = rmatvec

    def __rmatmul__(self, x: Array) -> Array:
        x = library_of(x).accept(x)
        return self.T.dot(x.T).T if x.ndim == 2 else self.T.dot(x)

    def _launch(self, library: Library, x: Array, y: Array) -> bool:
        return _core.multiply(self._encoded.handle, library.stream(x), self._op, library.capsule(x), library.capsule(y))

    def _multiply(self, library: Library, x: Array) -> Array:
        rows = self._shape[0]
        if x.ndim == 1:
            y = library.empty(x, rows)
        elif library.is_row_major(x):
            y = library.empty(x, rows, x.shape[1])
        else:
            y = library.empty(x, x.shape[1], rows).T
        self._launch(library, x, y)
        return y

    def _multiply_into(self, library: Library, x: Array, out: Array) -> None:
        if not hasattr(out, "shape") or type(library_of(out)) is not type(library):
            raise TypeError(f"out must be the same kind of array as x, not {type(out).__name__}")
        out = library.accept(out)
        shape = (self._shape[0], *x.shape[1:])
        if out.shape != shape:
            raise ValueError(f"out has shape {tuple(out.shape)}, not {shape}")
        if library.device(out) != library.device(x):
            raise ValueError(f"out is on {library.device(out)}, and x on {library.device(x)}")
        library.will_write(out)
        if library.dtype(out) == library.dtype(x) and library.is_plain(out) and self._launch(library, x, out):
            return
        check_cast("the product", library.dtype(x), library.dtype(out))
        library.assign(out, self._multiply(library, x))

    def update(self, values: Array) -> None:
        """Replaces the values by as many new ones, in the order of the first. Views change too."""
        library = library_of(values)
        values = library.accept(values)
        library.refuse_gradient("values", values)
        check_cast("values", library.dtype(values), self.dtype)
        if values.shape != (self.nnz,):
            raise ValueError(f"values has shape {tuple(values.shape)}, not {(self.nnz,)}")
        values = library.plain(values.conj() if self._conjugated else values, self.dtype)
        _core.update(self._encoded.handle, library.stream(values), library.capsule(values))
        self._encoded.updates += 1

    def _export(self) -> Parts:
        parts = self._encoded.export()
        values = parts.values.conj() if self._conjugated else parts.values
        return parts._replace(format="csc" if self._transposed else "csr", shape=self._shape, values=values)

    def tocsr(self) -> Any:
        """A copy as a scipy.sparse.csr_array, with sorted rows and any duplicates side by side."""
        from scipy import sparse

        parts = self._export()
        make = sparse.csc_array if self._transposed else sparse.csr_array
        return make((parts.values, parts.minor, parts.major), parts.shape).tocsr()

    def __repr__(self) -> str:
        *_, layout, encoding, size = _core.facts(self._encoded.handle)
        return (
            f"<weft.Matrix {self._shape[0]}x{self._shape[1]} of {self.dtype} on {self.device}, "
            f"{self.nnz} entries in {size} bytes as {layout} ({encoding})>"
        )
