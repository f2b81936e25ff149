"""A graph as one row of integers, which is how tasks take and return it."""

from itertools import pairwise

import numpy as np

from bnfarm.arrays import Array, Genes
from bnfarm.model.graph import Graph


def graph_row(graph: Graph) -> Genes:
    """Each variable's parents, followed by -1."""
    return np.array([entry for parents in graph for entry in (*parents, -1)], dtype=np.int16)


def row_graph(row: Array) -> Graph:
    entries, ends = row.tolist(), np.flatnonzero(row < 0).tolist()
    return tuple(tuple(entries[before + 1 : end]) for before, end in pairwise([-1, *ends]))
