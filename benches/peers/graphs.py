"""Grids as the graphs that SciPy searches."""

import numpy as np
from scipy import sparse

from inputs import Array

# Some rows and columns of a grid.
Part = tuple[slice, slice]


def step_graph(costs: Array, diagonals: bool) -> sparse.csr_array:
    """A step costs its length times the mean of its two cells. Diagonal ones may cut corners."""
    cells = np.arange(costs.size, dtype=np.int32).reshape(costs.shape)
    steps: list[tuple[Part, Part, float]]
    steps = [(np.s_[:, :-1], np.s_[:, 1:], 1.0), (np.s_[:-1, :], np.s_[1:, :], 1.0)]
    if diagonals:
        steps += [
            (np.s_[:-1, :-1], np.s_[1:, 1:], 2**0.5),
            (np.s_[:-1, 1:], np.s_[1:, :-1], 2**0.5),
        ]
    graph = sparse.csr_array((costs.size, costs.size))
    for here, there, length in steps:
        weights = length * (costs[here] + costs[there]) / 2
        is_open = np.isfinite(weights)
        ends = cells[here][is_open], cells[there][is_open]
        graph += sparse.csr_array((weights[is_open], ends), graph.shape)
    return (graph + graph.T).tocsr()


def cell_numbers(places: Array, grid: Array) -> Array:
    """The graph's nodes at these rows and columns."""
    return np.asarray(places[:, 0] * grid.shape[1] + places[:, 1])
