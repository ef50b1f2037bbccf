"""float16 and bfloat16: summed as floats, and rounded once."""

import copy
import pickle

import numpy as np
import pytest
import weft
from samples import assert_same, definite, numbers, rectangle, with_data
from scipy import sparse

# In 16 bits, 2048 + 1 is 2048.
LONG_ROW = sparse.csr_array(np.array([[2048.0] + [1] * 16], "float32"))


@pytest.mark.parametrize("shape", [(23,), (23, 5), (2, 23, 3)])
def test_a_product_has_the_narrow_type_if_both_do(place, shape):
    given, x = rectangle("float32"), numbers(shape, "float16")
    narrow, expected = place.matrix(given, dtype="float16"), given.toarray() @ x
    assert narrow.dtype == narrow.T.dtype == "float16" and "of float16" in repr(narrow)
    assert_same(place.host(narrow @ place.array(x)), expected.astype("float16"))
    assert_same(place.host(narrow @ place.array(x.astype("float64"))), expected.astype("float64"))
    assert_same(place.host(place.matrix(given) @ place.array(x)), expected)


def test_sums_are_floats(place):
    ones = place.array(np.ones(17, "float16"))
    assert place.host(place.matrix(LONG_ROW, dtype="float16") @ ones) == 2064
    for out in place.array(np.ones(1, "float16")), place.array(np.ones((1, 2), "float16"))[:, 0]:
        place.matrix(LONG_ROW).dot(ones, out=out, alpha=1 + 2**-12, beta=0.75)
        assert place.host(out) == 2066  # and not 2064, if either term were rounded
    weighted = place.matrix(LONG_ROW).with_values(place.array(LONG_ROW.data.astype("float16")))
    assert_same(place.host(weighted @ ones), np.array([2064], "float16"))
    row, one = place.array(LONG_ROW.toarray().astype("float16")), place.matrix(sparse.eye_array(1, format="csr"))
    assert_same(place.host(weft.sddmm(one, row, ones[None])), np.array([2064], "float16"))


@pytest.mark.parametrize(("dtype", "step"), [("float16", 2**-10), ("bfloat16", 2**-7)])
def test_values_are_rounded_to_nearest_even(place, dtype, step):
    given = sparse.csr_array(np.array([[1 + step / 2, 1 + 1.5 * step, -1 - 0.6 * step, np.inf, np.nan]], "float32"))
    rounded = np.array([[1, 1 + 2 * step, -1 - step, np.inf, np.nan]], "float32")
    a = place.matrix(given, dtype=dtype)
    for same in a, copy.deepcopy(a), pickle.loads(pickle.dumps(a)), weft.Matrix(a), place.matrix(given).astype(dtype):
        assert f"of {dtype}" in repr(same)
        assert_same(same.toarray(), rounded)
    a.update(place.array(-given.data))
    assert_same(a.toarray(), -rounded)
    assert a.to(dtype) is a and a.to("float32").dtype == "float32"


def test_all_else_is_in_floats(place):
    given = with_data(definite("float32"), definite("float32").data.round())
    a, b = place.matrix(given, dtype="float16"), numbers(60, "float32")
    assert (a + a).dtype == weft.Triangular(a).dtype == "float32"
    assert_same(place.host(a.diagonal()), given.diagonal())
    assert place.host(weft.solve(a, place.array(given @ b))) == pytest.approx(b, abs=1e-2)


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_tensors(torch_place, name):
    torch = torch_place.torch
    dtype, dense = getattr(torch, name), torch_place.array(rectangle().toarray())
    a, x = weft.Matrix(dense.to(dtype).to_sparse_csr()), torch_place.array(numbers((23, 3))).to(dtype).requires_grad_()
    assert a.dtype == (dtype if name == "bfloat16" else name) and a.to_torch().dtype is dtype
    for product in lambda v: a @ v, lambda v: torch.vmap(a.dot, 1, 1)(v):
        y = product(x)
        assert y.dtype is dtype and torch.equal(y, (dense @ x.double()).to(dtype))
        assert torch.equal(torch.autograd.grad(y, x, y)[0], (dense.T @ y.double()).to(dtype))
    other = torch.float16 if name == "bfloat16" else torch.bfloat16
    assert (a @ x.to(other)).dtype is torch.float32


@pytest.mark.parametrize("is_compiled", [False, True])
def test_autocast(torch_place, is_compiled):
    torch, given = torch_place.torch, rectangle("float32")
    a, dense = torch_place.matrix(given), torch_place.array(given.toarray()).requires_grad_()
    x, values = (torch_place.array(array).requires_grad_() for array in (numbers((23, 3), "float32"), given.data))

    def products():
        with torch.autocast(x.device.type, torch.bfloat16):
            return a @ x, a.with_values(values) @ x, weft.sddmm(a, x[:1].expand(37, 3), x), a @ x.double()

    results = (torch.compile(products, fullgraph=True, backend="aot_eager") if is_compiled else products)()
    assert [result.dtype for result in results] == [torch.bfloat16] * 3 + [torch.float64]
    expected = (dense @ x).bfloat16()
    assert torch.equal(results[0], expected) and torch.equal(results[1], expected)
    of_x, of_dense = torch.autograd.grad(expected.sum(), (x, dense))
    (results[0] + results[1]).sum().backward()
    assert torch.equal(x.grad, 2 * of_x) and torch.equal(values.grad, of_dense[dense != 0])
    assert (a @ x).dtype is torch.float32
