"""A matrix encoded again, on the same device or another."""

from typing import Any

from ._encoded import Encoded, Options, encode
from ._parts import device_for
from ._types import narrow_name, value_type


def duplicate(encoded: Encoded, device: str | None = None, dtype: Any = None) -> Encoded:
    device = device or encoded.device
    parts = encoded.export(encoded.library).moved(device)
    made = encode(parts, device, dtype, Options(encoded.updatable, transient=encoded.transient))
    made.call_narrow(encoded.narrow if dtype is None else None)
    made.order_is_lost, made.is_result = not encoded.has_plain_order, encoded.is_result
    return made


def moved(encoded: Encoded, device: object, dtype: Any) -> Encoded:
    """Itself, if it is on that device and of that type. None stands for its own."""
    place = device_for(device, encoded.device)
    if dtype is not None and (narrow_name(dtype) or value_type(dtype).name) == (encoded.narrow or encoded.dtype.name):
        dtype = None
    return encoded if place == encoded.device and dtype is None else duplicate(encoded, place, dtype)
