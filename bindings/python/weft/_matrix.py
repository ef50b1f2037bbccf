import importlib
import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from . import _copies, _core, _pickle
from ._algebra import Call, check_product, operand_of, scalar
from ._arrays import is_tensor, library_named, library_of
from ._dynamo import outside_graphs
from ._encoded import Encoded, Options, encode
from ._multiplier import Multiplier
from ._parts import assemble, device_for, is_device, is_sparse
from ._types import Array, DType, as_number, check_cast, code_of, narrow_name, promote, value_type
from ._view import View, sparse_parts
from ._weighted import Weighted


class Matrix(View, Multiplier):
    """A sparse matrix, encoded for one device. Unless it is transient, it does not keep the one it was made from.

    Args:
        a: A sparse matrix of SciPy, CuPy, PyTorch or Weft, or anything with `tocsr()`.
        device: "cpu", "cuda", "cuda:N" or "auto". By default, where `a` is.
        dtype: float16, bfloat16, float32, float64, complex64 or complex128. By default a's, and float64 for integers.
        symmetry: "symmetric", "skew-symmetric" or "hermitian", if `a` holds the diagonal and one triangle.
        updatable: Makes `update` quick, at the price of leaving the values uncompressed.
        sum_duplicates: Adds entries at one position together, now and at each update, and not in every product.
        transient: For a product or two. CSR on a GPU is then neither encoded nor copied, and must not change.
        check: With False you vouch for the indices of a transient matrix, and making it does not wait for the GPU.
    """

    __module__ = "weft"  # as a pickle names it
    format = None  # none of SciPy's, whose functions so convert it before they look for its arrays

    @outside_graphs
    def __init__(
        self,
        a: Any,
        device: object = None,
        *,
        dtype: Any = None,
        symmetry: str = "general",
        updatable: bool = False,
        sum_duplicates: bool = False,
        transient: bool = False,
        check: bool = True,
    ) -> None:
        if isinstance(a, Matrix):
            device, dtype = device_for(device, a.device), a._encoded.narrow if dtype is None else dtype
        options = Options(
            updatable, sum_duplicates, transient, not check, code_of("symmetry", symmetry, _core.SYMMETRIES)
        )
        super().__init__(encode(sparse_parts(a, keep_blocks=not options.symmetry), device, dtype, options, a))

    @staticmethod
    def _view(encoded: Encoded, transposed: bool = False, conjugated: bool = False, token: Array = None) -> "Matrix":
        view = object.__new__(Matrix)
        View.__init__(view, encoded, transposed, conjugated, token)
        return view

    @property
    def T(self) -> "Matrix":
        """The transpose: a view, which is encoded at its first product."""
        return self._view(self._encoded, not self._transposed, self._conjugated, self._token)

    @property
    def H(self) -> "Matrix":
        """The conjugate transpose, as a view."""
        return self._view(self._encoded, not self._transposed, not self._conjugated, self._token)

    def conj(self) -> "Matrix":
        """The complex conjugate, as a view."""
        return self._view(self._encoded, self._transposed, not self._conjugated, self._token)

    conjugate = conj

    def transpose(self) -> "Matrix":
        return self.T

    # Products

    def dot(self, x: Any, out: Array = None, *, alpha: complex = 1, beta: complex = 0) -> Any:
        """alpha A x + beta out, as the same kind of array as x, and in `out` if given.

        x is a vector, a block or a batch of blocks. With beta = 0, `out` is not read. A sparse x gives a Matrix.
        """
        library = library_of(x)
        is_plain = out is None and type(alpha) is type(beta) is int and alpha == 1 and beta == 0
        if is_plain and library.is_ready(x, self._encoded.dtype, self._shape[1]):
            y = library.empty(x, self._shape[0])
            self._launch(library, x, y)
            return y
        if is_plain and (y := library.block_product(self, x)) is not None:
            return y
        if is_plain and is_sparse(x):
            return self._product(self, x)
        return self._times_dense(x, out, alpha, beta)

    __matmul__ = matvec = dot

    def matmat(self, x: Array, out: Array = None) -> Array:
        return self._times_dense(x, out, 1, 0)

    def rmatvec(self, x: Array, out: Array = None) -> Array:
        """A.H @ x, as SciPy's and CuPy's linear operators have it."""
        return self.H.dot(x, out)

    rmatmat = rmatvec

    def __rmatmul__(self, given: Any) -> Any:
        if is_sparse(given):
            return self._product(given, self)
        return self._from_the_left(given)

    def _as_view(self) -> View:
        return self

    def with_values(self, values: Array) -> Weighted:
        """This pattern with other values, for products. With tensors those have a gradient for the values.

        The values are in the order of the entries that the matrix was made from.
        """
        return Weighted(self, values)

    # Algebra: each result is a new matrix on this one's device

    def _same_pattern(self, call: Call, function: Callable[..., object], dtype: DType, *more: object) -> "Matrix":
        made = call.to_matrix(function, dtype, *more)
        made.order_is_lost = self._transposed or not self._encoded.has_plain_order
        return self._view(made)

    def _call(self) -> Call:
        return Call(self.device, operand_of(self))

    @outside_graphs
    def _product(self, left: Any, right: Any) -> "Matrix":
        a, b = operand_of(left), operand_of(right)
        check_product(a, b)
        return self._view(Call(self.device, a, b).to_matrix(_core.spgemm, promote(a.dtype, b.dtype)))

    @outside_graphs
    def _sum(self, left: Any, beta: complex, right: Any) -> "Matrix":
        a, b = operand_of(left), operand_of(right)
        if a.shape != b.shape:
            raise ValueError(f"cannot add matrices of shapes {a.shape} and {b.shape}")
        dtype = promote(a.dtype, b.dtype)
        return self._view(Call(self.device, a, b).to_matrix(_core.add, dtype, scalar(beta, dtype)))

    def __add__(self, other: Any) -> "Matrix":
        if type(other) is int and other == 0:  # with which sum() starts
            return self.astype(self._dtype)
        return self._sum(self, 1, other) if is_sparse(other) else NotImplemented

    __radd__ = __add__

    def __sub__(self, other: Any) -> "Matrix":
        return self._sum(self, -1, other) if is_sparse(other) else NotImplemented

    def __rsub__(self, other: Any) -> "Matrix":
        return self._sum(other, -1, self) if is_sparse(other) else NotImplemented

    @outside_graphs
    def __mul__(self, other: Any) -> "Matrix":
        factor = as_number("the factor", other)
        if factor is None:
            raise TypeError(f"* takes a number, not {type(other).__name__}: use @ for a product, or scale()")
        dtype = value_type(np.result_type(self._dtype, factor))
        return self._same_pattern(self._call(), _core.scale, dtype, scalar(factor, dtype), None, None)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> "Matrix":
        divisor = as_number("the divisor", other)
        return NotImplemented if divisor is None else self * (1 / divisor)

    def __neg__(self) -> "Matrix":
        return self * -1

    @outside_graphs
    def scale(self, rows: Array = None, columns: Array = None) -> "Matrix":
        """diag(rows) A diag(columns)."""
        call, dtype = self._call(), self._dtype
        for factors in rows, columns:
            if factors is not None:
                dtype = promote(dtype, library_of(factors).dtype(library_of(factors).accept(factors)))
        left = call.vector("rows", rows, self._shape[0], dtype)
        right = call.vector("columns", columns, self._shape[1], dtype)
        return self._same_pattern(call, _core.scale, dtype, None, left, right)

    @outside_graphs
    def _real_map(self, function: int) -> "Matrix":
        return self._same_pattern(self._call(), _core.map, np.finfo(self._dtype).dtype, function)

    def __abs__(self) -> "Matrix":
        return self._real_map(_core.MAP_ABS)

    @property
    def real(self) -> "Matrix":
        return self._real_map(_core.MAP_REAL)

    @property
    def imag(self) -> "Matrix":
        return self._real_map(_core.MAP_IMAGINARY)

    @outside_graphs
    def astype(self, dtype: Any, *, copy: bool = True) -> "Matrix":
        if narrow_name(dtype):
            made = self.to(dtype=dtype)
            return made.copy() if copy and made is self else made
        dtype = value_type(dtype)
        check_cast("the matrix", self._dtype, dtype)
        if dtype == self.dtype and not copy:
            return self
        return self._same_pattern(self._call(), _core.map, dtype, _core.MAP_SAME)

    # Reductions: a vector is of the library that the matrix came from, and a number is NumPy's

    @outside_graphs
    def diagonal(self, k: int = 0) -> Array:
        """The entries (i, i + k)."""
        library, (rows, columns) = self._encoded.library, self._shape
        size = max(0, min(rows + min(operator.index(k), 0), columns - max(k, 0)))
        diagonal = library.allocate(size, self._dtype, self.device)
        if size:
            _core.diagonal(self._call().for_c(), k, library.capsule(diagonal))
        return diagonal

    @outside_graphs
    def trace(self, offset: int = 0) -> Any:
        return self._encoded.library.to_numpy(self.diagonal(offset)).sum()

    @outside_graphs
    def sum(self, axis: int | None = None) -> Any:
        """Of each column (axis 0), of each row (axis 1), or of all."""
        if axis not in (None, 0, 1, -1, -2):
            raise ValueError(f"axis is None, 0 or 1, not {axis!r}")
        matrix = self.T if axis in (0, -2) or (axis is None and self._transposed) else self
        library = self._encoded.library
        ones = library.allocate(matrix.shape[1], self._dtype, self.device)
        with library.on_device(ones):
            ones[...] = 1
        return library.to_numpy(matrix @ ones).sum() if axis is None else matrix @ ones

    def mean(self, axis: int | None = None) -> Any:
        return self.sum(axis) / (self._shape[0] * self._shape[1] if axis is None else self._shape[axis])

    # Copies

    @outside_graphs
    def tocsr(self, copy: bool = True) -> Any:
        """A copy as a scipy.sparse.csr_array, with sorted rows and any duplicates side by side."""
        return assemble(self._export())

    def asformat(self, format: str | None, copy: bool = True) -> Any:
        """A copy in one of SciPy's formats."""
        return self.tocsr().asformat(format)

    def tocsc(self, copy: bool = True) -> Any:
        return self.asformat("csc")

    def tocoo(self, copy: bool = True) -> Any:
        return self.asformat("coo")

    def toarray(self, order: str | None = None) -> Array:
        """A dense copy, for NumPy."""
        return self.tocsr().toarray(order)

    @outside_graphs
    def _copy_for(self, name: str, place: str) -> Any:
        module = importlib.import_module(name)
        library, call = library_named(name), Call(place, operand_of(self))
        call.stream = library.stream(library.allocate(0, self._dtype, place))
        csr = call.to_arrays(_core.map, self._shape, self._dtype, library, place, _core.MAP_SAME)
        if name == "torch" and self._encoded.narrow:
            csr = csr._replace(values=csr.values.to(getattr(module, self._encoded.narrow)))
        return assemble(csr, legacy=True, distinct=True)

    def to_cupy(self) -> Any:
        """A copy as a cupyx.scipy.sparse.csr_matrix, on this matrix's GPU or else on CuPy's current one."""
        current = importlib.import_module("cupy").cuda.Device().id
        return self._copy_for("cupy", f"cuda:{current}" if self.device == "cpu" else self.device)

    def to_torch(self) -> Any:
        """A copy as a sparse CSR tensor, on this matrix's device."""
        return self._copy_for("torch", self.device)

    @outside_graphs
    def to(self, *arguments: Any, device: object = None, dtype: Any = None, non_blocking: bool = False) -> "Matrix":
        """On another device or of another type, which are given as to a tensor's `to`. Itself, if neither differs."""
        for argument in arguments:
            if is_tensor(argument):
                device, dtype = argument.device, argument.dtype
            elif is_device(argument):
                device = argument
            elif argument is not None and not isinstance(argument, bool):
                dtype = argument
        encoded = _copies.moved(self._encoded, device, dtype)
        return self if encoded is self._encoded else self._view(encoded, self._transposed, self._conjugated)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if dtype is not None and np.dtype(dtype).hasobject:  # as SciPy's bmat and vstack ask, for an array of blocks
            block = np.empty((), object)
            block[()] = self
            return block
        raise TypeError(
            "a weft.Matrix is sparse, and does not become a NumPy array by itself: "
            "use its tocsr() for SciPy or scikit-learn, or its toarray()"
        )

    @outside_graphs
    def copy(self) -> "Matrix":
        return self._view(_copies.duplicate(self._encoded), self._transposed, self._conjugated)

    def __copy__(self) -> "Matrix":
        return self._view(self._encoded, self._transposed, self._conjugated, self._token)

    def __deepcopy__(self, _: object) -> "Matrix":
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        return _pickle.state_of(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__init__(*_pickle.restore(state))

    def __repr__(self) -> str:
        *_, layout, encoding, _ = _core.facts(self._encoded.handle)
        dtype = self._encoded.narrow or self._dtype
        return (
            f"<weft.Matrix {self._shape[0]}x{self._shape[1]} of {dtype} on {self.device}, "
            f"{self.nnz} entries in {self.nbytes} bytes as {layout} ({encoding})>"
        )


# SciPy's expm_multiply and lobpcg treat whatever is not `issparse` as dense. This is how that is told, from 1.16 on.
with suppress(ImportError):
    importlib.import_module("scipy._lib._sparse").SparseABC.register(Matrix)
