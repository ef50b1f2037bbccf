"""C's solver, for vectors of one type."""

from typing import Any

from . import _core
from ._arrays import library_of
from ._callbacks import as_function, in_place
from ._encoded import open_on
from ._inverses import Factors, Inverse, is_superlu
from ._parts import is_sparse
from ._setup import Setup, stream_of
from ._types import TYPE_CODES, Array, DType, promote
from ._view import View, as_view

Callbacks = tuple[int, object, object, object]


def _on_device(m: Any, device: str, dtype: DType) -> tuple[Any, int] | None:
    """A preconditioner that C can apply by itself, with its op."""
    if getattr(m, "__name__", None) == "solve" and hasattr(m, "__self__"):
        m = m.__self__ if is_superlu(m.__self__) or isinstance(m.__self__, Inverse) else m
    if is_superlu(m):
        m = Factors(m, device, dtype=dtype)
    elif is_sparse(m) and not isinstance(m, View):
        m = as_view(m, device, dtype)
    if isinstance(m, View) and m.device == device and promote(m._dtype, dtype) == dtype:
        return m._encoded.handle, m._op
    if isinstance(m, Inverse) and (m.device, m.dtype) == (device, dtype):
        return m._handle, _core.OP_NONE
    return None


class Prepared:
    """Set-up applies an operator or a preconditioner that stays in Python, so with one it waits for the first b."""

    def __init__(self, a: Any, m: Any, setup: Setup, dtype: DType, device: str) -> None:
        self._a, self._dtype, self._device = a, dtype, device
        is_matrix, own = isinstance(a, View), None if m is None else _on_device(m, device, dtype)
        self._multiply = None if is_matrix else as_function("a", getattr(a, "matvec", a))
        self._precondition = None if m is None or own else as_function("M", m)
        self._setup = setup._replace(preconditioner="callback") if self._precondition else setup
        self._has_callers_m = m is not None

        # C's solver only borrows these.
        self._owner = (a._encoded.handle, a._op) if is_matrix else (open_on(device)[0], _core.OP_NONE)
        self._m = own or (None, _core.OP_NONE)
        self.solver: _core.Solver | None = None
        self._updates = 0
        self.refresh()

    def _count_updates(self) -> int:
        return self._a._encoded.updates if isinstance(self._a, View) else 0

    def _set_up(self, callbacks: Callbacks) -> "_core.Solver":
        """With the matrix's present values."""
        updates, solver, rows = self._count_updates(), self.solver, self._a.shape[0]
        # C would give new values to an M of the caller's too, which may well be of another matrix.
        if solver is None or (updates != self._updates and self._has_callers_m):
            options = self._setup.for_c(rows, self._dtype, self._device)
            solver = _core.solver(self._owner, self._m, rows, TYPE_CODES[self._dtype], options, callbacks)
        elif updates != self._updates:
            _core.renew(solver, callbacks[0])
        self.solver, self._updates = solver, updates
        return solver

    def refresh(self) -> None:
        if not (self._multiply or self._precondition):
            self._set_up((stream_of(self._setup.near_null, self._a._encoded.stream()), None, None, None))

    def for_arrays_like(self, b: Array) -> tuple["_core.Solver", Callbacks]:
        library = library_of(b)
        callbacks: Callbacks = library.stream(b), None, None, None
        if self._multiply or self._precondition:
            work = library.empty(b, len(b))
            functions = in_place("operator", self._multiply, work), in_place("preconditioner", self._precondition, work)
            callbacks = callbacks[0], *functions, library.capsule(work)
        return self._set_up(callbacks), callbacks
