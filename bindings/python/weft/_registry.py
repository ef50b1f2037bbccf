"""What Weft's operators for PyTorch have in common: how they are defined, and how a matrix reaches them."""

import io
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _set_fwd_grad_enabled
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils.weak import WeakIdKeyDictionary

from ._encoded import Encoded, Options, encode
from ._entries import ones_on
from ._parts import Parts
from ._tokens import ANY_COUNT, BY_KEY
from ._torch import check_unchanged
from ._types import I64, Array
from ._view import View

if torch.__version__ < (2, 6):  # where a rule for vmap first works with gradients
    raise ImportError(f"Weft's operators for PyTorch need 2.6 or later, not {torch.__version__}")

_LIBRARY = torch.library.Library("weft", "DEF")
# A first call encodes, which a graph of torch.compile's could not capture.
_TAGS = [getattr(torch.Tag, tag) for tag in ("needs_fixed_stride_order", "cudagraph_unsafe") if hasattr(torch.Tag, tag)]


class OnePass(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc]
    """An operator's gradients, for one level of torch.func at a time, as a built-in operator has them.

    torch.library.register_autograd serves neither forward mode nor torch.func, and an autograd.Function around the
    operator would serve neither functionalize nor a trace. `forward` gets the modes before the operator's arguments.
    """


def run_below_autograd(operator: Any, modes: tuple[bool, bool], *arguments: Any) -> Any:
    """PyTorch has turned both kinds of gradient off, and the outer levels need them as they were."""
    with torch.set_grad_enabled(modes[0]), _set_fwd_grad_enabled(modes[1]), torch._C._AutoDispatchBelowAutograd():
        return operator(*arguments)


def outer_tangents() -> Any:
    """A context for a jvp, in which PyTorch would otherwise drop the tangents of the outer levels."""
    return _set_fwd_grad_enabled(True)


def define(
    schema: str,
    compute: Callable[..., Any],
    shape_rule: Callable[..., Any],
    vmap_rule: Callable[..., Any] | None = None,
    gradients: type[OnePass] | None = None,
) -> Any:
    name = _LIBRARY.define(schema, tags=_TAGS)
    operator = getattr(torch.ops.weft, name).default
    _LIBRARY.impl(name, compute, "CompositeExplicitAutograd")
    torch.library.register_fake(operator, shape_rule, lib=_LIBRARY)
    if vmap_rule:
        torch.library.register_vmap(operator, vmap_rule, lib=_LIBRARY)
    if gradients:

        def gradient_rule(*arguments: Any) -> Any:
            with enable_single_level_autograd_function():
                return gradients.apply((torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()), *arguments)

        _LIBRARY.impl(name, gradient_rule, "Autograd")
    return operator


# An exported program may be saved, so its token goes on with a format number, a length, and the arrays as a .npz.
_EXPORT_FORMAT, _HEAD = 1, 4
_EXPORTED: weakref.WeakValueDictionary[tuple[int, int, bool], Any] = weakref.WeakValueDictionary()
_HELD: Any = WeakIdKeyDictionary()  # by the storage of such a token, its matrix for each device


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _exported(key: int, is_pattern: bool) -> Array:
    encoded: Encoded = BY_KEY[key]
    token = _EXPORTED.get((key, encoded.updates, is_pattern))
    if token is None:
        with _disable_current_modes():  # or a copy from the GPU would be traced, and not made
            parts, file = ones_on(encoded) if is_pattern else encoded.export(), io.BytesIO()
        np.savez(file, **parts._asdict())
        head = np.array((key, ANY_COUNT, _EXPORT_FORMAT, file.tell()), I64)
        words = bytearray().join((head.data, file.getbuffer(), bytes(-file.tell() % I64.itemsize)))
        token = _EXPORTED[key, encoded.updates, is_pattern] = torch.frombuffer(words, dtype=torch.int64)
    return token


def _imported(token: Array, device: str) -> Encoded:
    held: dict[str, Encoded] = _HELD.setdefault(token.untyped_storage(), {})
    if device not in held:
        words = token.numpy(force=True)
        if words[2] != _EXPORT_FORMAT:
            raise ValueError(f"this program's matrix is in format {words[2]}, which needs a later release of Weft")
        with np.load(io.BytesIO(words[_HEAD:].tobytes()[: words[3]])) as file:
            arrays = file["major"], file["minor"], file["values"]
            parts = Parts(str(file["format"]), tuple(file["shape"].tolist()), *arrays)
        held[device] = encode(parts, device, None, Options(), parts)
    return held[device]


def token_of(matrix: View, is_pattern: bool = False) -> Array:
    """As a tensor. `is_pattern` says that the operator needs the order of the entries, and not their values."""
    if getattr(torch.compiler, "_is_exporting_flag", False):
        return _exported(matrix._encoded.key, is_pattern)
    if torch.compiler.is_dynamo_compiling():
        return torch.from_numpy(matrix._token)
    token = torch.frombuffer(matrix._token, dtype=torch.int64)
    # A mode of fake tensors takes a real one no other way.
    return torch.ops.aten.lift_fresh.default(token) if torch._C._len_torch_dispatch_stack() else token


def matrix_of(token: Array, device: torch.device) -> Encoded:
    """For a product on that device."""
    if token.shape[0] > _HEAD:
        return _imported(token, str(device))
    key, updates = token.tolist()
    encoded: Encoded | None = BY_KEY.get(key)
    if encoded is None:
        raise RuntimeError("this is a copy of a trace, and its weft.Matrix is gone or in another process: trace again")
    if updates != ANY_COUNT:
        check_unchanged(updates, encoded.updates)
    return encoded
