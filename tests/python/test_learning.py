"""Gradients for a matrix's values, and through SDDMM."""

import io

import pytest
import weft
from samples import numbers, rectangle, shuffled
from test_compiled import needs_export, whole
from test_transforms import TRANSFORMS, backward, pytestmark, torch  # noqa: F401

GIVEN = shuffled(rectangle(shape=(5, 4)), "coo", halves=True)


class Dense:
    """What a matrix with GIVEN's pattern does."""

    def __init__(self, place):
        self.rows, self.columns = (place.array(ends).long() for ends in (GIVEN.row, GIVEN.col))
        self.left = place.array(GIVEN.row == [[row] for row in range(5)]).double()
        self.right = place.array(GIVEN.col == [[column] for column in range(4)]).double()

    def with_values(self, values):
        return (self.left * values) @ self.right.T

    def sddmm(self, x, y):
        return (x[self.rows] * y[self.columns]).sum(1)


def attention(a):
    """Uses its argument as values, as each factor, and as a block."""

    def of(x):
        scores = a.sddmm(x[:5], x[5:]) if isinstance(a, Dense) else weft.sddmm(a, x[:5], x[5:])
        return a.with_values(scores).T @ x[:5]

    return of


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("shape", [(4,), (4, 2), (2, 4, 2)])
def test_gradients_of_a_product(torch_place, dtype, shape):
    a = torch_place.matrix(GIVEN)
    inputs = [torch_place.array(numbers(size, dtype)).requires_grad_() for size in (GIVEN.nnz, shape)]

    def products(values, x):
        return a.with_values(values).H @ (a.with_values(values) @ x)

    assert torch.autograd.gradcheck(products, inputs, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(products, inputs, fast_mode=True)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("is_encoded", [False, True])
def test_gradients_of_sddmm(torch_place, dtype, is_encoded):
    a = torch_place.matrix(GIVEN.T).T if is_encoded else torch_place.sparse(GIVEN)
    inputs = [torch_place.array(numbers((rows, 3), dtype)).requires_grad_() for rows in GIVEN.shape]
    assert torch.autograd.gradcheck(lambda x, y: weft.sddmm(a, x, y), inputs, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(lambda x, y: weft.sddmm(a, x, y), inputs, fast_mode=True)


@pytest.mark.parametrize("name", [name for name in TRANSFORMS if name not in ("compile", "make_fx_symbolic")])
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")  # that shapes were checked
def test_as_dense_tensors_do(torch_place, name):
    x = torch_place.array(numbers((9, 2)))
    ours, theirs = (TRANSFORMS[name](attention(a))(x) for a in (torch_place.matrix(GIVEN), Dense(torch_place)))
    assert torch.equal(ours, theirs)


@needs_export
def test_compiled_and_exported(torch_place):
    x, file = torch_place.array(numbers((9, 2))), io.BytesIO()
    ours = attention(torch_place.matrix(GIVEN))
    module = type("Attention", (torch.nn.Module,), {"forward": lambda _, x: ours(x)})()
    torch.export.save(torch.export.export(module, (x,)), file)
    expected = backward(attention(Dense(torch_place)))(x)
    assert torch.equal(backward(whole(ours))(x), expected)
    assert torch.equal(backward(torch.export.load(io.BytesIO(file.getvalue())).module())(x), expected)


def test_changes_to_values_are_seen(torch_place):
    values, x = torch_place.array(GIVEN.data).requires_grad_(), torch_place.array(numbers(4)).requires_grad_()
    weighted = torch_place.matrix(GIVEN).with_values(values)
    first = weighted @ x
    values.data.mul_(2)  # which PyTorch does not count as a change
    assert torch.equal(weighted @ x, 2 * first)
    with torch.no_grad():
        values.mul_(2)
    with pytest.raises(RuntimeError, match="inplace"):
        first.sum().backward()


def test_each_gradient_has_its_inputs_type(torch_place):
    values = torch_place.array(GIVEN.data.astype("float32")).requires_grad_()
    x = torch_place.array(numbers((4, 2), "complex128"))
    (torch_place.matrix(GIVEN).with_values(values) @ x).real.sum().backward()
    assert torch.equal(values.grad, x.real.sum(1)[GIVEN.col].float())
