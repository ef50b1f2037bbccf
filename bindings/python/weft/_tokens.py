"""How a trace names a matrix.

A token is an array on the host that holds the matrix's key and a count of its updates, and that keeps the matrix alive.
"""

import array
import itertools
import os
import weakref
from typing import Any

import numpy as np

from ._dynamo import list_sparse_products
from ._types import I64, Array

ANY_COUNT = -1
BY_KEY: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def _start_keys() -> None:
    """Each process has its own, so that a trace from another names none of this one's matrices."""
    global _keys
    _keys = itertools.count(int.from_bytes(os.urandom(8), "little") >> 2)


_keys: "itertools.count[int]"
_start_keys()
os.register_at_fork(after_in_child=_start_keys)


def key_for(encoded: object) -> int:
    list_sparse_products()
    key = next(_keys)
    BY_KEY[key] = encoded
    return key


class _Storage(array.array):  # type: ignore[type-arg]
    __slots__ = ("encoded",)
    encoded: object


def token_for(encoded: Any, updates: int = ANY_COUNT) -> Array:
    storage = _Storage("q", (encoded.key, updates))
    storage.encoded = encoded
    return np.frombuffer(storage, I64)
