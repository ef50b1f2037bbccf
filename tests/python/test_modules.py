"""A matrix among PyTorch's functions, modules and data loaders."""

import copy
import io
import operator

import pytest
import weft
from samples import assert_holds, numbers, rectangle, shuffled
from test_compiled import needs_export, whole

torch = pytest.importorskip("torch")

import weft.nn  # noqa: E402

FUNCTIONS = {
    "matmul": lambda a, x: torch.matmul(a, torch.stack([x, -x])),
    "matmul_from_the_left": lambda a, x: torch.matmul(x.T, a.T) + x.T.matmul(a.T) + x.T @ a.T,
    "matmul_by_name": lambda a, x: torch.linalg.matmul(input=a, other=x[:, 0]),
    "matmul_into": lambda a, x: x.sum() * torch.matmul(a, x.detach(), out=x.new_empty(0)),
    "mm": lambda a, x: torch.mm(a, x) + x.T.mm(a.T).T,
    "mv": lambda a, x: torch.mv(a, x[:, 1]),
    "addmm": lambda a, x: torch.addmm(x[0], a, x, beta=3, alpha=2),
    "sparse.mm": torch.sparse.mm,
    "linear": lambda a, x: torch.nn.functional.linear(x.T, a, x.sum().expand(37)),
}


def gradient_and_result(f, x):
    x = x.clone().requires_grad_()
    y = f(x)
    return torch.autograd.grad((y * y).sum(), x)[0], y


@pytest.mark.parametrize("kind", ["matrix", "weighted", "module"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(torch_place, name, kind):
    given, x = rectangle(), torch_place.array(numbers((23, 3)))
    a = torch_place.matrix(given)
    a = {"matrix": a, "weighted": a.with_values(torch_place.array(given.data)), "module": weft.nn.Matrix(a)}[kind]
    dense = torch_place.array(given.toarray())
    ours, theirs = (gradient_and_result(lambda v, a=a: FUNCTIONS[name](a, v), x) for a in (a, dense))
    assert all(map(torch.equal, ours, theirs))


@pytest.mark.parametrize("transient", [False, True])
@pytest.mark.parametrize("turn", [lambda a: a, lambda a: a.T])
def test_a_mean_is_over_a_rows_entries(torch_place, turn, transient):
    given = rectangle(shape=(9, 6))
    a, expected = turn(torch_place.matrix(given, transient=transient)), turn(given)
    x = numbers((a.shape[1], 3))
    with torch.inference_mode():
        torch.sparse.mm(a, torch_place.array(x), "mean")  # whose counts are kept
    _, y = gradient_and_result(lambda v: torch.sparse.mm(a, v, reduce="mean"), torch_place.array(x))
    assert torch.equal(torch.vmap(lambda v: torch.sparse.mm(a, v, "mean"))(torch_place.array(x[None]))[0], y)
    assert torch_place.host(y) == pytest.approx(expected @ x / (expected != 0).sum(1).clip(1)[:, None])


def test_what_functions_refuse(torch_place):
    a, x = torch_place.matrix(rectangle()), torch_place.array(numbers((23, 3)))
    with pytest.raises(ValueError, match="not 'amax'"):
        torch.sparse.mm(a, x, "amax")
    with pytest.raises(ValueError, match="two matrices"):
        torch.mm(a, x[:, 0])
    with pytest.raises(ValueError, match="requires a gradient"):
        torch.matmul(a, x.clone().requires_grad_(), out=x.new_empty(37, 3))
    with pytest.raises(TypeError):
        torch.cat([a, a])


def test_sparse_tensors_still_defer_to_a_matrix(torch_place):
    given = rectangle()
    a, tensor = torch_place.matrix(given), torch_place.sparse(given)
    assert_holds(tensor @ a.T, given @ given.T)
    assert_holds(tensor + a, 2 * given)


def test_to(place):
    given = rectangle("float32")
    a = place.matrix(given, updatable=True).T
    assert a.to(a.device) is a and a.to(torch.device(a.device), torch.float32, non_blocking=True) is a
    for b in a.to("cpu", torch.float64), a.to(torch.ones(1).double()), a.to(dtype="float64", device="cpu"):
        assert (b.device, b.dtype) == ("cpu", "float64")
        assert_holds(b.to(a.device, "float32"), given.T)
        b.update(2 * given.data)
        assert_holds(b, 2 * given.T.astype("float64"))
    assert_holds(a, given.T)
    with pytest.raises(TypeError, match="cannot cast"):
        a.to(torch.complex64).to(torch.float32)


class Network(torch.nn.Module):
    def __init__(self, a, learn):
        super().__init__()
        self.a, self.scale = weft.nn.Matrix(a, learn=learn), torch.nn.Parameter(torch.ones(3, device=a.device))

    def forward(self, x):
        return self.a.T @ (self.a @ x + self.a(x) + torch.sparse.mm(self.a, x)) * self.scale


def saved_and_loaded(thing, **options):
    file = io.BytesIO()
    torch.save(thing, file)
    return torch.load(io.BytesIO(file.getvalue()), **options)


@pytest.mark.parametrize("learn", [False, True])
def test_a_module_is_saved_copied_and_moved(torch_place, learn):
    given, x = shuffled(rectangle("float32").T, "coo").T, torch_place.array(numbers((23, 3), "float32"))
    network = Network(torch_place.matrix(given.T).T, learn)
    expected = torch_place.array(3 * given.T @ (given @ torch_place.host(x)))
    loaded = Network(torch_place.matrix(rectangle("float32")[::-1]), learn)
    loaded.load_state_dict(saved_and_loaded(network.state_dict(), weights_only=True))
    for other in network, loaded, copy.deepcopy(network), saved_and_loaded(network, weights_only=False):
        assert torch.equal(other(x), expected)
    assert len(list(network.parameters())) == 1 + learn
    network.to("cpu", torch.float64)
    assert (network.a.matrix.device, network.a.matrix.dtype) == ("cpu", "float64")
    assert torch.equal(network.float().to(x.device)(x), expected)


@needs_export
def test_a_module_learns_its_values_when_compiled(torch_place):
    given, x = rectangle("float32"), torch_place.array(numbers((23, 3), "float32"))
    network = Network(torch_place.matrix(given), True)
    dense = torch_place.array(given.toarray()).requires_grad_()
    whole(network)(x).sum().backward()
    (3 * dense.T @ dense @ x).sum().backward()
    assert torch.equal(network.a.values.grad, dense.grad[dense != 0])
    assert torch.equal(torch.export.export(network, (x,)).module()(x), network(x))


def test_a_bad_state_changes_nothing(torch_place):
    module = weft.nn.Matrix(torch_place.matrix(rectangle()), learn=True)
    state = module.state_dict()
    wrong = {
        "out of range": state | {"columns": state["columns"] + 23},
        "do not make": state | {"offsets": state["offsets"][1:]},
        "the parameter": state | {"values": state["values"][1:]},
        "not sorted": state | {"columns": 22 - state["columns"]},
        "Missing key": {"values": state["values"]},
        "Unexpected key": state | {"rows": state["offsets"]},
    }
    for reason, bad in wrong.items():
        with pytest.raises(RuntimeError, match=reason):
            module.load_state_dict(bad)
    assert torch.equal(module(torch_place.array(numbers(23))), torch_place.array(rectangle() @ numbers(23)))


class Batches:
    def __len__(self):
        return 3

    def __getitem__(self, index):
        a = weft.Matrix(torch.eye(index + 1).flip(0).to_sparse(), transient=True)
        return {"a": a, "x": torch.arange(index + 1.0)}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_loaders_worker_returns_a_matrix(torch_place):
    loader = torch.utils.data.DataLoader(Batches(), batch_size=None, num_workers=1, multiprocessing_context="fork")
    batches = [{name: part.to(torch_place.device) for name, part in batch.items()} for batch in loader]
    assert [operator.matmul(*batch.values()).tolist() for batch in batches] == [[0], [1, 0], [2, 1, 0]]
    assert all(batch["a"]._encoded.transient for batch in batches)
