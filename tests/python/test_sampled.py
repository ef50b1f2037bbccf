"""SDDMM, and products with a pattern and other values."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import weft
from samples import DTYPES, assert_holds, assert_same, definite, numbers, rectangle, shuffled, with_data
from scipy import sparse

SOURCES = {
    "csr": rectangle(),
    "csc": rectangle().tocsc(),
    "coo": rectangle().tocoo(),
    "unsorted_csr": shuffled(rectangle(), "csr"),
    "unsorted_csc": shuffled(rectangle(), "csc"),
    "duplicates": shuffled(rectangle(), "coo", halves=True),
    "empty": sparse.csr_array((37, 23)),
}


def entries(given, dense):
    places = given.tocoo()
    return dense[places.row, places.col]


@pytest.mark.parametrize("options", [None, {}, {"transient": True}, {"sum_duplicates": True}], ids=str)
@pytest.mark.parametrize("name", SOURCES)
def test_the_order_is_that_of_the_source(place, name, options):
    given, x, y = SOURCES[name], numbers((37, 5)), numbers((23, 5), seed=2)
    a = place.sparse(given) if options is None else place.matrix(given, **options)
    values = weft.sddmm(a, place.array(x), place.array(np.asfortranarray(y)))
    assert_same(place.host(values), entries(given, x @ y.T))
    if options is not None:
        assert_same(place.host(weft.sddmm(a.T, place.array(y), place.array(x))), place.host(values))
        weighted, expected = a.with_values(values), with_data(given, place.host(values))
        assert_same(place.host(weighted @ place.array(y)), expected @ y)
        assert_same(place.host(place.array(x.T) @ weighted), x.T @ expected)
        assert_holds(a, given)


@pytest.mark.parametrize("second", ["int32", *DTYPES])
@pytest.mark.parametrize("first", ["float32", "complex128"])
def test_types_are_promoted(place, first, second):
    given, x, y = rectangle(), numbers((37, 3), first), numbers((23, 3), second)
    a, values = place.matrix(given), numbers(given.nnz, first)
    assert_same(place.host(weft.sddmm(a, place.array(x), place.array(y))), entries(given, x @ y.T))
    weighted = a.with_values(place.array(values))
    assert_same(place.host(weighted @ place.array(y[:, 0])), with_data(given, values) @ y[:, 0])
    assert_same(place.host(weighted.H @ place.array(x)), with_data(given, values).conj().T @ x)


def test_a_product_takes_the_present_values(place):
    given, x = rectangle(), numbers((2, 23, 3))
    values = place.array(given.data)
    weighted = place.matrix(given).with_values(values)
    for factor in 1, 2, 4:
        assert_same(place.host(weighted @ place.array(x)), factor * given.toarray() @ x)
        values *= 2


def test_threads_share_a_pattern():
    given, x = definite(size=3000), numbers((3000, 2))
    a = weft.Matrix(given)

    def is_right(seed):
        values = numbers(given.nnz, seed=seed)
        return np.array_equal(a.with_values(values) @ x, with_data(given, values) @ x)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, range(40)))


def test_bad_input(place):
    given, x, y = rectangle(), place.array(numbers((37, 3))), place.array(numbers((23, 3)))
    a = place.matrix(given)
    for pattern in a, place.sparse(given):
        for factors in (y, x), (x, y[:, :2]), (x[:, 0], y[:, 0]):
            with pytest.raises(ValueError, match=r"needs \(37, k\) and \(23, k\)"):
                weft.sddmm(pattern, *factors)
    with pytest.raises(ValueError, match="values has shape"):
        a.with_values(x[:, 0])
    with pytest.raises(ValueError, match="cannot multiply"):
        a.with_values(place.array(given.data)) @ x
    given.indices[3] = 23
    with pytest.raises(ValueError, match="out of range"):
        weft.sddmm(place.sparse(given), x, y)


def test_an_unknown_order_is_refused():
    copy = pickle.loads(pickle.dumps(weft.Matrix(SOURCES["duplicates"])))
    for a, reason in (copy, "not copied"), (weft.Matrix(sparse.tril(definite()), symmetry="symmetric"), "one triangle"):
        with pytest.raises(ValueError, match=reason):
            a.with_values(numbers(a.nnz))
        with pytest.raises(ValueError, match=reason):
            weft.sddmm(a, numbers((a.shape[0], 2)), numbers((a.shape[1], 2)))
