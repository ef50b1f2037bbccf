import pytest
import weft
from samples import assert_same, definite, numbers, rectangle

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("columns", [(), (2,)])
@pytest.mark.parametrize("matrix_type", ["float32", "complex128"])
@pytest.mark.parametrize("vector_type", ["float64", "complex128"])
def test_gradients(torch_place, matrix_type, vector_type, columns):
    a = torch_place.matrix(rectangle(matrix_type, (5, 4)))
    x = torch_place.array(numbers((4, *columns), vector_type)).requires_grad_()
    assert torch.autograd.gradcheck(lambda x: a @ x, x, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(lambda x: (x.t() @ a.T) ** 2, x, fast_mode=True)


def test_the_gradient_has_the_type_of_x(torch_place):
    given, x = rectangle(), torch.nn.Parameter(torch_place.array(numbers(23, "float32")))
    a = torch_place.matrix(given)
    (a @ x).sum().backward()
    assert_same(torch_place.host(x.grad), given.sum(0).astype("float32"))
    assert_same(torch_place.host(torch.func.grad(lambda x: (a @ x).sum())(x)), torch_place.host(x.grad))
    with torch.no_grad():
        assert not (a @ x).requires_grad


def test_nothing_is_silently_detached(torch_place):
    a = torch_place.matrix(definite())
    x, plain = torch_place.array(numbers(60)).requires_grad_(), torch_place.array(numbers(60))
    refused = [
        lambda: weft.Matrix(torch_place.sparse(definite()).requires_grad_()),
        lambda: a.update(torch_place.array(numbers(a.nnz)).requires_grad_()),
        lambda: a.dot(x, out=plain),
        lambda: a.dot(plain, out=x),
        lambda: weft.solve(a, x),
    ]
    for call in refused:
        with pytest.raises(ValueError, match="requires a gradient"):
            call()


def test_changes_before_the_backward_pass_are_noticed(torch_place):
    a = torch_place.matrix(definite())
    x, saved = torch_place.array(numbers(60)).requires_grad_(), torch_place.array(numbers(60))
    product, weighted = a @ x, x * saved
    a.update(numbers(a.nnz))
    a.dot(x.detach(), out=saved)
    with pytest.raises(RuntimeError, match="was updated"):
        product.sum().backward()
    with pytest.raises(RuntimeError, match="inplace"):
        weighted.sum().backward()


def test_lazy_conjugates_and_narrow_types(torch_place):
    given, x = rectangle(), numbers(23, "complex128")
    a, there = torch_place.matrix(given), torch_place.array(x)
    assert_same(torch_place.host(a @ there.conj()), given @ x.conj())
    assert_same(torch_place.host(a @ there.conj().imag), given @ -x.imag)
    assert_same(torch_place.host(a @ there.real.bfloat16()), given @ x.real)
    out = torch_place.array(numbers(37, "complex128")).conj()
    assert_same(torch_place.host(a.dot(there, out=out)), given @ x)


def test_other_layouts(torch_place):
    dense, x = torch_place.array(rectangle(shape=(6, 4)).toarray()), torch_place.array(numbers(4))
    assert torch.equal(weft.Matrix(dense.to_sparse_bsr((2, 2)), dense.device) @ x, dense @ x)
    for wrong in [dense, dense.to_sparse(1)]:
        with pytest.raises(TypeError, match="sparse in both"):
            weft.Matrix(wrong)


@pytest.mark.parametrize("block", [(2, 3), (1, 6), (4, 1)])
@pytest.mark.parametrize("updatable", [False, True])
def test_blocks_keep_the_order_of_their_values(torch_place, block, updatable):
    dense, x = torch_place.array(rectangle(shape=(8, 6)).toarray()), torch_place.array(numbers((6, 2)))
    for blocks in dense.to_sparse_bsr(block), dense.T.to_sparse_bsc(block[::-1]).t():
        a, values = weft.Matrix(blocks, updatable=updatable), blocks.values().flatten()
        assert a.nnz == len(values) and torch.equal(a @ x, dense @ x)
        assert torch.equal(a.with_values(values) @ x, dense @ x)
        a.update(2 * values)
        assert torch.equal(a @ x, 2 * dense @ x)
        a.update(dense.to_sparse_csr())
        assert torch.equal(a @ x, dense @ x)


@pytest.mark.parametrize("view", ["plain", "T", "H", "conj"])
def test_a_blocks_gradient_is_the_adjoints_product(torch_place, view):
    given = rectangle("complex128")
    a = torch_place.matrix(given)
    a, given = {"plain": (a, given), "T": (a.T, given.T), "H": (a.H, given.conj().T), "conj": (a.conj(), given.conj())}[
        view
    ]
    x, weights = (numbers((size, 3), "complex128") for size in given.shape[::-1])
    there = torch_place.array(x).requires_grad_()
    y = a @ there
    y.backward(torch_place.array(weights))
    assert_same(torch_place.host(y), given @ x)
    assert_same(torch_place.host(there.grad), given.conj().T @ weights)
