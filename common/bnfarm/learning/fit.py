"""Estimating the tables of a given graph."""

from collections.abc import Iterable

import numpy as np

from bnfarm.arrays import Array, Floats
from bnfarm.learning.counts import graph_counts
from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import Graph


def fit_tables(data: Dataset, graph: Graph, prior: float) -> list[Floats]:
    return tables_from_counts(graph_counts(data, graph), prior)


def tables_from_counts(counts: Iterable[Array], prior: float) -> list[Floats]:
    """A table for each family's counts, which need not be whole.

    `prior` imaginary cases are spread evenly over each table. A row without any weight is uniform.
    """
    tables = []
    for family in counts:
        weights = family + np.float64(prior / family.size)
        weights += weights.sum(axis=-1, keepdims=True) == 0
        tables.append(weights / weights.sum(axis=-1, keepdims=True))
    return tables
