"""Which arcs the data cannot orient, because an equivalent graph has them the other way round."""

from collections.abc import Collection
from itertools import combinations

from bnfarm.model.constraints import Constraints
from bnfarm.model.graph import Graph, topological_order


def reversible_parents(graph: Graph) -> Graph:
    """The arcs that some equivalent graph has the other way round (Chickering 1995)."""
    position = {variable: index for index, variable in enumerate(topological_order(graph))}
    compelled: list[set[int]] = [set() for _ in graph]
    for child in position:
        if parents := set(graph[child]):
            latest = max(parents, key=position.__getitem__)
            collides = parents - {latest, *graph[latest]}
            chained = compelled[latest] - parents
            compelled[child] = parents if collides or chained else compelled[latest]
    return tuple(tuple(sorted(set(graph[child]) - fixed)) for child, fixed in enumerate(compelled))


def undirected_parents(graph: Graph, constraints: Constraints, were_set: Collection[int]) -> Graph:
    """The reversible arcs that no constraint orients, nor an experiment on one of `were_set`.

    What those orient may force other arcs, by the rules of Meek (1995).
    """
    undirected = [
        {parent for parent in parents if _may_turn(parent, child, constraints, were_set)}
        for child, parents in enumerate(reversible_parents(graph))
    ]
    directed = [set(parents) - loose for parents, loose in zip(graph, undirected, strict=True)]
    while forced := [
        (parent, child)
        for child, parents in enumerate(undirected)
        for parent in parents
        if _is_forced(parent, child, graph, directed)
    ]:
        for parent, child in forced:
            undirected[child].remove(parent)
            directed[child].add(parent)
    return tuple(tuple(sorted(parents)) for parents in undirected)


def _may_turn(parent: int, child: int, constraints: Constraints, were_set: Collection[int]) -> bool:
    is_free = constraints.permitted[parent, child] and parent not in constraints.required[child]
    return bool(is_free) and parent not in were_set and child not in were_set


def _is_forced(parent: int, child: int, graph: Graph, directed: list[set[int]]) -> bool:
    """Whether turning the arc round would make a cycle or a new collider."""

    def joined(one: int, other: int) -> bool:
        return one in graph[other] or other in graph[one]

    beside = [other for other in directed[child] if joined(other, parent)]
    return (
        any(not joined(above, child) for above in directed[parent])
        or any(parent in directed[other] for other in beside)
        or any(
            not joined(*pair) and not directed[parent].issuperset(pair)
            for pair in combinations(beside, 2)
        )
        or any(
            joined(above, parent) and not joined(above, child)
            for other in beside
            for above in directed[other]
        )
    )


def turned_toward(
    graph: Graph, model: Graph, constraints: Constraints, were_set: Collection[int]
) -> Graph:
    """An equivalent graph that has fewer of the model's arcs the other way round.

    An arc can be turned if its two ends have the same other parents.
    """
    parents = list(map(set, graph))
    while turn := next(
        (
            (parent, child)
            for parent, wanted in enumerate(model)
            for child in wanted
            if parents[child] == parents[parent] | {parent}
            and _may_turn(parent, child, constraints, were_set)
        ),
        None,
    ):
        parent, child = turn
        parents[child].remove(parent)
        parents[parent].add(child)
    return tuple(tuple(sorted(family)) for family in parents)
