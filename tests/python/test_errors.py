import numpy as np
import pytest
import weft
from samples import assert_same, numbers, rectangle
from scipy import sparse


def test_bad_operands_leave_the_matrix_working(place):
    given = rectangle()
    a, x = place.matrix(given), place.array(numbers(23))
    for shape in [(22,), (37, 2), (), (23, 2, 2)]:
        with pytest.raises(ValueError, match=r"shape \(37, 23\) by"):
            a @ place.array(np.ones(shape))
    with pytest.raises(ValueError, match="out has shape"):
        a.dot(x, out=x)
    with pytest.raises(TypeError, match="from float64 to int64"):
        a.dot(x, out=place.array(numbers(37, "int64")))
    with pytest.raises(TypeError, match="same kind of array"):
        a.dot(x, out=[0] * 37)
    with pytest.raises(ValueError, match="values has shape"):
        a.update(x)
    with pytest.raises(TypeError, match="from complex128 to float64"):
        a.update(place.array(numbers(a.nnz, "complex128")))
    with pytest.raises(TypeError, match="dense"):
        a.matmat(place.sparse(rectangle(shape=(23, 2))))
    assert_same(place.host(a @ x), given @ numbers(23))


def test_what_numpy_cannot_take_or_give():
    a = weft.Matrix(rectangle())
    with pytest.raises(ValueError, match="read-only"):
        a.dot(np.ones(23), out=np.frombuffer(bytes(8 * 37)))
    with pytest.raises(TypeError, match="Weft computes in"):
        a @ np.ones(23, np.longdouble)
    with pytest.raises(TypeError, match="numbers"):
        a @ (["1"] * 23)


def test_bad_matrices():
    with pytest.raises(TypeError, match="not ndarray"):
        weft.Matrix(np.eye(2))
    with pytest.raises(ValueError, match=r"shape \(2,\)"):
        weft.Matrix(sparse.coo_array(np.ones(2)))
    with pytest.raises(TypeError, match="from complex128 to float64"):
        weft.Matrix(rectangle("complex128"), dtype=float)
    broken = rectangle()
    broken.indices[7] = 50
    with pytest.raises(ValueError, match=r"\[7\] is 50"):
        weft.Matrix(broken)
    broken.indptr = broken.indptr[:-1]
    with pytest.raises(ValueError, match="do not make a csr matrix"):
        weft.Matrix(broken)


def test_devices():
    assert weft.Matrix(rectangle(), "auto").device == weft.devices()[:2][-1]
    with pytest.raises(ValueError, match="abacus"):
        weft.Matrix(rectangle(), "abacus")
    with pytest.raises(RuntimeError, match="(?i)cuda"):
        weft.Matrix(rectangle(), "cuda:99")


def test_device_arrays_need_a_matrix_on_the_device(device_place):
    with pytest.raises(ValueError, match="(?i)cpu|host"):
        weft.Matrix(rectangle(), "cpu") @ device_place.array(numbers(23))
