"""PyTorch's tensors."""

import ctypes
from typing import Any

import numpy as np
import torch
from torch import _C
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.utils.dlpack import to_dlpack

from . import _core, _torch_memory
from ._arrays import Library, importing
from ._types import NARROW_TYPES, TYPE_CODES, VALUE_TYPES, Array, DType, check_operand, product_type, stored_type
from ._view import View

_SHARED = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
TO_TORCH = {np.dtype(name): getattr(torch, name) for name in _SHARED.split()}
_TO_NUMPY = {theirs: ours for ours, theirs in TO_TORCH.items()}
# NumPy lacks these two. Each promotes as the type given here would.
_TO_NUMPY |= {torch.bfloat16: np.dtype("float16"), torch.complex32: np.dtype("complex64")}

_INDICES = torch.int32, torch.int64
_VALUES = frozenset(TO_TORCH[dtype] for dtype in VALUE_TYPES.values())
_NARROW = {getattr(torch, name): name for name in NARROW_TYPES}

# These are tables because torch.compile can trace a table, and not NumPy's promotion. A code is C's name for a type.
_CODES = {theirs: TYPE_CODES[stored_type(ours)] for theirs, ours in _TO_NUMPY.items()}
_CODES |= {theirs: NARROW_TYPES[name] for theirs, name in _NARROW.items()}
_TYPES = {_CODES[theirs]: theirs for theirs in (*_VALUES, *_NARROW)}
_SUMMED_AS_FLOATS = _core.F32, _core.F16, _core.BF16
# By the matrix's code, x's type, and whether the scalars are complex.
_PRODUCT_TYPES = {
    (code, theirs, is_complex): TO_TORCH[product_type(_core.F32 if own in _NARROW else code, ours, is_complex)]
    for code, own in _TYPES.items()
    for theirs, ours in _TO_NUMPY.items()
    for is_complex in (False, True)
} | {(_CODES[theirs], theirs, False): theirs for theirs in _NARROW}

_ADJOINTS = {_core.OP_NONE: _core.OP_ADJOINT, _core.OP_TRANSPOSE: _core.OP_CONJUGATE}
_ADJOINTS |= {adjoint: op for op, adjoint in _ADJOINTS.items()}

_PRE_DISPATCH = _C.DispatchKey.PreDispatch
_TRACING_MODES = [getattr(_C._TorchDispatchModeKey, name) for name in ("PROXY", "FAKE", "FUNCTIONAL")]


def _is_transformed() -> bool:
    """Whether torch.func, torch.jit.trace or a trace above the dispatcher is at work on this thread."""
    return (  # type: ignore[no-any-return]
        _C._are_functorch_transforms_active()
        or _C._is_tracing()
        or _C._dispatch_tls_is_dispatch_key_included(_PRE_DISPATCH)
    )


def _has_memory(x: Array) -> bool:
    """Whether x is what its pointer shows. Fake, functional, batched, meta and zero tensors are not."""
    if type(x) is not torch.Tensor and type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return False
    try:
        return x.data_ptr() != 0 or not (x.numel() or x.is_meta)
    except RuntimeError:  # it has no storage
        return False


def is_watched(x: Array) -> bool:
    """Whether anything but the plain backward pass must see what is done with x."""
    return (
        is_dynamo_compiling()
        or _C._len_torch_dispatch_stack() > 0
        or _is_transformed()
        or not _has_memory(x)
        or _is_dual(x)
    )


def _is_dual(x: Array) -> bool:
    return forward_ad._current_level >= 0 and forward_ad.unpack_dual(x).tangent is not None


def sum_type(dtype: Any) -> Any:
    return torch.float32 if dtype in _NARROW else dtype


def check_unchanged(updates: int, now: int) -> None:
    if updates != now:
        raise RuntimeError("the matrix was updated between the product and its backward pass")


def _times(matrix: View, x: Array, adjoint: bool = False) -> Array:
    """x has the product's type. A step on a small graph waits for this code, so the usual case is spelt out."""
    shape = x.shape
    if len(shape) != 2 or not x.is_contiguous() or x.is_conj() or x.is_neg():
        return (matrix._adjoint() if adjoint else matrix)._multiply(TORCH, x)
    y, op = x.new_empty(matrix._shape[adjoint], shape[1]), _ADJOINTS[matrix._op] if adjoint else matrix._op
    _core.multiply(matrix._encoded.handle, TORCH.stream(x), op, to_dlpack(x), to_dlpack(y))
    return y


class _EagerProduct(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc]
    """For a plain backward pass, which the operator would serve too, but at several times the cost."""

    @staticmethod
    def forward(context: Any, x: Array, matrix: View) -> Array:
        context.matrix, context.updates = matrix, matrix._encoded.updates
        return _times(matrix, x)

    @staticmethod
    def backward(context: Any, gradient: Array) -> tuple[Array, None]:
        matrix = context.matrix
        check_unchanged(context.updates, matrix._encoded.updates)
        if TORCH.is_followed(gradient):
            return TORCH.followed_product(matrix._adjoint(), gradient), None
        return _times(matrix, gradient, True), None


class Torch(Library):
    name = "torch"

    def is_ready(self, x: Any, dtype: DType, size: int) -> bool:
        return (
            x.ndim == 1
            and not self.is_followed(x)  # before the size is read, which a trace would record
            and x.dtype is TO_TORCH[dtype]
            and x.numel() == size
            and x.is_contiguous()
            and not (x.is_conj() or x.is_neg())
        )

    def block_product(self, matrix: View, x: Any) -> Array | None:
        if is_watched(x) or x.dtype is not _TYPES[matrix._encoded.code] or _C._is_any_autocast_enabled():
            return None
        shape = x.shape
        if len(shape) != 2 or shape[0] != matrix._shape[1]:
            return None
        return _EagerProduct.apply(x, matrix) if x.requires_grad else _times(matrix, x)

    def accept(self, x: Any) -> Array:
        if x.layout is not torch.strided or x.dtype not in _TO_NUMPY:
            raise TypeError(f"expected a dense tensor of numbers, not one of {x.layout} and {x.dtype}")
        return x

    def dtype(self, x: Array) -> DType:
        return _TO_NUMPY[x.dtype]

    def code(self, x: Array) -> int:
        return _CODES[x.dtype]

    def type_of(self, code: int) -> Any:
        return _TYPES[code]

    def narrow_name(self, x: Array) -> str | None:
        return _NARROW.get(x.dtype)

    def rounded(self, x: Array, narrow: str) -> Array:
        return x.to(getattr(torch, narrow)).float()

    def as_sums(self, values: Array, x: Array) -> Array:
        return values.to(sum_type(x.dtype))

    def are_together(self, x: Array, y: Array) -> bool:
        return bool(x.device == y.device)

    def device(self, x: Array) -> str:
        return f"cuda:{x.get_device()}" if x.is_cuda else "cpu" if x.is_cpu else str(x.device)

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

    def moved(self, x: Array, device: str) -> Array:
        return x.to(device) if device == "cpu" or (device.startswith("cuda") and torch.cuda.is_available()) else x

    def memory(self) -> int:
        table = _torch_memory.table_in(torch)
        return ctypes.addressof(table) if table else 0

    def will_write(self, out: Array) -> None:
        self.refuse_gradient("out", out)
        torch.autograd.graph.increment_version(out)

    def assign(self, out: Array, y: Array) -> None:
        out.copy_(y)

    def needs_gradient(self, x: Array) -> bool:
        return (x.requires_grad and torch.is_grad_enabled()) or _is_dual(x)

    def is_followed(self, x: Array) -> bool:
        return (x.requires_grad and torch.is_grad_enabled()) or is_watched(x)

    def followed_product(self, matrix: View, x: Array) -> Array:
        if is_watched(x):
            with importing():
                from ._operator import multiply
            return multiply(matrix, x)
        check_operand(matrix._shape, x.shape)
        return _EagerProduct.apply(x, matrix)

    def cast(self, x: Array, dtype: DType) -> Array:
        return x.to(TO_TORCH[dtype])

    def promoted(self, x: Array, code: int, is_complex: bool) -> Array:
        dtype = _PRODUCT_TYPES[code, x.dtype, is_complex]
        if _C._is_any_autocast_enabled() and sum_type(dtype) is torch.float32 and x.is_floating_point():
            kind = x.device.type
            dtype = torch.get_autocast_dtype(kind) if kind != "meta" and torch.is_autocast_enabled(kind) else dtype
        return x if x.dtype is dtype else x.to(dtype)

    def can_multiply(self, code: int, x: Array) -> bool:
        """Whether C takes x as it is, with a matrix of the type `code`."""
        return _PRODUCT_TYPES[code, x.dtype, False] is x.dtype or (x.dtype in _NARROW and code in _SUMMED_AS_FLOATS)

    def contiguous(self, x: Array) -> Array:
        return x if self.is_plain(x) else x.new_empty(x.shape).copy_(x)

    def are_plain(self, major: Array, minor: Array, values: Array) -> bool:
        return (
            values.dtype in _VALUES
            and major.dtype is minor.dtype in _INDICES
            and not is_watched(values)
            and major.is_contiguous()
            and minor.is_contiguous()
            and self.is_plain(values)
        )

    def plain(self, x: Array, dtype: DType) -> Array:
        if _is_transformed() or any(_C._get_dispatch_mode(mode) is not None for mode in _TRACING_MODES):
            raise RuntimeError("PyTorch can trace or transform only Weft's products: make this call outside")
        if not (_has_memory(x) or x._is_zerotensor()):
            raise ValueError(f"this {type(x).__name__} on {x.device} has no memory of its own for Weft to read")
        return self.converted(x, dtype)


TORCH = Torch()
