"""Tables over sets of variables, as a few flat arrays. Every engine works on their product."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Array, Bools, Floats, Ints
from bnfarm.model.graph import Graph, families


class Scopes(NamedTuple):
    """Lists of variables, end to end: list `i` is `members[starts[i] : starts[i + 1]]`."""

    starts: Ints
    members: Ints

    @staticmethod
    def of(scopes: Iterable[Sequence[int]]) -> "Scopes":
        scopes = list(scopes)
        starts = bounds(map(len, scopes))
        return Scopes(starts, np.fromiter(chain.from_iterable(scopes), np.int64, starts[-1]))

    def lists(self) -> list[list[int]]:
        members = self.members.tolist()
        return [members[start:stop] for start, stop in pairwise(self.starts.tolist())]

    def joined(self, other: "Scopes") -> "Scopes":
        starts = np.append(self.starts, other.starts[1:] + self.starts[-1])
        return Scopes(starts, np.append(self.members, other.members))


class Factors(NamedTuple):
    """Strided views of one array of values. They need not be normalised.

    Factor `f` has an axis for each of `members[starts[f] : starts[f + 1]]`, with the matching
    `strides`, and its first cell is `values[offsets[f]]`.
    """

    arities: Ints
    starts: Ints
    members: Ints
    strides: Ints
    offsets: Ints
    values: Floats
    log_scale: float = 0.0
    """The logarithm of a constant that multiplies the product."""
    in_logs: bool = False
    """Whether the values are logarithms."""

    @staticmethod
    def packed(arities: Ints, scopes: Scopes, values: Floats) -> "Factors":
        """For tables of one axis or more that lie end to end, each with its last axis fastest."""
        starts, members = scopes
        sizes = arities[members]
        # Multiplying from each axis to the end of its table gives the cells that the axis spans.
        ranges = np.empty((len(members), 2), dtype=np.int64)
        ranges[:, 0] = np.arange(len(members))
        ranges[:, 1] = starts[1:].repeat(starts[1:] - starts[:-1])
        spans = np.multiply.reduceat(np.concatenate((sizes, (1,))), ranges.ravel())[::2]
        cells = spans[starts[:-1]]
        if cells.sum() != len(values):
            raise ValueError("the tables do not fit their variables")
        return Factors(arities, starts, members, spans // sizes, cells.cumsum() - cells, values)

    @staticmethod
    def of(
        arities: Sequence[int] | Ints, scopes: Iterable[Sequence[int]], tables: Iterable[Array]
    ) -> "Factors":
        return Factors.packed(np.array(arities, np.int64), Scopes.of(scopes), joined_tables(tables))

    @staticmethod
    def of_graph(graph: Graph, arities: Sequence[int] | Ints, tables: Iterable[Array]) -> "Factors":
        """Factor `v` is the probability table of variable `v`, whose own axis is the last."""
        if len(graph) != len(arities):
            raise ValueError("the tables do not fit their variables")
        return Factors.of(arities, families(graph), tables)

    @property
    def scopes(self) -> Scopes:
        return Scopes(self.starts, self.members)

    def chosen(self, mask: Bools) -> "Factors":
        """Some of the factors, as views of the same values."""
        lengths = np.diff(self.starts)
        axes = mask.repeat(lengths)
        return self._replace(
            starts=np.append(0, lengths[mask].cumsum()),
            members=self.members[axes],
            strides=self.strides[axes],
            offsets=self.offsets[mask],
        )

    def times_unary(self, variables: Sequence[int], values: Floats) -> "Factors":
        """With one more factor for each of `variables`, whose `values` lie end to end."""
        more = Factors.packed(self.arities, Scopes.of([v] for v in variables), values)
        starts, members = self.scopes.joined(more.scopes)
        return self._replace(
            starts=starts,
            members=members,
            strides=np.append(self.strides, more.strides),
            offsets=np.append(self.offsets, more.offsets + len(self.values)),
            values=np.append(self.values, values),
        )


class Estimate(NamedTuple):
    """Tables fitted to a data set's own variables. EM makes many, which need no checking."""

    graph: Graph
    tables: Sequence[Floats]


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
