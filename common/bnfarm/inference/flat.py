"""A network as a few flat arrays, which is how kernels read it."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Array, Floats, Ints
from bnfarm.model.graph import Graph
from bnfarm.model.network import Network


class Estimate(NamedTuple):
    """Tables fitted to a data set's own variables. EM makes many, which need no checking."""

    graph: Graph
    tables: Sequence[Floats]


class FlatNetwork(NamedTuple):
    arities: Ints
    starts: Ints
    members: Ints
    """The axes of table `v` are `members[starts[v] : starts[v + 1]]`: its parents, then `v`."""
    offsets: Ints
    values: Floats
    """Table `v` is `values[offsets[v] : offsets[v + 1]]`."""

    @staticmethod
    def of(network: Network) -> "FlatNetwork":
        return flatten(network.graph, network.arities, network.tables)


def flatten(graph: Graph, arities: Sequence[int] | Ints, tables: Sequence[Floats]) -> FlatNetwork:
    families = [(*parents, child) for child, parents in enumerate(graph)]
    flat = FlatNetwork(
        np.array(arities, dtype=np.int64),
        bounds(map(len, families)),
        np.fromiter(chain.from_iterable(families), np.int64),
        bounds(table.size for table in tables),
        joined_tables(tables),
    )
    cells = np.multiply.reduceat(flat.arities[flat.members], flat.starts[:-1])
    if len(graph) != len(arities) or not np.array_equal(cells, np.diff(flat.offsets)):
        raise ValueError("the tables do not fit the graph")
    return flat


def split_tables(values: Floats, shapes: Sequence[tuple[int, ...]]) -> list[Floats]:
    """Views of the tables that lie end to end in `values`."""
    ranges = pairwise(accumulate(map(math.prod, shapes), initial=0))
    return [
        values[start:stop].reshape(shape)
        for (start, stop), shape in zip(ranges, shapes, strict=True)
    ]


def joined_tables(tables: Iterable[Array]) -> Floats:
    return np.concatenate([np.empty(0), *tables], axis=None, dtype=np.float64)


def bounds(lengths: Iterable[int]) -> Ints:
    """Where each of some pieces starts when they are laid end to end, and where the last ends."""
    return np.fromiter(accumulate(lengths, initial=0), np.int64)
