"""Finds the communities of a random graph with torch-geometric's layers. Only their import is changed for Weft.

Usage: python graph_learning.py [NODES]
"""

import sys

import torch
from weft.geometric import GCNConv, SAGEConv  # was: from torch_geometric.nn import GCNConv, SAGEConv

COMMUNITIES, DEGREE, FEATURES = 4, 10, 16


class Network(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.first = GCNConv(FEATURES, 32, cached=True)
        self.second = SAGEConv(32, COMMUNITIES)

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        return self.second(self.first(x, edge_index).relu(), edge_index)


torch.manual_seed(0)
device = "cuda" if torch.cuda.is_available() else "cpu"
nodes = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000

# Nine edges in ten stay inside a community, and a node's features say little about its own.
labels = torch.arange(nodes) % COMMUNITIES
targets = torch.arange(nodes).repeat(DEGREE)
sources = torch.randint(nodes // COMMUNITIES, targets.shape) * COMMUNITIES + labels[targets]
sources = torch.where(torch.rand(targets.shape) < 0.9, sources, torch.randint(nodes, targets.shape))
edge_index = torch.stack([sources, targets])
x = torch.randn(nodes, FEATURES) + torch.nn.functional.one_hot(labels, FEATURES)
known = torch.rand(nodes) < 0.5
x, edge_index, labels, known = (tensor.to(device) for tensor in (x, edge_index, labels, known))

model = Network().to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
for _ in range(30):
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model(x, edge_index)[known], labels[known]).backward()
    optimizer.step()

accuracy = (model(x, edge_index).argmax(1) == labels)[~known].float().mean().item()
print(f"accuracy on the other nodes: {accuracy:.3f}")
