from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._algebra import identity, operand_of
from ._arrays import columns_of, library_of, returned_like
from ._callbacks import as_function, conform, progress_of
from ._dynamo import outside_graphs
from ._matrix import Matrix
from ._parts import is_sparse
from ._prepared import Prepared
from ._setup import NAMED, Setup
from ._types import VALUE_TYPES, Array, DType, code_of, promote
from ._view import View, check_square

Method = Literal["auto", "cg", "minres", "bicgstab", "gmres"]


class SolveInfo(NamedTuple):
    """For several columns: the first failure's outcome, and the largest of each number."""

    outcome: str
    iterations: int
    residual: float  # |b - A x|, recomputed from the x that is returned
    relative_residual: float


class NotConvergedError(RuntimeError):
    """A solve ended short of its tolerance. `x` is the best that it found, and `info.outcome` says why."""

    x: Array
    info: SolveInfo


class SolverFacts(NamedTuple):
    """What a solver uses now. With "auto" a solve may change that."""

    method: str
    preconditioner: str
    reason: str
    levels: tuple[tuple[int, int], ...]  # multigrid's rows and entries, finest first
    level_dtype: DType | None
    block_size: int
    fill: int
    shift: float  # that a factorisation added to the diagonal
    preconditioner_bytes: int
    workspace_bytes: int


def _as_operator(a: Any) -> Any:
    """A Matrix, or an operator that stays in Python."""
    if not (hasattr(a, "matvec") or (hasattr(a, "shape") and hasattr(a, "__matmul__") and not is_sparse(a))):
        a = Matrix(a)
    check_square(a, "a solver")
    return a


def _dtype_of(a: Any) -> DType:
    if isinstance(a, View):
        return a._dtype
    return library_of(a).dtype(a) if hasattr(a, "__dlpack__") else np.dtype(a.dtype)


class Solver:
    """Solves A x = b for one matrix and any number of b, and keeps its set-up in between.

    Args:
        a: A Matrix or what one can be made from; or a LinearOperator or a dense array, which stay in Python.
        method: "cg" needs a Hermitian, positive definite matrix, and "minres" a Hermitian one.
        M: The preconditioner: a name, None, or an approximate inverse. That is a matrix, an operator, a function, or
            what `spilu` or `splu` returns.
        near_null: For multigrid, a column for each vector that the matrix nearly annihilates.
        restart: GMRES's iterations a cycle; by default 30.
        dtype: That of the right-hand sides to come, if it is wider than a's.
        block_size: The unknowns of a node. By default they are found from the pattern.
        smoother, degree: Multigrid's smoother, and its steps or Chebyshev's.
        fill: The k of ILU(k) and IC(k).
    """

    @outside_graphs
    def __init__(
        self,
        a: Any,
        method: Method = "auto",
        M: Any = "auto",
        near_null: Array = None,
        *,
        restart: int | None = None,
        dtype: Any = None,
        block_size: int | None = None,
        smoother: Literal["jacobi", "block-jacobi", "chebyshev"] | None = None,
        degree: int | None = None,
        fill: int = 0,
    ) -> None:
        code_of("method", method, _core.METHODS)
        name = NAMED[code_of("M", M, NAMED)] if isinstance(M, str) else "none"
        self._m = None if isinstance(M, str) else M
        self._setup = Setup(method, restart, name, block_size, smoother, degree, fill, near_null)
        self.A = _as_operator(a)
        own = _dtype_of(self.A)
        self.dtype = promote(own, np.dtype("f8" if own.kind in "biu" else "f4"))
        self.dtype = self.dtype if dtype is None else promote(self.dtype, np.dtype(dtype))
        self._prepared: dict[tuple[DType, str, int | None], Prepared] = {}
        self._last: Prepared | None = None
        if isinstance(self.A, View):
            self._prepare(self.dtype, self.A.device, restart)

    def _prepare(self, dtype: DType, device: str, restart: int | None) -> Prepared:
        key = dtype, device, restart
        if key not in self._prepared:
            self._prepared[key] = Prepared(self.A, self._m, self._setup._replace(restart=restart), dtype, device)
        prepared = self._last = self._prepared[key]
        return prepared

    @outside_graphs
    def update(self, values: Any, *, original_order: bool = False) -> None:
        """Gives the matrix new values, as Matrix.update does, and renews a named preconditioner on its old pattern."""
        if not isinstance(self.A, View) or self._last is None:
            raise TypeError(f"only a sparse matrix takes new values, not {type(self.A).__name__}")
        self.A.update(values, original_order=original_order)
        self._last.refresh()

    @outside_graphs
    def solve(
        self,
        b: Array,
        x0: Array = None,
        *,
        rtol: float = 0.0,
        atol: float = 0.0,
        maxiter: int | None = None,
        restart: int | None = None,
        callback: Callable[..., object] | None = None,
        callback_type: Literal["x", "pr_norm", "legacy"] | None = None,
        return_info: bool = False,
    ) -> Any:
        """Solves until |b - A x| <= max(rtol |b|, atol), and returns x with the shape and the kind of b.

        Args:
            b: A vector, or a block whose columns are solved for in turn.
            x0: A first guess.
            rtol, atol: If both are zero, rtol is 1e-8, or 1e-4 in single precision.
            maxiter: By default 10 times the rows, and at least 100.
            restart: Another than the solver's needs a set-up of its own.
            callback: Gets the count and the estimated relative residual at each iteration. A true result stops. One
                that takes a single argument gets x, or for "gmres" the residual, as in SciPy.
            callback_type: Chooses between those two.
            return_info: Returns (x, SolveInfo).

        Raises:
            NotConvergedError: The tolerance was not met.
        """
        if maxiter == 0:
            raise ValueError("maxiter must be at least 1")
        library, rows = library_of(b), self.A.shape[0]
        given, b = b, library.accept(b)
        library.refuse_gradient("b", b)
        dtype = promote(self.dtype, library.dtype(b))
        if b.ndim not in (1, 2) or b.shape[0] != rows:
            raise ValueError(f"b has shape {tuple(b.shape)}, and needs {rows} rows")
        b = library.by_columns(b, dtype)
        x = library.empty_by_columns(b)
        if x0 is not None:
            library.assign(x, conform("x0", library, x0, tuple(b.shape), dtype))
        device = self.A.device if isinstance(self.A, View) else library.device(b)
        prepared = self._prepare(dtype, device, self._setup.restart if restart is None else restart)
        solver, callbacks = prepared.for_arrays_like(b)
        progress = (None, None) if callback is None else progress_of(callback, callback_type, self._setup.method, b)
        limits, capsule = (x0 is not None, rtol, atol, maxiter or 0), library.capsule
        results = [
            _core.solve(solver, capsule(one_b), capsule(one_x), *limits, callbacks, *progress)
            for one_b, one_x in zip(columns_of(b), columns_of(x), strict=True)
        ]
        x, info = _conclude(returned_like(given, x), results)
        return (x, info) if return_info else x

    @property
    def facts(self) -> SolverFacts:
        """What it has chosen and why, its levels, and its memory."""
        if self._last is None or self._last.solver is None:
            raise RuntimeError("a solver that calls functions in Python is set up by its first solve")
        method, preconditioner, reason, levels, code, *rest = _core.solver_facts(self._last.solver)
        return SolverFacts(method, preconditioner, reason, levels, VALUE_TYPES[code] if levels else None, *rest)

    def __repr__(self) -> str:
        size = f"{self.A.shape[0]}x{self.A.shape[1]} of {self.dtype}"
        if self._last is None or self._last.solver is None:
            return f"<weft.Solver {size}, not yet set up>"
        facts = self.facts
        levels = f" on levels of {', '.join(str(rows) for rows, _ in facts.levels)} rows" if facts.levels else ""
        return (
            f"<weft.Solver {size}: {facts.method} with {facts.preconditioner}{levels}, "
            f"in {facts.preconditioner_bytes + facts.workspace_bytes} bytes ({facts.reason})>"
        )


def _conclude(x: Array, results: list[tuple[str | None, tuple[str, int, float, float]]]) -> tuple[Array, SolveInfo]:
    if len(results) == 1:
        failure, info = results[0][0], SolveInfo(*results[0][1])
    else:
        failures = ((f"column {j}: {words}", result[0]) for j, (words, result) in enumerate(results) if words)
        failure, outcome = next(failures, (None, "converged"))
        iterations, *residuals = np.max([(0, 0, 0), *(result[1:] for _, result in results)], axis=0).tolist()
        info = SolveInfo(outcome, int(iterations), *residuals)
    if failure is not None:
        error = NotConvergedError(failure)
        error.x, error.info = x, info
        raise error
    return x, info


def _shifted(a: Any, shift: complex) -> Any:
    dtype = np.result_type(_dtype_of(a), shift)
    if isinstance(a, Matrix):
        return a._sum(operand_of(a), -shift, identity(a.shape[0], dtype))
    multiply = as_function("a", getattr(a, "matvec", a))
    return SimpleNamespace(shape=a.shape, dtype=dtype, matvec=lambda x: multiply(x) - shift * x)


@outside_graphs
def solve(
    a: Any,
    b: Array,
    x0: Array = None,
    *,
    method: Method = "auto",
    M: Any = "auto",
    near_null: Array = None,
    restart: int | None = None,
    shift: complex = 0.0,
    show: bool = False,
    check: bool = False,
    **options: Any,
) -> Any:
    """Solves A x = b once. Solver and Solver.solve describe the arguments but these three, which are SciPy's minres's.

    Args:
        shift: Solves (A - shift I) x = b.
        show: Prints what was chosen, and why.
        check: Changes nothing: every answer is checked by its true residual, and a failure names a wrong method.
    """
    library = library_of(b)
    setup = {name: options.pop(name) for name in ("block_size", "smoother", "degree", "fill") if name in options}
    dtype = library.dtype(library.accept(b))
    a = _shifted(_as_operator(a), shift) if shift else a
    solver = Solver(a, method, M, near_null, restart=restart, dtype=dtype, **setup)
    result = solver.solve(b, x0, **options)
    if show:
        print(solver)
    return result
