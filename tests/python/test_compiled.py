"""torch.compile without a break in the graph, and torch.export."""

import gc
import io

import pytest
import weft
from samples import definite, numbers, rectangle
from test_processes import run

torch = pytest.importorskip("torch")
needs_export = pytest.mark.skipif(torch.__version__ < (2, 7), reason="this PyTorch does not say when it exports")


@pytest.fixture(autouse=True)
def forget_compilations():
    yield
    torch.compiler.reset()


def whole(f, **options):
    return torch.compile(f, fullgraph=True, backend="aot_eager", **options)


def with_gradient(f, a, x):
    x = x.clone().requires_grad_()
    y = f(a, x)
    return y, torch.autograd.grad((y * y).real.sum(), x)[0]


def every_product(a, x):
    y = a @ x + torch.matmul(a, torch.stack([x, -2 * x])).sum(0) + torch.mm(a, x) + (a @ x[:, 0])[:, None]
    return (y.T @ a).T + a.H @ y + torch.nn.functional.linear(y.T, a.T).T


def test_a_trace_does_not_look_at_the_imported_modules(torch_place):
    """They change while it is made."""
    a, x, guards = torch_place.matrix(rectangle(shape=(5, 4))), torch_place.array(numbers((4, 3))), []
    torch._dynamo.optimize("eager", nopython=True, guard_export_fn=guards.extend)(every_product)(a, x)
    assert guards and not [guard.name for guard in guards if ".modules" in guard.name]


def test_one_graph(torch_place):
    given, x = rectangle("complex128", (5, 4)), torch_place.array(numbers((4, 3), "complex128"))
    ours = with_gradient(whole(every_product), torch_place.matrix(given), x)
    theirs = with_gradient(every_product, torch_place.array(given.toarray()), x)
    assert all(map(torch.equal, ours, theirs))


def test_a_new_matrix_needs_no_new_compilation(torch_place):
    mean = whole(lambda a, x: torch.sparse.mm(a, x, "mean") + a.dot(x, alpha=2), dynamic=True)
    for size in range(7, 11):
        given, x = rectangle(shape=(size, 2 * size)), numbers((2 * size, 3))
        with torch._dynamo.config.patch(error_on_recompile=True):
            y = mean(torch_place.matrix(given, transient=True), torch_place.array(x).requires_grad_())
        y.sum().backward()  # the matrix has no other user
        counts = (given != 0).sum(1).clip(1)[:, None]
        assert torch_place.host(y) == pytest.approx(given @ x / counts + 2 * given @ x)


def test_updates_are_followed_and_noticed(torch_place):
    given, x = definite(), torch_place.array(numbers(60)).requires_grad_()
    a = torch_place.matrix(given)
    product = whole(lambda v: a @ v)
    before = product(x)
    a.update(2 * given)
    assert torch.equal(product(x), 2 * before)
    with pytest.raises(RuntimeError, match="was updated"):
        before.sum().backward()


def test_other_calls_run_between_graphs(torch_place):
    given, x = definite(), torch_place.array(numbers((60, 2)))

    def step(source, x):
        a = weft.Matrix(source)
        return weft.solve(a, (-a + 2 * a) @ (x + 1), rtol=1e-12) - 1

    with torch.device(x.device):
        torch.testing.assert_close(torch.compile(step, backend="eager")(torch_place.sparse(given), x), x)


class Network(torch.nn.Module):
    def __init__(self, a):
        super().__init__()
        self.a = a

    def forward(self, x):
        return self.a.T @ torch.sparse.mm(self.a, x).relu()


@needs_export
@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_holds_its_matrix(torch_place, strict):
    given, x = rectangle(), torch_place.array(numbers((23, 3)))
    network, file = Network(torch_place.matrix(given)), io.BytesIO()
    widths = ({1: torch.export.Dim.DYNAMIC},)
    program = torch.export.export(network, (x,), dynamic_shapes=widths, strict=strict)
    assert len(program.constants) == 1
    torch.export.save(program, file)
    del network
    gc.collect()
    x, expected = torch_place.array(numbers((23, 5))), Network(torch_place.array(given.toarray()))
    for copy in program, torch.export.load(io.BytesIO(file.getvalue())):
        ours, theirs = (with_gradient(lambda f, v: f(v), f, x) for f in (copy.module(), expected))
        assert all(map(torch.equal, ours, theirs))


def test_the_first_product_may_be_a_compiled_one():
    """With a matrix that is older than PyTorch's import."""
    run("""
a = identity(3)
import torch
assert torch.compile(lambda x: a @ x, fullgraph=True, backend="eager")(torch.ones(3)).tolist() == [1, 1, 1]
""")
