"""Weft's layers give what torch-geometric's own do."""

import copy

import pytest
import weft
from test_compiled import whole
from test_examples import run

torch = pytest.importorskip("torch")
stock = pytest.importorskip("torch_geometric.nn")
pytestmark = pytest.mark.filterwarnings("ignore:Sparse")

from weft import geometric  # noqa: E402

NODES = 12


@pytest.fixture
def graph(torch_place):
    """Directed, with a loop, and with a last node that has no edges."""
    torch.manual_seed(0)
    dense = torch.rand(NODES, NODES, dtype=torch.float64) * (torch.rand(NODES, NODES) < 0.3)
    dense[0, 0], dense[-1], dense[:, -1] = 0.5, 0, 0
    return dense.to(torch_place.device)


def edges_of(dense):
    return dense.T.nonzero().T, dense.T[dense.T != 0]


def layers(name, dense, **options):
    theirs, ours = (getattr(module, name)(4, 3, **options).to(dense) for module in (stock, geometric))
    ours.load_state_dict(theirs.state_dict())
    ours.message_and_aggregate = ours.aggregate = None  # so that the stock layer's way would fail
    return theirs, ours


def features(dense, rows=NODES):
    return torch.randn(rows, 4).to(dense).requires_grad_()


def assert_alike(theirs, ours, *inputs):
    results = [(y, *torch.autograd.grad((y * y).sum(), inputs)) for y in (theirs, ours)]
    torch.testing.assert_close(*results)


@pytest.mark.parametrize(
    "options", [{}, {"cached": True}, {"improved": True}, {"add_self_loops": False}, {"normalize": False}], ids=str
)
@pytest.mark.parametrize("kind", ["edges", "weighted_edges", "tensor", "matrix"])
def test_gcn(graph, kind, options):
    (theirs, ours), x = layers("GCNConv", graph, **options), features(graph)
    given = {"edges": edges_of(graph)[:1], "weighted_edges": edges_of(graph)}.get(kind, [graph.to_sparse_csr()])
    for _ in range(2):
        assert_alike(theirs(x, *given), ours(x, weft.Matrix(*given)) if kind == "matrix" else ours(x, *given), x)
    assert (ours._cached_matrix is not None) == ("cached" in options)


def test_gcn_encodes_a_matrix_for_its_blocks_alone(graph):
    x, (a, alone) = features(graph), (weft.Matrix(graph.to_sparse_csr()) for _ in range(2))
    geometric.GCNConv(4, 4).to(graph)(x, a).sum().backward()
    (alone @ x).sum().backward()
    assert a.nbytes == alone.nbytes


def test_gcn_learns_edge_weights(graph):
    (theirs, ours), x = layers("GCNConv", graph), features(graph)
    edges, weights = edges_of(graph.fill_diagonal_(0))
    weights.requires_grad_()
    assert_alike(theirs(x, edges, weights), ours(x, edges, weights), x, weights)
    a = weft.Matrix(torch.sparse_coo_tensor(edges.flip(0), weights.detach(), graph.shape))
    assert_alike(theirs(x, edges, weights), ours(x, a.with_values(weights)), x, weights)


@pytest.mark.parametrize("options", [{}, {"aggr": "sum"}, {"project": True, "root_weight": False}], ids=str)
@pytest.mark.parametrize("kind", ["edges", "tensor", "matrix"])
@pytest.mark.parametrize("targets", [NODES, 5])
def test_sage(graph, targets, kind, options):
    (theirs, ours), x = layers("SAGEConv", graph, **options), features(graph)
    given = edges_of(graph[:targets])[0] if kind == "edges" else graph[:targets].to_sparse_csr()
    pair = x if targets == NODES else (x, x[:targets])
    assert_alike(theirs(pair, given), ours(pair, weft.Matrix(given) if kind == "matrix" else given), x)


@pytest.mark.parametrize("options", [{"aggr": "max"}, {"flow": "target_to_source"}], ids=str)
@pytest.mark.parametrize("name", ["GCNConv", "SAGEConv"])
def test_what_is_no_product_is_left_to_the_stock_layer(graph, name, options):
    (theirs, ours), x = layers(name, graph, **options), features(graph)
    del ours.message_and_aggregate, ours.aggregate
    assert_alike(theirs(x, edges_of(graph)[0]), ours(x, edges_of(graph)[0]), x)
    with pytest.raises(ValueError, match="sums or averages"):
        ours(x, weft.Matrix(graph.to_sparse_csr()))


def test_layers_compile_and_are_copied(graph):
    x, a = features(graph), weft.Matrix(graph.to_sparse_csr())
    gcn, sage = geometric.GCNConv(4, 4).to(graph), geometric.SAGEConv(4, 3).to(graph)
    assert_alike(copy.deepcopy(sage)(gcn(x, a), a), whole(lambda v: sage(gcn(v, a), a))(x), x)


def test_the_example(monkeypatch, capsys):
    names = run(monkeypatch, "graph_learning.py", 400)
    assert names["accuracy"] > 0.9 and "accuracy" in capsys.readouterr().out
    assert isinstance(names["model"].first._cached_matrix, weft.Matrix)
