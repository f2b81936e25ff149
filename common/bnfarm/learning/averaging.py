"""How often each arc appears in the graphs of resampled cases, and the graph that they agree on."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bnfarm.arrays import Ints
from bnfarm.learning.limits import MAX_FAMILY_CELLS
from bnfarm.model.constraints import Constraints
from bnfarm.model.equivalence import undirected_parents
from bnfarm.model.graph import Graph, ancestors, topological_order

# Below this share, a direction may be noise. Following each such arc would invent colliders.
_CLEAR_DIRECTION = 0.6


class Vote(NamedTuple):
    parent: int
    child: int
    strength: float
    """The share of graphs that join the two, either way."""
    direction: float
    """The share of those that go this way. An arc that the data cannot orient counts half."""


def count_votes(
    graphs: Sequence[Graph], constraints: Constraints, were_set: Collection[int] = ()
) -> list[Vote]:
    """A vote for each pair that some graph joins, in its likelier direction; strongest first."""
    halves: Counter[tuple[int, int]] = Counter()
    for graph in graphs:
        for child, undirected in enumerate(undirected_parents(graph, constraints, were_set)):
            for parent in graph[child]:
                either = parent in undirected
                halves.update([(parent, child), (child, parent) if either else (parent, child)])
    votes = [
        Vote(parent, child, (count + against) / (2 * len(graphs)), count / (count + against))
        for (parent, child), count in sorted(halves.items())
        if (count, child) > (against := halves[child, parent], parent)
    ]
    return sorted(votes, key=lambda vote: (-vote.strength, -vote.direction))


def averaged_graph(
    graphs: Sequence[Graph],
    constraints: Constraints,
    arities: Ints,
    max_parents: int,
    were_set: Collection[int] = (),
) -> Graph:
    """The required arcs and then, strongest first, those that more than half of the graphs have.

    An arc is turned round if it would close a cycle or pass a limit, and left out if it still does.
    """
    votes = [vote for vote in count_votes(graphs, constraints, were_set) if vote.strength > 0.5]
    typical = max(graphs, key=lambda graph: _agreement(graph, votes))
    position = {variable: index for index, variable in enumerate(topological_order(typical))}
    graph = list(constraints.required)
    for one, other, _, direction in votes:
        if one in graph[other] or other in graph[one]:
            continue
        ways = [(one, other), (other, one)]
        if direction < _CLEAR_DIRECTION and position[other] < position[one]:
            ways.reverse()
        for parent, child in ways:
            family = tuple(sorted((*graph[child], parent)))
            if (
                constraints.permitted[child, parent]
                and len(family) <= max_parents
                and math.prod(arities[[*family, child]].tolist()) <= MAX_FAMILY_CELLS
                and child not in ancestors(tuple(graph), [parent])
            ):
                graph[child] = family
                break
    return tuple(graph)


def _agreement(graph: Graph, votes: Sequence[Vote]) -> float:
    return sum(
        (parent in graph[child]) * direction + (child in graph[parent]) * (1 - direction)
        for parent, child, _, direction in votes
    )
