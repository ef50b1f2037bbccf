"""What differs between the libraries' dense arrays. CuPy and PyTorch are imported only if the caller has."""

import sys
from typing import Any

import numpy as np

from ._types import Array, DType


class Library:
    """NumPy's arrays. The other libraries override what they do differently."""

    def is_ready(self, x: Any, dtype: DType, size: int) -> bool:
        """Whether x is a plain vector of this type and size, with no gradient: the common case, told quickly."""
        return type(x) is np.ndarray and x.dtype == dtype and x.shape == (size,) and self.is_plain(x)

    def accept(self, x: Any) -> Array:
        return np.asarray(x)

    def dtype(self, x: Array) -> DType:
        return x.dtype  # type: ignore[no-any-return]

    def device(self, x: Array) -> str:
        return "cpu"

    def stream(self, x: Array) -> int:
        return 0

    def is_plain(self, x: Array) -> bool:
        """Whether C can use the memory as it is."""
        return bool(x.flags.forc and x.flags.aligned)

    def copy(self, x: Array, dtype: DType) -> Array:
        """A plain copy."""
        return x.astype(dtype, order="A")

    def empty(self, like: Array, *shape: int) -> Array:
        return np.empty(shape, like.dtype)

    def is_row_major(self, x: Array) -> bool:
        return bool(x.flags.c_contiguous)

    def capsule(self, x: Array) -> object:
        return x.__dlpack__(max_version=(1, 0))

    def to_numpy(self, x: Array) -> Array:
        return x

    def will_write(self, out: Array) -> None:
        if not out.flags.writeable:
            raise ValueError("out is read-only")

    def assign(self, out: Array, y: Array) -> None:
        out[...] = y

    def needs_gradient(self, x: Array) -> bool:
        return False

    def plain(self, x: Array, dtype: DType) -> Array:
        return x if self.dtype(x) == dtype and self.is_plain(x) else self.copy(x, dtype)

    def refuse_gradient(self, name: str, x: Array) -> None:
        if self.needs_gradient(x):
            raise ValueError(f"{name} requires a gradient, which Weft does not compute: pass its detach()")


class CuPy(Library):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def is_ready(self, x: Any, dtype: DType, size: int) -> bool:
        return bool(x.dtype == dtype and x.shape == (size,) and x.flags.c_contiguous)

    def accept(self, x: Any) -> Array:
        return x

    def device(self, x: Array) -> str:
        return f"cuda:{x.device.id}"

    def stream(self, x: Array) -> int:
        return self.cupy.cuda.get_current_stream(x.device.id).ptr  # type: ignore[no-any-return]

    def is_plain(self, x: Array) -> bool:
        return bool(x.flags.forc)

    def copy(self, x: Array, dtype: DType) -> Array:
        with x.device:
            return x.astype(dtype, order="A")

    def empty(self, like: Array, *shape: int) -> Array:
        with like.device:
            return self.cupy.ndarray(shape, like.dtype)

    def capsule(self, x: Array) -> object:
        return x.__dlpack__(stream=-1)  # no wait: the work goes on CuPy's own stream

    def to_numpy(self, x: Array) -> Array:
        return x.get()

    def will_write(self, out: Array) -> None:
        pass

    def assign(self, out: Array, y: Array) -> None:
        with out.device:
            out[...] = y


NUMPY = Library()
_BY_TYPE: dict[type, Library] = {}


def _find(x: Any) -> Library:
    if "cupy" in sys.modules and isinstance(x, sys.modules["cupy"].ndarray):
        return CuPy()
    if "torch" in sys.modules and isinstance(x, sys.modules["torch"].Tensor):
        from ._torch import TORCH

        return TORCH
    return NUMPY


def library_of(x: Any) -> Library:
    library = _BY_TYPE.get(type(x))
    if library is None:
        library = _BY_TYPE[type(x)] = _find(x)
    return library
