"""Times graph learning's products and training steps beside PyTorch's own sparse CSR, and counts a matrix's memory."""

import argparse
import itertools
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import weft

WIDTHS, ROUNDS, ROUND_SECONDS = (41, 64, 128, 256), 5, 0.01
FEATURES, HIDDEN, CLASSES, NARROW = 100, 128, 41, 16
DEGREE, FANOUTS, BATCHES = 50, (15, 10, 5), 8
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

Work = Callable[[], torch.Tensor]
Block = tuple[torch.Tensor, torch.Tensor, torch.Tensor, tuple[int, int]]  # CSR's arrays and shape


def seconds(work: Work, calls: int) -> float:
    """The wall time a call, until the GPU has finished."""
    wait = torch.cuda.synchronize if DEVICE == "cuda" else torch.cpu.synchronize
    wait()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    wait()
    return (time.perf_counter() - start) / calls


def ratio(theirs: Work, ours: Work, tolerance: float, multiple: int = 1) -> tuple[float, float]:
    """Their median time over ours, and ours in ms. They must agree, and they take turns."""
    for _ in range(multiple):
        expected, actual = theirs().float(), ours().float()
        if not (actual - expected).norm() <= tolerance * expected.norm():
            raise SystemExit(f"the results differ by {(actual - expected).norm() / expected.norm():.1e}")
    calls = multiple * max(1, round(ROUND_SECONDS / multiple / seconds(ours, multiple)))
    rounds = [(seconds(theirs, calls), seconds(ours, calls)) for _ in range(ROUNDS)]
    their_time, our_time = map(statistics.median, zip(*rounds, strict=True))
    return their_time / our_time, our_time * 1e3


def csr_of(keys: torch.Tensor, shape: tuple[int, int]) -> torch.Tensor:
    """From each entry's row times the width plus its column. The values are 1 / sqrt(row's entries * column's)."""
    keys = keys.unique()
    rows, columns = keys // shape[1], keys % shape[1]
    offsets = torch.searchsorted(rows, torch.arange(shape[0] + 1, device=DEVICE))
    values = (offsets.diff()[rows] * columns.bincount(minlength=shape[1])[columns]).rsqrt()
    return torch.sparse_csr_tensor(offsets.int(), columns.int(), values, shape)


def generated(edges: int, is_symmetric: bool) -> torch.Tensor:
    """Degrees follow a power law, and the nodes' numbers have no locality."""
    nodes = max(edges // DEGREE, 4 * DEGREE)
    ends = (torch.rand(2, edges // (1 + is_symmetric), device=DEVICE, dtype=torch.float64) ** 2 * nodes).long()
    rows, columns = torch.randperm(nodes, device=DEVICE)[ends]
    keys = rows * nodes + columns
    return csr_of(torch.cat([keys, columns * nodes + rows]) if is_symmetric else keys, (nodes, nodes))


def graphs(files: list[Path], edges: int) -> Iterator[tuple[str, torch.Tensor]]:
    for path in files:
        a = weft.mmread(path, DEVICE).to_torch()
        rows, columns = a.to_sparse_coo().indices()
        yield path.name.split(".mtx")[0], csr_of(rows * a.shape[1] + columns, a.shape)
    yield "generated", generated(edges, False)
    yield "generated, symmetric", generated(edges, True)


def half_products(a: torch.Tensor) -> list[float]:
    """A CPU's PyTorch may have no such product for CSR, and then gets COO."""
    a = a.bfloat16()
    matrix, theirs = weft.Matrix(a), a if DEVICE == "cuda" else a.to_sparse_coo()
    blocks = (torch.randn(a.shape[1], width, device=DEVICE, dtype=a.dtype) for width in WIDTHS)

    def compare(x: torch.Tensor) -> float:
        return ratio(lambda: torch.sparse.mm(theirs, x), lambda: matrix @ x, 0.1)[0]

    return [compare(x) for x in blocks]


class WithTranspose(torch.autograd.Function):  # type: ignore[misc]
    """PyTorch's own backward pass would transpose the matrix at every step."""

    @staticmethod
    def forward(context: Any, x: torch.Tensor, a: torch.Tensor, transpose: torch.Tensor) -> torch.Tensor:
        context.transpose = transpose
        return torch.sparse.mm(a, x)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return torch.sparse.mm(context.transpose, gradient), None, None


def trainer(inputs_a_feature: int, loss_of: Callable[[torch.nn.ModuleList], torch.Tensor]) -> Work:
    """A step of Adam for three linear layers, which start alike for both sides. It gives the loss."""
    torch.manual_seed(0)
    widths = itertools.pairwise((FEATURES, HIDDEN, HIDDEN, CLASSES))
    layers = torch.nn.ModuleList(torch.nn.Linear(inputs_a_feature * given, made) for given, made in widths).to(DEVICE)
    optimizer = torch.optim.Adam(layers.parameters(), fused=True)

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        loss = loss_of(layers)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def gcn_step(a: torch.Tensor) -> tuple[float, float]:
    features, labels = (
        torch.randn(a.shape[0], FEATURES, device=DEVICE),
        torch.arange(a.shape[0], device=DEVICE) % CLASSES,
    )
    matrix, transpose = weft.Matrix(a), a.t().to_sparse_csr()

    def with_product(product: Callable[[torch.Tensor], torch.Tensor]) -> Work:
        def loss_of(layers: torch.nn.ModuleList) -> torch.Tensor:
            x = product(layers[0](features))
            for layer in layers[1:]:
                x = product(layer(x.relu()))
            return torch.nn.functional.cross_entropy(x, labels)

        return trainer(1, loss_of)

    return ratio(with_product(lambda x: WithTranspose.apply(x, a, transpose)), with_product(matrix.dot), 1e-4)


def sampled_blocks(seeds: int) -> list[Block]:
    """The first layer's comes first. A block's targets are its first sources, and half its edges reach new nodes."""
    blocks, targets = [], seeds
    for fanout in FANOUTS:
        sources = targets + targets * fanout // 2
        rows = torch.arange(targets, device=DEVICE).repeat_interleave(fanout)
        a = csr_of(rows * sources + torch.randint_like(rows, sources), (targets, sources))
        counts = a.crow_indices().diff()
        blocks.append((a.crow_indices(), a.col_indices(), (1 / counts).repeat_interleave(counts), (targets, sources)))
        targets = sources
    return blocks[::-1]


def sage_step(seeds: int) -> tuple[float, float]:
    batches = [sampled_blocks(seeds) for _ in range(BATCHES)]
    features = torch.randn(batches[0][0][3][1], FEATURES, device=DEVICE)
    labels = torch.arange(seeds, device=DEVICE) % CLASSES

    def with_matrices(convert: Callable[[torch.Tensor], Any]) -> Work:
        stream = itertools.cycle(batches)

        def loss_of(layers: torch.nn.ModuleList) -> torch.Tensor:
            x = features
            for layer, block in zip(layers, next(stream), strict=True):
                x = x if x is features else x.relu()
                a = convert(torch.sparse_csr_tensor(*block))
                x = layer(torch.cat([x[: a.shape[0]], torch.sparse.mm(a, x)], 1))
            return torch.nn.functional.cross_entropy(x, labels)

        return trainer(2, loss_of)

    ours = with_matrices(lambda a: weft.Matrix(a, transient=True, check=False))
    return ratio(with_matrices(lambda a: a), ours, 1e-3, BATCHES)


def narrow_after_wide(a: torch.Tensor) -> list[float]:
    """Weft's encodings change once a matrix has served both."""
    matrix = weft.Matrix(a)
    narrow, wide = (torch.randn(a.shape[1], width, device=DEVICE) for width in (NARROW, HIDDEN))
    works = (lambda: torch.sparse.mm(a, narrow)), (lambda: matrix @ narrow)
    before = ratio(*works, 1e-4)[0]
    matrix @ wide
    return [before, ratio(*works, 1e-4)[0]]


def requested_bytes() -> int:
    """From PyTorch's allocator for the GPU, which may round a block up by as much as a megabyte."""
    return int(torch.cuda.memory_stats().get("requested_bytes.all.current", 0))


def memory(a: torch.Tensor, source: torch.Tensor, widths: tuple[int, ...]) -> float:
    """After a forward and a backward pass, over the CSR's bytes. On a GPU it counts any scratch too."""
    blocks = [torch.randn(a.shape[1], width, device=DEVICE, requires_grad=True) for width in widths]
    before = requested_bytes()
    matrix = weft.Matrix(source)
    torch.autograd.grad([(matrix @ x).sum() for x in blocks], blocks)
    csr_bytes: int = a.crow_indices().nbytes + a.col_indices().nbytes + a.values().nbytes
    return max(int(matrix.nbytes), requested_bytes() - before) / csr_bytes


def most_memory(a: torch.Tensor) -> float:
    """From CSR and from shuffled edges, with narrow blocks, wide ones and both."""
    order = torch.randperm(a._nnz(), device=DEVICE)
    edges = torch.sparse_coo_tensor(a.to_sparse_coo().indices()[:, order], a.values()[order], a.shape)
    layers = (NARROW,), (HIDDEN,), (HIDDEN, NARROW)
    return max(memory(a, source, widths) for source in (a, edges) for widths in layers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="matrices, whose patterns are used")
    parser.add_argument("--edges", type=int, default=100_000_000 if DEVICE == "cuda" else 100_000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[256, 1024] if DEVICE == "cuda" else [16])
    given = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse")
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name() if DEVICE == 'cuda' else 'CPU'}, PyTorch {torch.__version__}")
    print("A ratio is PyTorch's time over Weft's.\n")
    print("| GraphSAGE mini-batch, seeds | Ratio | Weft, ms |\n|--:|--:|--:|")
    for seeds in given.seeds:
        print("| {} | {:.2f} | {:.2f} |".format(seeds, *sage_step(seeds)), flush=True)

    columns = [f"bf16, {width}" for width in WIDTHS]
    columns += [f"f32, {NARROW}", f"The same after {HIDDEN}", "GCN step", "Most bytes over CSR's"]
    print(f"\n| Matrix | Entries | {' | '.join(columns)} |\n|---|--:|" + "--:|" * len(columns))
    table = []
    for name, a in graphs(given.files, given.edges):
        step = gcn_step(a)[0] if a.shape[0] == a.shape[1] else None
        table.append([*half_products(a), *narrow_after_wide(a), step, most_memory(a)])
        cells = " | ".join("" if figure is None else f"{figure:.2f}" for figure in table[-1])
        print(f"| {name} | {a._nnz():,} | {cells} |", flush=True)
    means = (statistics.geometric_mean(filter(None, column)) for column in zip(*table, strict=True))
    print(f"| Geomean | | {' | '.join(f'{mean:.2f}' for mean in means)} |")


if __name__ == "__main__":
    main()
