"""Sparse matrices that are encoded once, and then multiply and solve for NumPy, CuPy and PyTorch arrays."""

from . import _core
from ._inverses import IC, ILU, Factors, Preconditioner, Triangular
from ._market import mmread
from ._matrix import Matrix
from ._solve import NotConvergedError, SolveInfo, Solver, SolverFacts, solve
from ._spgemm import spgemm
from ._weighted import Weighted, sddmm

__all__ = [
    "IC",
    "ILU",
    "Factors",
    "Matrix",
    "NotConvergedError",
    "Preconditioner",
    "SolveInfo",
    "Solver",
    "SolverFacts",
    "Triangular",
    "Weighted",
    "devices",
    "mmread",
    "sddmm",
    "solve",
    "spgemm",
]
__version__ = _core.version()


def devices() -> list[str]:
    """The devices here: "cpu", and "cuda:0" and so on for the GPUs."""
    return ["cpu", *(f"cuda:{gpu}" for gpu in range(_core.device_count() - 1))]
