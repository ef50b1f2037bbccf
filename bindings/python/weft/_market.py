import bz2
import gzip
import io
import lzma
import os
from collections.abc import Callable
from contextlib import nullcontext
from typing import IO, Any

from . import _core
from ._matrix import Matrix
from ._sparse import Encoded, device_name
from ._types import VALUE_TYPES, value_type

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_CODES = {dtype: code for code, dtype in VALUE_TYPES.items()}


def mmread(
    source: str | os.PathLike[str] | IO[bytes], device: object = "auto", *, dtype: Any = None, updatable: bool = False
) -> Matrix:
    """Reads a Matrix Market file, from a path (which may end in .gz, .bz2 or .xz) or a binary file object.

    The other arguments are those of Matrix. The default dtype is float64, or complex128 for a complex file.
    """
    code = 0 if dtype is None else _CODES[value_type(dtype)]
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        opened = _OPENERS.get(os.path.splitext(name)[1], open)(name, "rb")
    elif hasattr(source, "read") and not isinstance(source, io.TextIOBase):
        name, opened = str(getattr(source, "name", "<stream>")), nullcontext(source)
    else:
        raise TypeError(f"expected a path or a file opened in binary mode, not {type(source).__name__}")
    with opened as file:
        return Matrix._view(Encoded(_core.read(device_name(device), updatable, file, os.fsencode(name), code)))
