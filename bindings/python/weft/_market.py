import bz2
import gzip
import io
import lzma
import os
from collections.abc import Callable
from functools import partial
from typing import IO, Any, Literal

from . import _core
from ._encoded import Encoded, open_on
from ._matrix import Matrix
from ._parts import device_name
from ._types import TYPE_CODES, code_of, value_type

# By their first two bytes, for a machine without libarchive.
_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}


class CutShortError(ValueError, EOFError):
    """A malformed file, and one that ends early, as Python's own readers call it."""


def _fill(file: Any, buffer: memoryview) -> int:
    with buffer:  # which is C's, and must not outlast the call
        if isinstance(file, io.BufferedIOBase):
            return file.readinto(buffer)
        data = file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def mmread(
    source: str | os.PathLike[str] | IO[bytes],
    device: object = "auto",
    *,
    dtype: Any = None,
    updatable: bool = False,
    format: Literal["auto", "edges", "triplets", "table"] = "auto",
) -> Matrix:
    """Reads any file that the tool reads, from a path or a binary file object, and goes by its content.

    Only text without a banner needs a format. The other arguments are those of Matrix. The default dtype is float64,
    or complex128 for a complex file.
    """
    options = 0 if dtype is None else TYPE_CODES[value_type(dtype)], code_of("format", format, _core.FORMATS)
    if not (isinstance(source, str | os.PathLike) or hasattr(source, "read")) or isinstance(source, io.TextIOBase):
        raise TypeError(f"expected a path or a file opened in binary mode, not {type(source).__name__}")
    handle, place = open_on(device_name(device))

    def read(file: object, name: Any) -> Matrix:
        try:
            _core.read(handle, updatable, partial(_fill, file), os.fsencode(name), *options)
        except ValueError as error:
            raise (CutShortError(*error.args) if "cut short" in str(error) else error) from None
        return Matrix._view(Encoded(handle, place, updatable=updatable))

    if not isinstance(source, str | os.PathLike):
        return read(source, str(getattr(source, "name", "<stream>")))
    with open(source, "rb") as file:
        opener = _OPENERS.get(file.peek(2)[:2])
        try:
            return read(file, source)
        except RuntimeError:
            if opener is None or not file.seekable():
                raise
        file.seek(0)
        with opener(file) as unpacked:
            return read(unpacked, source)
