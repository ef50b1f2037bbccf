from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._arrays import Library, library_of
from ._matrix import Matrix
from ._types import Array, DType, check_cast, promote

_METHODS = {"cg": _core.METHOD_CG, "bicgstab": _core.METHOD_BICGSTAB, "gmres": _core.METHOD_GMRES}


class SolveInfo(NamedTuple):
    outcome: str
    iterations: int
    residual: float  # |b - A x|, recomputed from the x that is returned
    relative_residual: float


class NotConvergedError(RuntimeError):
    """A solve ended short of its tolerance. `x` is the best that it found, and `info.outcome` says why."""

    x: Array
    info: SolveInfo


def _vector(name: str, library: Library, given: Array, size: int, dtype: DType) -> Array:
    if type(library_of(given)) is not type(library):
        raise TypeError(f"{name} must be the same kind of array as b, not {type(given).__name__}")
    vector = library.accept(given)
    library.refuse_gradient(name, vector)
    check_cast(name, library.dtype(vector), dtype)
    if vector.shape != (size,):
        raise ValueError(f"{name} has shape {tuple(vector.shape)}, not {(size,)}")
    return vector


def _preconditioner_kind(given: Any) -> int:
    if not isinstance(given, str):
        return _core.PRECONDITIONER_NONE if given is None else _core.PRECONDITIONER_CALLBACK
    if given != "jacobi":
        raise ValueError(f'M is "jacobi", an operator or a function, not {given!r}')
    return _core.PRECONDITIONER_JACOBI


def _as_operator(a: Any) -> Any:
    """A Matrix, or an operator that stays in Python."""
    operator = a if isinstance(a, Matrix) or hasattr(a, "matvec") else Matrix(a)
    if operator.shape[0] != operator.shape[1]:
        raise ValueError(f"a has shape {tuple(operator.shape)}, and a solver needs a square one")
    return operator


def solve(
    a: Any,
    b: Array,
    *,
    method: Literal["cg", "bicgstab", "gmres"] = "cg",
    x0: Array = None,
    rtol: float = 0.0,
    atol: float = 0.0,
    maxiter: int | None = None,
    restart: int | None = None,
    M: Any = None,
    callback: Callable[[int, float], object] | None = None,
    return_info: bool = False,
) -> Any:
    """Solves A x = b until |b - A x| <= max(rtol |b|, atol), and returns x as the same kind of array as b.

    Args:
        a: A Matrix, what one can be made from, or a LinearOperator.
        method: "cg" needs a Hermitian, positive definite matrix; "bicgstab" and "gmres" do not.
        x0: A first guess.
        rtol, atol: If both are zero, rtol is 1e-8, or 1e-4 in single precision.
        maxiter: By default 10 times the rows, and at least 100.
        restart: GMRES's iterations a cycle; by default 30.
        M: The preconditioner: "jacobi", or an approximate inverse as an operator with `@` or a function.
        callback: Gets the count and the estimated relative residual at each iteration. A true result stops.
        return_info: Returns (x, SolveInfo).

    Raises:
        NotConvergedError: The tolerance was not met.
    """
    if method not in _METHODS:
        raise ValueError(f"method is one of {', '.join(_METHODS)}, not {method!r}")
    if maxiter == 0 or restart == 0:
        raise ValueError("maxiter and restart must be at least 1")
    a = _as_operator(a)
    size = a.shape[0]
    library = library_of(b)
    dtype = promote(np.dtype(a.dtype), library.dtype(library.accept(b)))
    b = library.plain(_vector("b", library, b, size, dtype), dtype)
    x = library.empty(b, size)
    if x0 is not None:
        library.assign(x, _vector("x0", library, x0, size, dtype))
    handle, op = (a._encoded.handle, a._op) if isinstance(a, Matrix) else (_core.open(library.device(b)), _core.OP_NONE)

    kind = _preconditioner_kind(M)
    work = library.empty(b, size if kind == _core.PRECONDITIONER_CALLBACK or not isinstance(a, Matrix) else 0)

    def multiply() -> None:
        library.assign(work, _vector("the operator's result", library, a.matvec(work), size, dtype))

    def precondition() -> None:
        z = M(work) if callable(M) else M @ work
        library.assign(work, _vector("the preconditioner's result", library, z, size, dtype))

    failure, result = _core.solve(
        handle,
        library.stream(b),
        op,
        multiply,
        library.capsule(b),
        library.capsule(x),
        x0 is not None,
        _METHODS[method],
        restart or 0,
        kind,
        precondition,
        library.capsule(work),
        rtol,
        atol,
        maxiter or 0,
        callback,
    )
    info = SolveInfo(*result)
    if failure is not None:
        error = NotConvergedError(failure)
        error.x, error.info = x, info
        raise error
    return (x, info) if return_info else x
