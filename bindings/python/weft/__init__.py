"""Sparse matrices that are encoded once, and then multiply NumPy, CuPy and PyTorch arrays."""

from . import _core
from ._market import mmread
from ._matrix import Matrix
from ._solve import NotConvergedError, SolveInfo, solve

__all__ = ["Matrix", "NotConvergedError", "SolveInfo", "devices", "mmread", "solve"]
__version__ = _core.version()


def devices() -> list[str]:
    """The devices here: "cpu", and "cuda:0" and so on for the GPUs."""
    return ["cpu", *(f"cuda:{gpu}" for gpu in range(_core.device_count() - 1))]
