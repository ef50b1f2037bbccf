"""Operators that apply an inverse, exact or approximate."""

from typing import Any, Literal

import numpy as np

from . import _core
from ._arrays import NUMPY, Library, columns_of, library_of, returned_like
from ._dynamo import outside_graphs
from ._encoded import open_on
from ._parts import device_for, empty_csr, parts_of
from ._setup import NAMED, Setup, stream_of
from ._spgemm import maker_like
from ._types import I32, Array, DType, check_cast, code_of, value_type
from ._view import View, as_view, check_square

_TRANS = "N", "T", "C"
_OPS = _core.OP_NONE, _core.OP_TRANSPOSE, _core.OP_ADJOINT
_OPS_OF_TRANSPOSE = _core.OP_TRANSPOSE, _core.OP_NONE, _core.OP_CONJUGATE


class Inverse:
    """As M, it stays on the device in Weft's solvers, and is a linear operator for SciPy's and CuPy's."""

    def __init__(self, device: str, rows: int, dtype: DType) -> None:
        self._handle, self.device = open_on(device)
        self.shape = rows, rows
        self.dtype = dtype

    @outside_graphs
    def solve(self, b: Array) -> Array:
        """For a vector, or each column of a block. The result is the same kind of array, in this one's precision."""
        library = library_of(b)
        if library.is_ready(b, self.dtype, self.shape[0]):
            return self._solve(library, b)
        array = library.accept(b)
        library.refuse_gradient("b", array)
        if array.ndim not in (1, 2) or array.shape[0] != self.shape[0]:
            raise ValueError(f"b has shape {tuple(array.shape)}, and needs {self.shape[0]} rows")
        if library.dtype(array).kind == "c" and self.dtype.kind != "c":
            with library.on_device(array):
                return returned_like(b, self.solve(array.real) + 1j * self.solve(array.imag))
        check_cast("b", library.dtype(array), self.dtype)
        return returned_like(b, self._solve(library, library.plain(array, self.dtype)))

    matvec = matmat = __call__ = solve

    def _solve(self, library: Library, b: Array) -> Array:
        x = library.empty_product(b, self.shape[0])
        _core.substitute(self._handle, library.stream(b), library.capsule(b), library.capsule(x))
        return x

    def __repr__(self) -> str:
        return f"<weft.{type(self).__name__} {self.shape[0]}x{self.shape[1]} of {self.dtype} on {self.device}>"


class _OfMatrix(Inverse):
    _is_of_transpose = False

    @outside_graphs
    def update(self, a: Any) -> None:
        """Takes the values of a sparse matrix with the pattern of the first, and keeps the analysis."""
        matrix = as_view(a, self.device, self.dtype, transient=True)
        if matrix.shape != self.shape:
            raise ValueError(f"the new matrix has shape {matrix.shape}, not {self.shape}")
        _core.refactor(self._handle, (matrix._transpose() if self._is_of_transpose else matrix)._source())


class Triangular(_OfMatrix):
    """Solves with a triangle of a square matrix, whose other entries are ignored. It does not keep the matrix.

    Args:
        unit_diagonal: Takes the diagonal to be ones, whatever is stored.
        trans: "T" solves with the triangle's transpose, and "C" with its conjugate transpose.
        device, dtype: As for a Matrix.
    """

    @outside_graphs
    def __init__(
        self,
        a: Any,
        lower: bool = True,
        unit_diagonal: bool = False,
        *,
        trans: Literal["N", "T", "C"] = "N",
        device: object = None,
        dtype: Any = None,
    ) -> None:
        which = code_of("trans", trans, _TRANS)
        options = not lower, unit_diagonal, _OPS[which]
        parts = None if isinstance(a, View) else parts_of(a)
        check_square(parts or a, "a triangular solve")
        if parts is None or parts.format == "coo":
            matrix = as_view(a, device, dtype, transient=True)
            super().__init__(matrix.device, matrix.shape[0], matrix._dtype)
            _core.triangle(self._handle, matrix._source(), options)
            return
        if parts.format == "csc":  # which is CSR of the transpose
            self._is_of_transpose = True
            parts, options = parts.transposed(), (lower, unit_diagonal, _OPS_OF_TRANSPOSE[which])
        parts = parts.plain(None if dtype is None else value_type(dtype))
        target = device_for(device, parts.device)
        parts = parts if device is None else parts.for_device(target)
        super().__init__(target, parts.shape[0], parts.library.dtype(parts.values))
        _core.triangle_from_csr(self._handle, parts.stream, parts.capsules(), options)


class ILU(_OfMatrix):
    """An incomplete LU factorisation by levels of fill. `solve` applies its inverse.

    Args:
        fill: The k of ILU(k).
        ordering: "colored" reorders the matrix so that few rows wait for each other.
        shift: The first to try on the diagonal. After a breakdown it is raised.
        max_fill: The most entries that the factors may have, as a multiple of the matrix's; by default 20.
        device, dtype: As for a Matrix.
    """

    _kind = _core.INCOMPLETE_LU

    @outside_graphs
    def __init__(
        self,
        a: Any,
        fill: int = 0,
        *,
        ordering: Literal["given", "colored"] = "given",
        shift: float = 0.0,
        max_fill: float | None = None,
        device: object = None,
        dtype: Any = None,
    ) -> None:
        options = self._kind, fill, code_of("ordering", ordering, _core.ORDERINGS), shift, max_fill or 0
        matrix = as_view(a, device, dtype, transient=True)
        check_square(matrix, "a factorisation")
        super().__init__(matrix.device, matrix.shape[0], matrix._dtype)
        _core.incomplete(self._handle, matrix._source(), options)
        self._library, self._make = matrix._encoded.library, maker_like(a, self.device)

    @property
    def shift(self) -> float:
        """The one that the last factorisation ended with."""
        return _core.factor_facts(self._handle)[2]

    @property
    def nnz(self) -> int:
        """Of L and U together, each with its diagonal."""
        return sum(_core.factor_facts(self._handle)[:2])

    def factors(self) -> tuple[Any, Any, Array]:
        """L and U as sorted CSR of the matrix's kind, and p: entry (i, j) is about (L @ U)[p[i], p[j]]."""
        library, counts = self._library, _core.factor_facts(self._handle)[:2]
        lower, upper = (empty_csr(library, self.device, self.shape, nnz, self.dtype) for nnz in counts)
        positions = library.allocate(self.shape[0], I32, self.device)
        _core.export_factors(self._handle, lower.stream, lower.capsules(), upper.capsules(), library.capsule(positions))
        return self._make(lower), self._make(upper), positions


class IC(ILU):
    """The same for a Hermitian, positive definite matrix, of which it reads the lower triangle. U is L.H."""

    _kind = _core.INCOMPLETE_CHOLESKY


def is_superlu(x: Any) -> bool:
    return hasattr(x, "perm_r") and hasattr(x, "perm_c")


class Factors(Inverse):
    """A copy of what SciPy's or CuPy's `spilu` or `splu` returned, on a device. The options are a Matrix's."""

    @outside_graphs
    def __init__(self, lu: Any, device: object = None, *, dtype: Any = None) -> None:
        if not is_superlu(lu):
            raise TypeError(f"expected what spilu or splu returns, not {type(lu).__name__}")
        lower = parts_of(lu.L.tocsr()).plain(None if dtype is None else value_type(dtype))
        stored, target = lower.library.dtype(lower.values), device_for(device, lower.device)
        lower, upper = lower.for_device(target), parts_of(lu.U.tocsr()).plain(stored).for_device(target)
        if not lower.shape == upper.shape == (len(lu.perm_r), len(lu.perm_c)):
            raise ValueError("the factors and the permutations differ in size")
        rows, columns = (NUMPY.capsule(np.array(library_of(p).to_numpy(p), I32)) for p in (lu.perm_r, lu.perm_c))
        super().__init__(target, lower.shape[0], stored)
        _core.factors(self._handle, lower.stream, lower.capsules(), upper.capsules(), rows, columns)


class Preconditioner(_OfMatrix):
    """One of a Solver's preconditioners by itself, as for `lobpcg`. The arguments are a Solver's and a Matrix's."""

    @outside_graphs
    def __init__(
        self,
        a: Any,
        M: str = "amg",
        near_null: Array = None,
        *,
        block_size: int | None = None,
        smoother: str | None = None,
        degree: int | None = None,
        fill: int = 0,
        device: object = None,
        dtype: Any = None,
    ) -> None:
        code_of("M", M, [name for name in NAMED if name not in ("none", "auto")])
        matrix = as_view(a, device, dtype)
        check_square(matrix, "a preconditioner")
        rows, (handle, op, stream) = matrix.shape[0], matrix._source()
        options = Setup("auto", None, M, block_size, smoother, degree, fill, near_null)
        source = handle, op, stream_of(near_null, stream)
        super().__init__(matrix.device, rows, matrix._dtype)
        _core.preconditioner(self._handle, source, options.for_c(rows, self.dtype, self.device))

    def _solve(self, library: Library, b: Array) -> Array:
        b = library.by_columns(b, self.dtype)
        x = library.empty_by_columns(b)
        for given, result in zip(columns_of(b), columns_of(x), strict=True):
            copies = library.device(b) != self.device
            _core.apply(self._handle, library.stream(b), library.capsule(given), library.capsule(result), copies)
        return x
