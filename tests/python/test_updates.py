"""New values reach the right entries, or are refused."""

import weakref

import numpy as np
import pytest
import weft
from samples import assert_holds, assert_same, numbers, rectangle, shuffled
from scipy import sparse

FORMS = ["csr", "csc", "coo"]


def renewed(a, seed):
    return sparse.csr_array((numbers(a.nnz, a.dtype, seed), a.indices.copy(), a.indptr.copy()), a.shape)


def arrangements(a, seed):
    for form in FORMS:
        yield from [a.asformat(form), shuffled(a, form, seed), shuffled(a, form, seed, halves=True)]


@pytest.mark.parametrize("updatable", [False, True])
@pytest.mark.parametrize("first", range(9))
def test_a_matrix_is_matched_by_position(place, first, updatable):
    given = rectangle(shape=(9, 7))
    a = place.matrix(list(arrangements(given, 0))[first], updatable=updatable)
    for index in range(9):
        for seed in [index, index + 9]:  # the second finds the pattern known
            new = list(arrangements(renewed(given, seed), index % 2))[index]
            a.update(place.sparse(new))
            assert_holds(a, new)


@pytest.mark.parametrize("form", FORMS)
def test_a_view_takes_a_matrix_of_its_own_shape(place, form):
    given = rectangle("complex128")
    a = place.matrix(shuffled(given, "csr"))
    for seed, view in enumerate([a.T, a.H, a.conj()]):
        new = renewed(given, seed) if view.shape == given.shape else renewed(given, seed).T
        view.update(place.sparse(shuffled(new, form)))
        assert_holds(view, new)


def test_entries_that_are_left_out_become_zero(place):
    given = rectangle()
    a = place.matrix(given)
    for new in [sparse.triu(given, format="csr"), sparse.csr_array(given.shape), given]:
        a.update(place.sparse(new))
        assert_holds(a, new)


def test_a_matrix_from_anywhere_serves(place):
    given = rectangle()
    for a in [place.matrix(given), weft.Matrix(given, "cpu")]:
        for factor, make in enumerate([place.sparse, sparse.lil_array, weft.Matrix, lambda m: m.astype("int8")], 2):
            a.update(make(factor * given))
            assert_holds(a, factor * given)


def test_a_pattern_that_changes_in_place_is_matched_again():
    source = shuffled(rectangle(), "csr")
    a = weft.Matrix(source)
    for new in [source, shuffled(rectangle(), "csr", 1)]:
        a.update(new)
        new.sort_indices()
        a.update(new)
        assert_holds(a, rectangle())


def test_a_wrong_matrix_changes_nothing(place):
    given = sparse.csr_array(np.array([[1.0, 0, 2], [0, 3, 0]]))
    a = place.matrix(given)
    for position in [(0, 1), (1, 2)]:
        extra = sparse.coo_array(([1.0], np.transpose([position])), given.shape)
        with pytest.raises(ValueError, match=rf"no entry at \({position[0]}, {position[1]}\)"):
            a.update(place.sparse(given + extra))
        with pytest.raises(ValueError, match=rf"no entry at \({position[1]}, {position[0]}\)"):
            a.T.update(place.sparse(extra.T))
    with pytest.raises(ValueError, match=r"shape \(3, 2\), not \(2, 3\)"):
        a.update(place.sparse(given.T))
    with pytest.raises(TypeError, match="from complex128 to float64"):
        a.update(place.sparse(1j * given))
    with pytest.raises(ValueError, match="no entry at"):
        place.matrix(sparse.csr_array(given.shape)).update(place.sparse(given))
    assert_holds(a, given)


def test_broken_indices_are_refused():
    a, broken = weft.Matrix(rectangle()), rectangle()
    broken.indices[7] += 23  # the next row's entry, to a careless reader
    with pytest.raises(ValueError, match="entry 7 .* out of range"):
        a.update(broken)
    broken.indptr[3] = 0
    with pytest.raises(ValueError, match="offsets do not rise"):
        a.update(broken)


@pytest.mark.parametrize("form", FORMS)
def test_bare_values_for_unsorted_entries_need_vouching_for(place, form):
    given = shuffled(rectangle(), form)
    a = place.matrix(given)
    with pytest.raises(ValueError, match="unsorted.*original_order=True"):
        a.update(place.array(2 * given.data))
    assert_holds(a, given)
    a.update(place.array(2 * given.data), original_order=True)
    assert_holds(a, 2 * given)


@pytest.mark.parametrize("transient", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_the_order_outlasts_a_backward_pass(place, form, transient):
    given, x = shuffled(rectangle(), form, halves=True), numbers((23, 3))
    a = place.matrix(given, transient=transient)
    a.T @ (a @ place.array(x))
    assert_same(place.host(a.with_values(place.array(3 * given.data)) @ place.array(x)), 3 * rectangle() @ x)
    assert_same(place.host(a @ place.array(x[:, 0])), rectangle() @ x[:, 0])
    a.update(place.array(2 * given.data), original_order=True)
    assert_holds(a, 2 * rectangle())


@pytest.mark.parametrize("form", FORMS)
def test_one_pair_out_of_order_is_noticed(place, form):
    full = sparse.csr_array(np.array([[0.0, 0, 0], [1, 2, 0], [3, 4, 0], [0, 0, 0]]))
    place.matrix(full.asformat(form)).update(place.array(full.data))
    for pair in [[0, 1], [2, 3]]:
        given = full.asformat(form).copy()
        minor = given.col if form == "coo" else given.indices
        minor[pair] = minor[pair[::-1]]
        with pytest.raises(ValueError, match="unsorted"):
            place.matrix(given).update(place.array(given.data))


def test_bare_values_for_an_assembly_with_duplicates(place):
    given = shuffled(rectangle(), "coo", halves=True)
    a = place.matrix(given)
    a.update(place.array(2 * given.data))
    assert_holds(a, 2 * rectangle())
    given.sum_duplicates()
    with pytest.raises(ValueError, match="values has shape"):
        a.update(place.array(given.data))


@pytest.mark.parametrize("halves", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_the_sources_own_data_is_right_before_and_after_it_is_sorted(scipy_place, form, halves):
    source = scipy_place.sparse(shuffled(rectangle(), form, halves=halves))
    a = weft.Matrix(source)
    for factor, view in [(2, a), (4, a.T), (8, a)]:
        source.data *= 2
        view.update(source.data)
        assert_holds(a, factor * rectangle())
        source.sum_duplicates()


def test_the_source_is_not_kept():
    source = shuffled(rectangle(), "csr")
    a, gone = weft.Matrix(source), [weakref.ref(part) for part in (source, source.indices, source.data)]
    a.update(source)
    del source
    assert [part() for part in gone] == [None] * 3


@pytest.mark.parametrize("updatable", [False, True])
def test_duplicates_can_be_summed(place, updatable):
    rows, columns = np.array([1, 0, 1, 1, 0]), np.array([1, 0, 0, 1, 0])
    a = place.matrix(sparse.coo_array((np.ones(5), (rows, columns))), sum_duplicates=True, updatable=updatable)
    assert a.nnz == 3
    a.update(place.array(np.array([1.0, 2, 4, 8, 16])))
    assert (a.tocsr().toarray() == [[18, 0], [4, 9]]).all()
    a.update(place.sparse(sparse.csr_array(np.array([[1.0, 0], [0, 2]]))))
    assert (a.tocsr().toarray() == [[1, 0], [0, 2]]).all()


@pytest.mark.parametrize("check", [True, False])
def test_a_transient_matrix_keeps_its_arrays_and_takes_an_update(place, check):
    given, x = sparse.csr_array(np.array([[1.0, 2], [0, 4]])), place.array(np.array([1.0, 10]))
    a = place.matrix(given.copy(), transient=True, check=check)
    assert (place.host(a @ x) == [21, 40]).all() and (place.host(a.T @ x) == [1, 42]).all()
    a.update(place.sparse(2 * given))
    assert (place.host(a @ x) == [42, 80]).all()
