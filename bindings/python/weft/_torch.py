"""PyTorch's tensors."""

from typing import Any

import numpy as np
import torch
from torch import _C
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.utils.dlpack import to_dlpack

from ._arrays import Library
from ._types import Array, DType

_SHARED = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
TO_TORCH = {np.dtype(name): getattr(torch, name) for name in _SHARED.split()}
_TO_NUMPY = {theirs: ours for ours, theirs in TO_TORCH.items()}
# NumPy lacks these two. Each promotes as the type given here would.
_TO_NUMPY |= {torch.bfloat16: np.dtype("float16"), torch.complex32: np.dtype("complex64")}

_PRE_DISPATCH = _C.DispatchKey.PreDispatch
_TRACING_MODES = [getattr(_C._TorchDispatchModeKey, name) for name in ("PROXY", "FAKE", "FUNCTIONAL")]


def _is_transformed() -> bool:
    """Whether torch.func, torch.jit.trace or a trace above the dispatcher is at work on this thread."""
    return (  # type: ignore[no-any-return]
        _C._are_functorch_transforms_active()
        or _C._is_tracing()
        or (_C._is_torch_function_mode_enabled() and _C._dispatch_tls_is_dispatch_key_included(_PRE_DISPATCH))
    )


def _has_memory(x: Array) -> bool:
    """Whether x is what its pointer shows. Fake, functional, batched, meta and zero tensors are not."""
    if type(x) is not torch.Tensor and type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return False
    try:
        return x.data_ptr() != 0 or not (x.numel() or x.is_meta)
    except RuntimeError:  # it has no storage
        return False


class Torch(Library):
    name = "torch"

    def is_ready(self, x: Any, dtype: DType, size: int) -> bool:
        return (
            x.dtype is TO_TORCH[dtype]
            and x.ndim == 1
            and not self.is_followed(x)  # before the size is read, which a trace would record
            and x.numel() == size
            and x.is_contiguous()
            and not (x.is_conj() or x.is_neg())
        )

    def accept(self, x: Any) -> Array:
        if x.layout is not torch.strided or x.dtype not in _TO_NUMPY:
            raise TypeError(f"expected a dense tensor of numbers, not one of {x.layout} and {x.dtype}")
        return x

    def dtype(self, x: Array) -> DType:
        return _TO_NUMPY[x.dtype]

    def device(self, x: Array) -> str:
        return str(x.device)

    def stream(self, x: Array) -> int:
        # torch.cuda.current_stream() gives the same, but takes longer than a small multiply.
        return torch._C._cuda_getCurrentRawStream(x.get_device()) if x.is_cuda else 0

    def wait(self, x: Array) -> None:
        if x.is_cuda:
            torch.cuda.current_stream(x.device).synchronize()

    def is_plain(self, x: Array) -> bool:
        if x.is_conj() or x.is_neg() or x._is_zerotensor() or x.dtype is torch.complex32:
            return False
        return bool(x.is_contiguous() or (x.ndim == 2 and x.t().is_contiguous()))

    def copy(self, x: Array, dtype: DType) -> Array:
        return x.new_empty(x.shape, dtype=TO_TORCH[dtype]).copy_(x)

    def conjugate(self, x: Array) -> Array:
        return x.conj_physical()  # a sparse tensor's values have no lazy one

    def empty(self, like: Array, *shape: int) -> Array:
        return like.new_empty(*shape)

    def allocate(self, size: int, dtype: DType, device: str) -> Array:
        return self.plain(torch.empty(size, dtype=TO_TORCH[dtype], device=device), dtype)

    def empty_column_major(self, like: Array, rows: int, columns: int) -> Array:
        return like.new_empty_strided((rows, columns), (1, rows))  # an operator's result must not be a view

    def is_row_major(self, x: Array) -> bool:
        return bool(x.is_contiguous())

    def capsule(self, x: Array) -> object:
        return to_dlpack(x)

    def to_numpy(self, x: Array) -> Array:
        return x.numpy(force=True)

    def from_numpy(self, x: Array, like: Array) -> Array:
        return torch.from_numpy(x).to(like.device)

    def will_write(self, out: Array) -> None:
        self.refuse_gradient("out", out)
        torch.autograd.graph.increment_version(out)

    def assign(self, out: Array, y: Array) -> None:
        out.copy_(y)

    def needs_gradient(self, x: Array) -> bool:
        return (x.requires_grad and torch.is_grad_enabled()) or (
            forward_ad._current_level >= 0 and forward_ad.unpack_dual(x).tangent is not None
        )

    def is_followed(self, x: Array) -> bool:
        return (
            is_dynamo_compiling()
            or _C._len_torch_dispatch_stack() > 0
            or _is_transformed()
            or not _has_memory(x)
            or self.needs_gradient(x)
        )

    def plain(self, x: Array, dtype: DType) -> Array:
        if _is_transformed() or any(_C._get_dispatch_mode(mode) is not None for mode in _TRACING_MODES):
            raise RuntimeError("PyTorch can trace or transform only Weft's products: make this call outside")
        if not (_has_memory(x) or x._is_zerotensor()):
            raise ValueError(f"this {type(x).__name__} on {x.device} has no memory of its own for Weft to read")
        return self.converted(x, dtype)


TORCH = Torch()
