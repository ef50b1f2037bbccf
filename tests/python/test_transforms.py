"""Under PyTorch's traces and transforms, a matrix does what a dense one does."""

import copy
import gc
import io
import weakref

import pytest
import weft
from samples import definite, numbers, rectangle

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.* is deprecated", "ignore:.*get_attr Node", "ignore:Dynamo")

from torch import func  # noqa: E402
from torch.autograd import functional  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402
from torch.utils.flop_counter import FlopCounterMode  # noqa: E402


def traced(trace):
    return lambda f: lambda x: trace(f, torch.ones_like(x))(x)


def fx(**options):
    return traced(lambda f, x: make_fx(f, **options)(x))


def times(a):
    return lambda x: a @ x


def loss(f):
    return lambda x: f(x).abs().sum() + (f(x) ** 2).sum()


def backward(f):
    def gradient(x):
        x = x.clone().requires_grad_()
        return torch.autograd.grad(loss(f)(x), x)[0]

    return gradient


def within(context):
    def transform(f):
        def run(x):
            with context():
                return f(x)

        return run

    return transform


def stacked(x, axis):
    return torch.stack([x, 2 * x, -x], axis)


def saved_and_loaded(f, x):
    file = io.BytesIO()
    trace = torch.jit.trace(f, x)
    torch.jit.save(trace, file)
    return torch.jit.load(io.BytesIO(file.getvalue()))


TRANSFORMS = {
    "make_fx": fx(),
    "make_fx_fake": fx(tracing_mode="fake", _allow_non_fake_inputs=True),
    "make_fx_symbolic": fx(tracing_mode="symbolic", _allow_non_fake_inputs=True),
    "make_fx_pre_dispatch": fx(pre_dispatch=True),
    "make_fx_of_backward": lambda f: fx()(backward(f)),
    "make_fx_of_grad": lambda f: fx()(func.functionalize(func.grad(loss(f)))),
    "jit_trace": traced(torch.jit.trace),
    "jit_trace_saved": traced(saved_and_loaded),
    "backward_of_jit_trace": lambda f: lambda x: backward(torch.jit.trace(f, x))(x),
    "hessian_of_make_fx": lambda f: lambda x: func.hessian(loss(make_fx(f)(x)))(x),
    "functionalize": func.functionalize,
    "grad_of_functionalize": lambda f: func.grad(loss(func.functionalize(f))),
    "vmap_first": lambda f: lambda x: torch.vmap(f)(stacked(x, 0)),
    "vmap_last": lambda f: lambda x: torch.vmap(f, -1)(stacked(x, -1)),
    "vmap_twice": lambda f: lambda x: torch.vmap(torch.vmap(f), 2)(stacked(stacked(x, 0), 2)),
    "vmap_of_a_constant": lambda f: lambda x: torch.vmap(lambda scale: scale * f(x))(x.flatten()),
    "vmap_of_grad": lambda f: lambda x: torch.vmap(func.grad(loss(f)))(stacked(x, 0)),
    "backward_of_vmap": lambda f: backward(lambda x: torch.vmap(f)(stacked(x, 0))),
    "jacrev": func.jacrev,
    "jacfwd": func.jacfwd,
    "jacrev_twice": lambda f: func.jacrev(func.jacrev(loss(f))),
    "jacfwd_twice": lambda f: func.jacfwd(func.jacfwd(loss(f))),
    "jacfwd_twice_of_a_square": lambda f: func.jacfwd(func.jacfwd(lambda x: f(x * x))),
    "backward_of_grad": lambda f: backward(func.grad(loss(f))),
    "linearize": lambda f: lambda x: func.linearize(f, x)[1](2 * x),
    "hessian": lambda f: func.hessian(loss(f)),
    "autograd_hessian": lambda f: lambda x: functional.hessian(lambda v: f(v).abs().sum() + (v * v).sum(), x),
    "vectorized_hessian": lambda f: lambda x: functional.hessian(loss(f), x, vectorize=True),
    "forward_jacobian": lambda f: lambda x: functional.jacobian(f, x, vectorize=True, strategy="forward-mode"),
    "no_grad_inside_grad": lambda f: func.grad(lambda x: (within(torch.no_grad)(f)(x) * f(x)).sum()),
    "checkpoint": lambda f: backward(lambda x: checkpoint(f, x, use_reentrant=False)),
    "inference_mode": within(torch.inference_mode),
    "dispatch_mode": within(lambda: FlopCounterMode(display=False)),
    "compile": lambda f: backward(torch.compile(f, backend="aot_eager")),
    "zero_tensor": lambda f: lambda x: f(torch._efficientzerotensor(x.shape, dtype=x.dtype, device=x.device)) + 1,
}


@pytest.fixture
def pair(torch_place):
    given = rectangle(shape=(5, 4))
    return torch_place.matrix(given), torch_place.array(given.toarray())


@pytest.mark.parametrize("shape", [(4,), (4, 3), (2, 4, 3)])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_as_a_dense_matrix_does(torch_place, pair, name, shape):
    x = torch_place.array(numbers(shape))
    ours, theirs = (TRANSFORMS[name](times(a))(x) for a in pair)
    assert torch.equal(ours, theirs)


@pytest.mark.parametrize("name", ["make_fx", "make_fx_pre_dispatch", "jit_trace", "functionalize", "vmap_first"])
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")  # that out's shape was checked
def test_views_promotion_and_out(torch_place, name):
    given, x = rectangle("complex128", (5, 4)), torch_place.array(numbers((3, 5), "float32"))
    a, dense = torch_place.matrix(given), torch_place.array(given.toarray())

    def products(v):
        out = v.new_zeros((5, 3), dtype=dense.dtype)
        a.dot(a.H @ v.T, out=out)
        return out.T @ a.conj()

    expected = TRANSFORMS[name](lambda v: (dense @ dense.H @ v.T.to(dense.dtype)).T @ dense.conj())(x)
    assert torch.equal(TRANSFORMS[name](products)(x), expected)


@pytest.mark.parametrize("layout", ["vector", "rows", "columns", "strided", "batch"])
def test_pytorchs_own_checks_of_an_operator(torch_place, pair, layout):
    x = torch_place.array(numbers((4, 4, 4)))
    x = {"vector": x[0, 0], "rows": x[0], "columns": x[0].T, "strided": x[:, :, 0], "batch": x.mT}[layout]
    graph = make_fx(lambda v: pair[0] @ v)(x)
    arguments = graph._tensor_constant0, x.detach().requires_grad_(), 5, 4, False, False
    assert set(torch.library.opcheck(torch.ops.weft.multiply, arguments).values()) == {"SUCCESS"}


def test_shapes_need_no_memory(pair):
    y = pair[0] @ torch.empty(7, 4, 2, device="meta")
    assert (y.shape, y.dtype, y.is_meta) == ((7, 5, 2), torch.float64, True)
    with pytest.raises(ValueError, match=r"shape \(5, 4\) by"):
        pair[0] @ torch.empty(5, device="meta")
    with pytest.raises(ValueError, match="no memory"):
        pair[0].update(torch.empty(pair[0].nnz, device="meta"))


def test_a_result_may_be_changed_in_place(torch_place, pair):
    x = torch_place.array(numbers((3, 4))).T
    ours, theirs = (backward(lambda v, a=a: (a @ v).relu_())(x) for a in pair)
    assert torch.equal(ours, theirs)


@pytest.mark.parametrize("trace", [lambda f, x: make_fx(f)(x), torch.jit.trace], ids=["make_fx", "jit_trace"])
def test_a_trace_keeps_its_matrix_and_follows_updates(torch_place, trace):
    given, x = definite(), torch_place.array(numbers(60))
    held = [torch_place.matrix(given)]
    graph, encoded = trace(lambda v: held[0] @ v, x), weakref.ref(held[0]._encoded)
    doubled = 2 * graph(x)
    held.pop().update(2 * given)
    gc.collect()
    assert torch.equal(graph(x), doubled)
    with pytest.raises((ValueError, RuntimeError), match=r"shape \(60, 60\) by"):
        graph(x[1:])
    assert encoded() is not None


def test_a_matrix_goes_with_its_last_user(torch_place):
    a, x = torch_place.matrix(definite()), torch_place.array(numbers(60)).requires_grad_()
    y, encoded = a @ x, weakref.ref(a._encoded)
    del a
    y.sum().backward()
    del y
    assert encoded() is None


def test_a_copied_trace_never_uses_a_matrix_that_is_gone(torch_place):
    x = torch_place.array(numbers(60))
    held = [torch_place.matrix(definite())]
    graph = make_fx(lambda v: held[0] @ v)(x)
    graph._tensor_constant0 = copy.deepcopy(graph._tensor_constant0)
    assert torch.equal(graph(x), held.pop() @ x)
    gc.collect()
    with pytest.raises(RuntimeError, match="is gone"):
        graph(x)


def test_vmap_checks_each_vector(torch_place, pair):
    with pytest.raises(ValueError, match=r"shape \(\)"):
        torch.vmap(lambda number: pair[0] @ number)(torch_place.array(numbers(4)))


@pytest.mark.parametrize("name", ["make_fx", "make_fx_fake", "make_fx_pre_dispatch", "jit_trace", "functionalize"])
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
def test_what_cannot_be_traced_is_refused(torch_place, name):
    a = torch_place.matrix(definite())
    x, values = torch_place.array(numbers(60)), torch_place.array(numbers(a.nnz))
    for call, argument in [(lambda b: weft.solve(a, b), x), (lambda v: a.update(v) or v, values)]:
        with pytest.raises(RuntimeError, match="only Weft's products"):
            TRANSFORMS[name](call)(argument)


@pytest.mark.parametrize("name", ["dispatch_mode", "inference_mode", "zero_tensor"])
def test_a_solve_runs_where_nothing_is_traced(torch_place, name):
    a, b = torch_place.matrix(definite()), torch_place.array(numbers(60))
    expected = TRANSFORMS[name](lambda v: torch.linalg.solve(torch_place.array(definite().toarray()), v + 0))(b)
    assert torch.allclose(TRANSFORMS[name](lambda v: weft.solve(a, v))(b), expected, atol=1e-6)
