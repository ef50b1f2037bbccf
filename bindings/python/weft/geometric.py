"""torch-geometric's GCNConv and SAGEConv, with Weft's products. They have the same arguments and parameters.

The graph is an `edge_index`, a sparse tensor or one of Weft's matrices. The last two have a row for each target.
"""

from typing import Any

import torch
from torch_geometric import nn as stock
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from ._encoded import Options, encode
from ._matrix import Matrix
from ._means import row_means
from ._multiplier import Multiplier
from ._parts import Parts, parts_of
from ._torch import is_watched, sum_type
from ._types import Array

_STAGES = "propagate", "message", "aggregate", "message_and_aggregate"
_HOOKS = [f"_{stage}_forward_{kind}" for stage in _STAGES for kind in ("pre_hooks", "hooks")]


def _is_for_weft(layer: Any, graph: Any, x: Array) -> bool:
    """Whether the layer's messages are a product, and its graph is a matrix or can become one here."""
    is_product = layer.aggr in ("add", "sum", "mean") and layer.node_dim == -2 and not layer.explain
    if not isinstance(graph, Multiplier):
        return is_product and isinstance(graph, torch.Tensor) and not is_watched(x) and _is_plain(layer, graph)
    if not is_product or layer.flow != "source_to_target":
        raise ValueError("with Weft's matrix a layer sums or averages, from source to target, and is not explained")
    return True


def _is_plain(layer: Any, graph: Array) -> bool:
    if any(getattr(layer, hooks) for hooks in _HOOKS) or layer.flow != "source_to_target":
        return False
    if graph.layout is torch.strided:
        return bool(graph.ndim == 2 and graph.shape[0] == 2 and not graph.is_floating_point())
    return not graph.requires_grad


def _matrix_of(graph: Array, weights: Array, shape: tuple[int, int], like: Array) -> Any:
    if graph.layout is not torch.strided:
        return Matrix._view(encode(parts_of(graph), None, None, Options(transient=True)))
    sources, targets = graph.as_subclass(torch.Tensor).unbind()
    values = like.new_ones(graph.shape[1]) if weights is None else weights.detach().view(-1)
    edges, is_learnt = Parts("coo", shape, targets, sources, values), weights is not None and weights.requires_grad
    matrix = Matrix._view(encode(edges, None, None, Options(transient=True), edges if is_learnt else None))
    return matrix.with_values(weights.view(-1)) if is_learnt else matrix


def _aggregate(layer: Any, a: Any, x: Array) -> Array:
    sums = a.__matmul__(x)
    return row_means(a, sums) if layer.aggr == "mean" else sums


class GCNConv(stock.GCNConv):  # type: ignore[misc]
    """With `cached=True` the first graph is normalised and encoded once. Otherwise nothing is kept between calls."""

    def reset_parameters(self) -> None:
        super().reset_parameters()
        self._cached_matrix: Matrix | None = None

    def forward(self, x: Array, edge_index: Any, edge_weight: Array = None) -> Array:
        graph = edge_index if self._cached_matrix is None else self._cached_matrix
        if not isinstance(x, torch.Tensor) or not _is_for_weft(self, graph, x):
            return super().forward(x, edge_index, edge_weight)
        if isinstance(edge_index, Multiplier) and edge_weight is not None:
            raise ValueError("Weft's matrix holds the weights: pass its with_values(edge_weight)")
        is_normal = not self.normalize or graph is self._cached_matrix
        if not is_normal and self.cached and isinstance(graph, Matrix) and not is_watched(x):
            graph = graph.to_torch().to(x.device)
        if isinstance(graph, torch.Tensor):
            graph, is_normal = self._normal_matrix(graph, edge_weight, x), True
        y = _aggregate(self, graph, self.lin(x)) if is_normal else self._normalised_product(graph, self.lin(x))
        return y if self.bias is None else y + self.bias

    def propagate(self, *arguments: Any, **named: Any) -> Array:
        """Or torch-geometric would generate one from this class's source, which never calls it."""
        return super().propagate(*arguments, **named)

    def _normal_matrix(self, graph: Array, weights: Array, x: Array) -> Any:
        nodes = x.shape[-2]
        if self.normalize:
            graph, weights = gcn_norm(graph, weights, nodes, self.improved, self.add_self_loops, self.flow, x.dtype)
        lasts = self.normalize and self.cached and not (weights is not None and weights.requires_grad)
        matrix = _matrix_of(graph, weights, (nodes, nodes), x)
        if lasts:  # made from sorted rows, it need not keep the order of the edges
            matrix = Matrix(matrix)
        self._cached_matrix = matrix if lasts else None
        return matrix

    def _normalised_product(self, a: Any, x: Array) -> Array:
        """S (A + loop I) S x, where S is the inverse root of that sum's row sums. No other matrix is made."""
        if self.aggr == "mean":
            raise ValueError('with Weft\'s matrix, aggr="mean" needs normalize=False or cached=True')
        loop = (2 if self.improved else 1) if self.add_self_loops else 0
        with torch.autocast(x.device.type, enabled=False):
            ones = x.new_ones(a.shape[1], 2, dtype=sum_type(x.dtype))  # a vector would need an encoding of its own
            degrees = a.__matmul__(ones)[:, :1] + loop
        scale = (degrees.masked_fill(degrees == 0, torch.inf) ** -0.5).to(x.dtype)
        x = scale * x
        return scale * torch.add(a.__matmul__(x), x, alpha=loop)


class SAGEConv(stock.SAGEConv):  # type: ignore[misc]
    """A graph that is not Weft's becomes a transient matrix at each call."""

    def propagate(self, edge_index: Any, x: tuple[Array, Array], size: Any = None) -> Array:
        sources, targets = x
        if not _is_for_weft(self, edge_index, sources):
            return super().propagate(edge_index, x=x, size=size)
        if not isinstance(edge_index, Multiplier):
            rows = size[1] if size else getattr(edge_index, "num_cols", None)
            rows = (sources if targets is None else targets).shape[-2] if rows is None else rows
            edge_index = _matrix_of(edge_index, None, (rows, sources.shape[-2]), sources)
        return _aggregate(self, edge_index, sources)
