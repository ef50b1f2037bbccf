"""Heat in a square plate with a poorly conducting disc: assembles linear triangles, and solves for two materials.

-div(k grad u) = 1, with u = 0 on the edge. Usage: python finite_elements.py [CELLS_A_SIDE]
"""

import sys

import numpy as np
import weft
from numpy.typing import NDArray
from scipy import sparse

cells = int(sys.argv[1]) if len(sys.argv) > 1 else 200

# The mesh: two triangles a cell. Only the nodes inside are unknowns, and the others are numbered -1.
ticks = np.linspace(0, 1, cells + 1)
points = np.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1).reshape(-1, 2)
node = np.arange(len(points)).reshape(cells + 1, cells + 1)
a, b, c, d = node[:-1, :-1], node[1:, :-1], node[1:, 1:], node[:-1, 1:]
triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
size = (cells - 1) ** 2
unknown = np.full(len(points), -1)
unknown[node[1:-1, 1:-1].ravel()] = np.arange(size)

# Entry (i, j) of a triangle is k times the product of the edges opposite i and j, over four times its area.
corners = points[triangles]
edges = np.roll(corners, 1, axis=1) - np.roll(corners, 2, axis=1)
area = 0.5 / cells**2
stiffness = edges @ edges.transpose(0, 2, 1) / (4 * area)
rows, columns = np.broadcast_arrays(unknown[triangles][:, :, None], unknown[triangles][:, None, :])
inside = (rows >= 0) & (columns >= 0)
in_disc = np.linalg.norm(corners.mean(axis=1) - 0.5, axis=1) < 0.25
load = np.bincount(unknown[triangles].ravel() + 1)[1:] * area / 3


def entries(conductivity_of_disc: float) -> NDArray[np.float64]:
    return (np.where(in_disc, conductivity_of_disc, 1.0)[:, None, None] * stiffness)[inside]


# Weft adds the triangles' entries together, now and at each update.
assembly = sparse.coo_array((entries(1.0), (rows[inside], columns[inside])), shape=(size, size))
solver = weft.Solver(weft.Matrix(assembly, "auto", sum_duplicates=True, updatable=True))
for conductivity in 1.0, 0.01:
    solver.update(entries(conductivity), original_order=True)
    u, info = solver.solve(load, return_info=True)
    print(f"k = {conductivity} in the disc: at most {u.max():.4f}, after {info.iterations} iterations")
print(solver)
