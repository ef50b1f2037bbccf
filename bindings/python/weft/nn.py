"""A matrix as a part of a PyTorch module."""

from collections.abc import Callable
from typing import Any

import torch

from . import _bilinear, _matrix, _operator  # noqa: F401  (a saved program needs their operators)
from ._encoded import Options, encode
from ._multiplier import Multiplier
from ._parts import Parts
from ._torch import TORCH
from ._types import Array
from ._view import View

_ARRAYS = "offsets", "columns", "values"


def _matrix_like(old: _matrix.Matrix, csr: Parts, dtype: torch.dtype) -> _matrix.Matrix:
    options = Options(old._encoded.updatable)
    return old._view(encode(csr.moved(old.device), old.device, dtype, options, csr))


class Matrix(torch.nn.Module, Multiplier):  # type: ignore[misc]
    """A weft.Matrix that follows its module's `to`, and is in its `state_dict` as plain CSR.

    Args:
        a: A weft.Matrix, which is shared, or what one is made from, with that one's options.
        learn: Makes `values` a parameter, in the order of sorted CSR. `matrix` then gives only the pattern.
    """

    def __init__(self, a: Any, *, learn: bool = False, **options: Any) -> None:
        super().__init__()
        self.matrix = a if isinstance(a, _matrix.Matrix) and not options else _matrix.Matrix(a, **options)
        self.register_parameter("values", None)
        if learn:
            csr, dtype = self._csr(), self._dtype()
            self.matrix = _matrix_like(self.matrix, csr, dtype)
            self.values = torch.nn.Parameter(csr.values.to(dtype))

    def _dtype(self) -> torch.dtype:
        return TORCH.type_of(self.matrix._encoded.code)

    def _csr(self) -> Parts:
        return self.matrix._export(TORCH)

    def _operand(self) -> Any:
        return self.matrix if self.values is None else self.matrix.with_values(self.values)

    def _as_view(self) -> View:
        return self.matrix

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    @property
    def T(self) -> Any:
        return self._operand().T

    @property
    def H(self) -> Any:
        return self._operand().H

    def forward(self, x: Array) -> Array:
        return self._operand().__matmul__(x)

    __matmul__ = forward

    def extra_repr(self) -> str:
        return f"{self.shape[0]}x{self.shape[1]}, {self.matrix.nnz} entries, learn={self.values is not None}"

    def _apply(self, fn: Callable[[Array], Array], recurse: bool = True) -> Any:
        """`to`, `cuda`, `half` and the like say what they do only by doing it to a tensor."""
        self.matrix = self.matrix.to(fn(torch.empty(0, dtype=self._dtype(), device=self.matrix.device)))
        return super()._apply(fn, recurse)

    def _save_to_state_dict(self, destination: dict[str, Array], prefix: str, keep_vars: bool) -> None:
        csr = self._csr()
        arrays = csr.major, csr.minor, csr.values.to(self._dtype())
        destination |= {prefix + name: array for name, array in zip(_ARRAYS, arrays, strict=True)}
        super()._save_to_state_dict(destination, prefix, keep_vars)

    def _load_from_state_dict(
        self,
        state: dict[str, Array],
        prefix: str,
        metadata: Any,
        strict: bool,
        missing: list[str],
        unexpected: list[str],
        errors: list[str],
    ) -> None:
        """The pattern may be another, of the same shape; and if the values are learnt, with as many entries."""
        keys = [prefix + name for name in _ARRAYS]
        if absent := [key for key in keys if key not in state]:
            missing += absent
            return
        csr = Parts("csr", self.shape, *(state[key].detach() for key in keys))
        try:
            if self.values is not None and self.values.shape != csr.values.shape:
                raise ValueError(f"it has {csr.values.numel()} values, and the parameter {self.values.numel()}")
            matrix = _matrix_like(self.matrix, csr, self._dtype())
            if self.values is not None and not matrix._encoded.has_plain_order:
                raise ValueError("its rows are not sorted")
            self.matrix = matrix
        except (TypeError, ValueError) as error:
            errors.append(f'While loading the matrix "{prefix[:-1]}": {error}')
            return
        rest = {key: value for key, value in state.items() if key not in (keys if self.values is None else keys[:2])}
        super()._load_from_state_dict(rest, prefix, metadata, strict, missing, unexpected, errors)
