import base64
import copy
import pickle

import numpy as np
import pytest
import weft
from samples import assert_holds, assert_same, numbers, rectangle, shuffled

COPIERS = [lambda a: pickle.loads(pickle.dumps(a)), copy.deepcopy]

# The adjoint of a matrix on cuda:1, in format 1. Users have such files, so this never changes.
STORED = """
gASVvQEAAAAAAACMBHdlZnSUjAZNYXRyaXiUk5QpgZR9lCiMBmZvcm1hdJRLAYwFc2hhcGWUSwJLA4aUjAp0cmFuc3Bvc2VklIiMCmNvbmp1Z2F0ZWSU
iIwHb2Zmc2V0c5SMFm51bXB5Ll9jb3JlLm11bHRpYXJyYXmUjAxfcmVjb25zdHJ1Y3SUk5SMBW51bXB5lIwHbmRhcnJheZSTlEsAhZRDAWKUh5RSlChL
AUsDhZRoDowFZHR5cGWUk5SMAmk0lImIh5RSlChLA4wBPJROTk5K/////0r/////SwB0lGKJQwwAAAAAAgAAAAMAAACUdJRijAdjb2x1bW5zlGgNaBBL
AIWUaBKHlFKUKEsBSwOFlGgaiUMMAAAAAAIAAAABAAAAlHSUYowGdmFsdWVzlGgNaBBLAIWUaBKHlFKUKEsBSwOFlGgXjAJjOJSJiIeUUpQoSwNoG05O
Tkr/////Sv////9LAHSUYolDGAAAgD8AAABAAABAQAAAAAAAAIBAAAAAAJR0lGKMBmRldmljZZSMBmN1ZGE6MZSMB2xpYnJhcnmUaA6MCXVwZGF0YWJs
ZZSJjAtwbGFpbl9vcmRlcpSIdWIu
"""


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_is_the_same_matrix_and_a_separate_one(place, copier):
    given, x = rectangle("complex64"), numbers(37, "complex64")
    a = place.matrix(given, updatable=True)
    b = copier(a.H)
    assert (b.shape, b.dtype, b.device) == ((23, 37), "complex64", place.device)
    assert_same(place.host(b @ place.array(x)), given.conj().T @ x)
    assert_same(place.host(b.diagonal()), given.diagonal().conj())
    b.H.update(place.array(2 * given.data))
    assert_holds(b.H, 2 * given)
    assert_holds(a, given)


@pytest.mark.parametrize("copier", [*COPIERS, lambda a: a.astype(float)])
@pytest.mark.parametrize("source", [rectangle().tocsc(), shuffled(rectangle(), "csr")])
def test_a_copy_never_misplaces_bare_values(copier, source):
    a = copier(copier(weft.Matrix(source)))
    with pytest.raises(ValueError, match="pass a sparse matrix"):
        a.update(source.data, original_order=True)
    a.update(2 * source)
    assert_holds(a, 2 * source)


def test_a_shallow_copy_is_a_view():
    a = weft.Matrix(rectangle())
    copy.copy(a).update(2 * rectangle())
    assert_holds(a, 2 * rectangle())


def test_a_pickle_of_the_first_format_opens_here():
    a = pickle.loads(base64.b64decode(STORED))
    assert a.device == weft.devices()[:3][-1]
    assert_same(a.toarray(), np.array([[1 - 2j, 0], [0, 4], [3, 0]], "complex64"))


def test_a_later_format_is_refused():
    state = weft.Matrix(rectangle()).__getstate__()
    with pytest.raises(ValueError, match="format 2, which needs a later release"):
        weft.Matrix.__new__(weft.Matrix).__setstate__(state | {"format": 2})
