"""A matrix as plain data. Every later release must read each format that one has written."""

import sys
from typing import Any

from . import _core
from ._arrays import NUMPY, library_named
from ._encoded import Encoded, Options, encode
from ._parts import Parts
from ._view import View

FORMAT = 1


def state_of(a: View) -> dict[str, Any]:
    encoded = a._encoded
    csr = encoded.export()
    return {
        "format": FORMAT,
        "shape": csr.shape,  # of the arrays, before the two that follow
        "transposed": a._transposed,
        "conjugated": a._conjugated,
        "offsets": csr.major,
        "columns": csr.minor,
        "values": csr.values,
        "device": encoded.device,
        "library": encoded.library.name,
        "updatable": encoded.updatable,
        "narrow": encoded.narrow,
        "transient": encoded.transient,
        "plain_order": encoded.has_plain_order,
    }


def _nearest(device: str) -> str:
    """That GPU if it is here, or else any, or else the CPU."""
    if device == "cpu" or int(device.removeprefix("cuda:")) < _core.device_count() - 1:
        return device
    return "auto"


def restore(state: dict[str, Any]) -> tuple[Encoded, bool, bool]:
    if state["format"] != FORMAT:
        raise ValueError(f"this matrix was pickled in format {state['format']}, which needs a later release of Weft")
    csr = Parts("csr", state["shape"], state["offsets"], state["columns"], state["values"])
    encoded = encode(
        csr, _nearest(state["device"]), None, Options(state["updatable"], transient=state.get("transient", False))
    )
    encoded.call_narrow(state.get("narrow"))
    encoded.order_is_lost = not state["plain_order"]
    name = state["library"]
    encoded.library = library_named(name) if name in sys.modules and encoded.device == state["device"] else NUMPY
    return encoded, state["transposed"], state["conjugated"]
