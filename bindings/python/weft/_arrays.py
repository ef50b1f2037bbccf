"""What differs between the libraries' dense arrays. CuPy and PyTorch are imported only if the caller has."""

import os
import sys
import threading
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from ._dynamo import is_imported
from ._types import F16, F32, TYPE_CODES, Array, DType, product_type, stored_type

# Held over a late import, which a fork waits for: the child would find the module locked and half made.
IMPORTING = threading.RLock()
os.register_at_fork(before=IMPORTING.acquire, after_in_parent=IMPORTING.release, after_in_child=IMPORTING.release)


class Library:
    """NumPy's arrays. The other libraries override what they do differently."""

    name = "numpy"

    def is_ready(self, x: Any, dtype: DType, size: int) -> bool:
        """Whether x is a plain vector of this type and size, and is not followed: the common case, told quickly."""
        return type(x) is np.ndarray and x.dtype == dtype and x.shape == (size,) and self.is_plain(x)

    def block_product(self, matrix: Any, x: Any) -> Array | None:
        """The product, if x is a block that needs no conversion and the library has a short way for that."""
        return None

    def accept(self, x: Any) -> Array:
        return np.asarray(x)

    def dtype(self, x: Array) -> DType:
        return x.dtype  # type: ignore[no-any-return]

    def code(self, x: Array) -> int:
        """C's name for the type of a matrix with these values."""
        return TYPE_CODES[F16 if x.dtype == F16 else stored_type(x.dtype)]

    def narrow_name(self, x: Array) -> str | None:
        return "float16" if x.dtype == F16 else None

    def rounded(self, x: Array, narrow: str) -> Array:
        """Floats that the 16-bit type of that name holds."""
        with self.on_device(x):
            if narrow == "float16":
                return x.astype(F16).astype(F32)
            x = x.astype(F32)
            bits = x.view(np.uint32)
            return np.where(x != x, x, ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(F32))

    def as_sums(self, values: Array, x: Array) -> Array:
        """In the type that x's products are summed in."""
        return self.cast(values, F32 if x.dtype == F16 else x.dtype)

    def device(self, x: Array) -> str:
        return "cpu"

    def are_together(self, x: Array, y: Array) -> bool:
        return self.device(x) == self.device(y)

    def on_device(self, x: Array) -> AbstractContextManager[object]:
        """A context for the library's own operations on x."""
        return nullcontext()

    def stream(self, x: Array) -> int:
        return 0

    def wait(self, x: Array) -> None:
        """Until the current stream of x's device has done its work."""

    def is_plain(self, x: Array) -> bool:
        """Whether C can use the memory as it is."""
        return bool(x.flags.forc and x.flags.aligned)

    def copy(self, x: Array, dtype: DType) -> Array:
        """A plain copy."""
        return x.astype(dtype, order="A")

    def conjugate(self, x: Array) -> Array:
        with self.on_device(x):
            return x.conj()

    def empty(self, like: Array, *shape: int) -> Array:
        return np.empty(shape, like.dtype)

    def allocate(self, size: int, dtype: DType, device: str) -> Array:
        """A vector for a matrix on this device. NumPy's are on the host even so."""
        return np.empty(size, dtype)

    def empty_column_major(self, like: Array, rows: int, columns: int) -> Array:
        return self.empty(like, columns, rows).T

    def empty_by_columns(self, like: Array) -> Array:
        return self.empty(like, *like.shape) if like.ndim == 1 else self.empty_column_major(like, *like.shape)

    def is_row_major(self, x: Array) -> bool:
        return bool(x.flags.c_contiguous)

    def empty_product(self, x: Array, rows: int) -> Array:
        """For a matrix of so many rows times x. A plain block keeps its order, and all else is row-major."""
        axes = x.ndim
        if axes == 1:
            return self.empty(x, rows)
        if axes > 2:
            return self.empty(x, *x.shape[:-2], rows, x.shape[-1])
        if self.is_row_major(x) or not self.is_plain(x):
            return self.empty(x, rows, x.shape[1])
        return self.empty_column_major(x, rows, x.shape[1])

    def capsule(self, x: Array) -> object:
        return x.__dlpack__(max_version=(1, 0))

    def to_numpy(self, x: Array) -> Array:
        return x

    def from_numpy(self, x: Array, like: Array) -> Array:
        return x

    def moved(self, x: Array, device: str) -> Array:
        """To that device, if the library has arrays there."""
        return x

    def memory(self) -> int:
        """The address of its allocator for GPUs, or 0 if Weft's own serves."""
        return 0

    def will_write(self, out: Array) -> None:
        if not out.flags.writeable:
            raise ValueError("out is read-only")

    def assign(self, out: Array, y: Array) -> None:
        out[...] = y

    def needs_gradient(self, x: Array) -> bool:
        return False

    def is_followed(self, x: Array) -> bool:
        """Whether the library must see what is done with x: for a gradient, a trace or a transform."""
        return False

    def followed_product(self, matrix: Any, x: Array) -> Array:
        """A View times such an x, which has the product's type."""
        raise TypeError(f"{self.name} follows no arrays")

    def converted(self, x: Array, dtype: DType) -> Array:
        return x if self.dtype(x) == dtype and self.is_plain(x) else self.copy(x, dtype)

    def promoted(self, x: Array, code: int, is_complex: bool) -> Array:
        """In the type of its product with a matrix of C's type `code`, and scalars that may be complex."""
        return self.cast(x, product_type(code, x.dtype, is_complex))

    def cast(self, x: Array, dtype: DType) -> Array:
        return x if x.dtype == dtype else self.copy(x, dtype)

    def contiguous(self, x: Array) -> Array:
        return x if self.is_plain(x) else self.copy(x, x.dtype)

    def by_rows(self, x: Array) -> Array:
        """A plain block, with each row in one piece."""
        if self.is_row_major(x) and self.is_plain(x):
            return x
        copy = self.empty(x, *x.shape)
        self.assign(copy, x)
        return copy

    def are_plain(self, major: Array, minor: Array, values: Array) -> bool:
        """Whether C can use a sparse matrix's arrays as they are, if that can be told quickly."""
        return False

    def plain(self, x: Array, dtype: DType) -> Array:
        """x, or a copy, for C to use in a call that is no operator of the library's."""
        return self.converted(x, dtype)

    def by_columns(self, x: Array, dtype: DType) -> Array:
        """The same, with each column in one piece."""
        x = self.plain(x, dtype)
        if x.ndim == 1 or self.is_row_major(x.T):
            return x
        copy = self.empty_by_columns(x)
        self.assign(copy, x)
        return copy

    def refuse_gradient(self, name: str, x: Array) -> None:
        if self.needs_gradient(x):
            raise ValueError(f"{name} requires a gradient, which Weft does not compute: pass its detach()")


class CuPy(Library):
    name = "cupy"

    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]
        self._current_device = self.cupy.cuda.runtime.getDevice
        self._current_stream = self.cupy.cuda.get_current_stream

    def is_ready(self, x: Any, dtype: DType, size: int) -> bool:
        return bool(x.dtype == dtype and x.shape == (size,) and x.flags.c_contiguous)

    def accept(self, x: Any) -> Array:
        return x

    def device(self, x: Array) -> str:
        return f"cuda:{x.data.device_id}"

    def on_device(self, x: Array) -> AbstractContextManager[object]:
        return x.device  # type: ignore[no-any-return]

    def stream(self, x: Array) -> int:
        return self._current_stream(x.data.device_id).ptr  # type: ignore[no-any-return]

    def wait(self, x: Array) -> None:
        self._current_stream(x.data.device_id).synchronize()

    def is_plain(self, x: Array) -> bool:
        return bool(x.flags.forc)

    def copy(self, x: Array, dtype: DType) -> Array:
        with x.device:
            return x.astype(dtype, order="A")

    def _new(self, shape: tuple[int, ...], dtype: DType, gpu: int) -> Array:
        if gpu == self._current_device():
            return self.cupy.ndarray(shape, dtype)
        with self.cupy.cuda.Device(gpu):
            return self.cupy.ndarray(shape, dtype)

    def empty(self, like: Array, *shape: int) -> Array:
        return self._new(shape, like.dtype, like.data.device_id)

    def allocate(self, size: int, dtype: DType, device: str) -> Array:
        return self._new((size,), dtype, int(device.removeprefix("cuda:")))

    def capsule(self, x: Array) -> object:
        if x.ndim == 1 and x.flags.c_contiguous:  # DLPack would ask the driver where it is
            return x.data.ptr, x.size, TYPE_CODES[x.dtype], x
        return x.__dlpack__(stream=-1)  # no wait: the work goes on CuPy's own stream

    def to_numpy(self, x: Array) -> Array:
        return x.get()

    def from_numpy(self, x: Array, like: Array) -> Array:
        with like.device:
            return self.cupy.asarray(x)

    def will_write(self, out: Array) -> None:
        pass

    def assign(self, out: Array, y: Array) -> None:
        with out.device:
            out[...] = y


NUMPY = Library()
_BY_TYPE: dict[type, Library] = {}


def is_tensor(x: Any) -> bool:
    if not is_imported("torch"):
        return False
    import torch

    return isinstance(x, torch.Tensor)


def importing() -> AbstractContextManager[object]:
    """For a late import of what needs PyTorch. torch.compile cannot trace a lock."""
    import torch

    return nullcontext() if torch.compiler.is_dynamo_compiling() else IMPORTING


def library_named(name: str) -> Library:
    if name == "torch":
        with importing():
            from ._torch import TORCH
        return TORCH
    return CuPy() if name == "cupy" else NUMPY


def _find(x: Any) -> Library:
    if "cupy" in sys.modules and isinstance(x, sys.modules["cupy"].ndarray):
        return library_named("cupy")
    return library_named("torch") if is_tensor(x) else NUMPY


def library_of(x: Any) -> Library:
    kind = type(x)
    if kind is np.ndarray:
        return NUMPY
    if is_imported("torch"):
        import torch

        if isinstance(x, torch.Tensor) and torch.compiler.is_dynamo_compiling():
            return library_named("torch")  # or it would compile again whenever the table below grows
    library = _BY_TYPE.get(kind)
    if library is None:
        library = _BY_TYPE[kind] = _find(x)
    return library


def returned_like(given: Any, result: Array) -> Array:
    """JAX's arrays cannot be written, so they pass as NumPy's, and the result is put back where they were."""
    jax = sys.modules.get("jax")
    if jax is None or not isinstance(given, jax.Array):
        return result
    return jax.device_put(result, given.device if given.committed and len(given.devices()) == 1 else None)


def columns_of(x: Array) -> list[Array]:
    """Views of a block's, or the vector itself."""
    return [x] if x.ndim == 1 else [x[:, column] for column in range(x.shape[1])]
