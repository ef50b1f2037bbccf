import math
from typing import Any

from . import _core
from ._arrays import IMPORTING, Library, library_of
from ._pattern import NoSuchEntry
from ._sparse import Encoded, Options, Parts, encode, is_sparse, parts_of
from ._types import Array, DType, check_cast, check_operand, promote

# By whether it transposes and whether it conjugates.
_OPS = {
    (False, False): _core.OP_NONE,
    (True, False): _core.OP_TRANSPOSE,
    (True, True): _core.OP_ADJOINT,
    (False, True): _core.OP_CONJUGATE,
}


class Matrix:
    """A sparse matrix, encoded for one device. Unless it is transient, it does not keep the one it was made from.

    Args:
        a: A sparse matrix of SciPy, CuPy or PyTorch.
        device: "cpu", "cuda", "cuda:N" or "auto". By default, where `a` is.
        dtype: float32, float64, complex64 or complex128. By default a's, and float64 for integers.
        updatable: Makes `update` quick, at the price of leaving the values uncompressed.
        sum_duplicates: Adds entries at one position together, now and at each update, and not in every product.
        transient: For a product or two. CSR on a GPU is then neither encoded nor copied, and must not change.
        check: With False you vouch for the indices of a transient matrix, and making it does not wait for the GPU.
    """

    ndim = 2
    __array_ufunc__ = None  # so that NumPy and CuPy leave x @ A to __rmatmul__

    def __init__(
        self,
        a: Any,
        device: object = None,
        *,
        dtype: Any = None,
        updatable: bool = False,
        sum_duplicates: bool = False,
        transient: bool = False,
        check: bool = True,
    ) -> None:
        if device is None and isinstance(a, Matrix):
            device = a.device
        options = Options(updatable, sum_duplicates, transient, not check)
        self._set(encode(parts_of(a), device, dtype, options, a), False, False)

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
        """The stored entries, with each duplicate that was not summed."""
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
        """A x for a vector, a block or a batch of blocks, as the same kind of array as x, and in `out` if given."""
        library = library_of(x)
        if out is None and library.is_ready(x, self._encoded.dtype, self._shape[1]):
            y = library.empty(x, self._shape[0])
            self._launch(library, x, y)
            return y
        x = library.accept(x)
        given = library.dtype(x)
        dtype = given if given is self._encoded.dtype else promote(self._encoded.dtype, given)
        if out is not None:
            return self._multiply_into(library, x, dtype, out)
        if library.is_followed(x):
            return self._multiply_as_operator(x, dtype)
        check_operand(self._shape, x.shape)
        return self._multiply(library, library.converted(x, dtype))

    __matmul__ = matvec = matmat = dot

    def rmatvec(self, x: Array, out: Array = None) -> Array:
        """A.H @ x, as SciPy's and CuPy's linear operators have it."""
        return self.H.dot(x, out)

    rmatmat = rmatvec

    def __rmatmul__(self, x: Array) -> Array:
        x = library_of(x).accept(x)
        return self.T.dot(x.swapaxes(-1, -2)).swapaxes(-1, -2) if x.ndim > 1 else self.T.dot(x)

    def _launch(self, library: Library, x: Array, y: Array) -> bool:
        return _core.multiply(self._encoded.handle, library.stream(x), self._op, library.capsule(x), library.capsule(y))

    def _multiply(self, library: Library, x: Array) -> Array:
        y = library.empty_product(x, self._shape[0])
        if x.ndim <= 2:
            self._launch(library, x, y)
            return y
        # A batch's blocks go side by side, so that the matrix is read once.
        with library.on_device(x):
            x, turned = x.swapaxes(0, -2), y.swapaxes(0, -2)
            block = library.converted(x.reshape(x.shape[0], math.prod(x.shape[1:])), library.dtype(x))
            library.assign(turned, self._multiply(library, block).reshape(turned.shape))
        return y

    def _multiply_as_operator(self, x: Array, dtype: DType) -> Array:
        with IMPORTING:
            from ._operator import multiply
        return multiply(self, x, dtype)

    def _multiply_into(self, library: Library, x: Array, dtype: DType, given: Array) -> Array:
        check_operand(self._shape, x.shape)
        library.refuse_gradient("with out=, x", x)
        if not hasattr(given, "shape") or type(library_of(given)) is not type(library):
            raise TypeError(f"out must be the same kind of array as x, not {type(given).__name__}")
        out = library.accept(given)
        shape = (self._shape[0],) if x.ndim == 1 else (*x.shape[:-2], self._shape[0], x.shape[-1])
        if out.shape != shape:
            raise ValueError(f"out has shape {tuple(out.shape)}, not {shape}")
        if library.device(out) != library.device(x):
            raise ValueError(f"out is on {library.device(out)}, and x on {library.device(x)}")
        library.will_write(out)
        if library.is_followed(x) or library.is_followed(out):
            y = self._multiply_as_operator(x, dtype)
        else:
            x = library.converted(x, dtype)
            if x.ndim <= 2 and library.dtype(out) == dtype and library.is_plain(out) and self._launch(library, x, out):
                return given
            y = self._multiply(library, x)
        check_cast("the product", dtype, library.dtype(out))
        library.assign(out, y)
        return given

    def update(self, values: Any, *, original_order: bool = False) -> None:
        """Replaces the values. Views change too.

        Args:
            values: A sparse matrix of this shape, whose entries are matched by position: those that it lacks become
                zero, and one that this matrix lacks is an error. Or bare values, in the order of the first. If those
                were unsorted, bare ones are refused, since a library may have sorted them since.
            original_order: Vouches that bare values are in the order that the first had when this matrix was made.
        """
        order = self._encoded.order
        if is_sparse(values):
            values = self._values_of(values)
        elif not original_order and (source := order.owner_of(values)) is not None:
            values = self._values_of(source.T if self._transposed else source)
        else:
            self._check_bare_values(values, original_order)
        library = library_of(values)
        values = library.accept(values)
        values = library.plain(library.conjugate(values) if self._conjugated else values, self.dtype)
        _core.update(self._encoded.handle, library.stream(values), library.capsule(values))
        self._encoded.updates += 1

    def _values_of(self, a: Any) -> Array:
        parts = parts_of(a)
        if parts.shape != self._shape:
            raise ValueError(f"the new matrix has shape {tuple(parts.shape)}, not {self._shape}")
        try:
            return self._encoded.values_of(parts.transposed() if self._transposed else parts)
        except NoSuchEntry as error:
            position = error.args[::-1] if self._transposed else error.args
            raise ValueError(f"the matrix has no entry at {position} to update: make a new Matrix") from None

    def _check_bare_values(self, values: Array, original_order: bool) -> None:
        library = library_of(values)
        values = library.accept(values)
        library.refuse_gradient("values", values)
        check_cast("values", library.dtype(values), self.dtype)
        if values.shape != (self._encoded.value_count,):
            raise ValueError(f"values has shape {tuple(values.shape)}, not {(self._encoded.value_count,)}")
        if not original_order and self._encoded.order.is_ambiguous:
            raise ValueError(
                "this matrix was made from unsorted entries, which calls such as SciPy's sum() reorder, so bare values "
                "could be misplaced: pass a sparse matrix, or original_order=True if they are in the order of the first"
            )

    def _export(self) -> Parts:
        parts = self._encoded.export()
        parts = parts.transposed() if self._transposed else parts
        return parts._replace(values=parts.values.conj()) if self._conjugated else parts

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
