"""What a solver or a preconditioner is asked to be."""

from typing import NamedTuple

from . import _core
from ._arrays import library_of
from ._types import Array, DType, check_cast, code_of

NAMED = tuple(name for name in _core.PRECONDITIONERS if name != "callback")


class Setup(NamedTuple):
    method: str
    restart: int | None
    preconditioner: str
    block_size: int | None
    smoother: str | None
    degree: int | None
    fill: int
    near_null: Array

    def for_c(self, rows: int, dtype: DType, device: str) -> tuple[object, ...]:
        for name in "restart", "block_size", "degree":
            if getattr(self, name) == 0:  # which is C's default
                raise ValueError(f"{name} must be at least 1")
        if self.smoother is not None:
            code_of("smoother", self.smoother, ("jacobi", "block-jacobi", "chebyshev"))
        return (
            _core.METHODS.index(self.method),
            min(self.restart or 0, max(rows, 1)),
            _core.PRECONDITIONERS.index(self.preconditioner),
            self.block_size or 0,
            _core.PRECONDITIONERS.index(self.smoother or "none"),
            self.degree or 0,
            self.fill,
            None if self.near_null is None else _columns(self.near_null, rows, dtype, device),
        )


def _columns(near_null: Array, rows: int, dtype: DType, device: str) -> object:
    library = library_of(near_null)
    near_null = library.accept(near_null)
    library.refuse_gradient("near_null", near_null)
    check_cast("near_null", library.dtype(near_null), dtype)
    if near_null.ndim not in (1, 2) or near_null.shape[0] != rows:
        raise ValueError(f"near_null has shape {tuple(near_null.shape)}: it needs {rows} rows, and a column a vector")
    if library.device(near_null) not in ("cpu", device):
        near_null = library.to_numpy(near_null)
        library = library_of(near_null)
    return library.capsule(library.by_columns(near_null, dtype))


def stream_of(near_null: Array, otherwise: int) -> int:
    """The stream for a set-up."""
    return library_of(near_null).stream(near_null) or otherwise
