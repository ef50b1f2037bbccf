"""PyTorch's allocator, as core/allocator.c takes it."""

import ctypes
from functools import cache
from typing import Any

NAMES = (
    "aoti_torch_dtype_uint8",
    "aoti_torch_device_type_cuda",
    "aoti_torch_create_cuda_stream_guard",
    "aoti_torch_delete_cuda_stream_guard",
    "aoti_torch_empty_strided",
    "aoti_torch_get_data_ptr",
    "aoti_torch_delete_tensor_object",
)


def table_of(functions: list[Any]) -> "ctypes.Array[ctypes.c_void_p]":
    return (ctypes.c_void_p * len(NAMES))(*(ctypes.cast(function, ctypes.c_void_p) for function in functions))


@cache
def table_in(torch: Any) -> "ctypes.Array[ctypes.c_void_p] | None":
    """None if this PyTorch has no GPU, or is too old."""
    library = ctypes.CDLL(torch._C.__file__)  # whose dependencies are searched too
    if not torch.cuda.is_available() or not all(hasattr(library, name) for name in NAMES):
        return None
    torch.cuda.init()
    return table_of([getattr(library, name) for name in NAMES])
