"""Directed acyclic graphs over variable indices."""

from collections.abc import Collection, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

from bnfarm.errors import InputError

Graph = tuple[tuple[int, ...], ...]
"""The parents of each variable."""

Arc = tuple[str, str]
"""A parent's name and its child's."""


def topological_order(graph: Sequence[Collection[int]], names: Sequence[str] = ()) -> list[int]:
    """Every variable after its parents. A cycle is an error that lists it by `names`.

    Seeded samples depend on the order: breadth first, from the roots as they are first mentioned.
    """
    waiting, below = list(map(len, graph)), children(graph)
    mentioned = dict.fromkeys(v for child, parents in enumerate(graph) for v in (child, *parents))
    order = [variable for variable in mentioned if not waiting[variable]]
    for variable in order:
        for child in below[variable]:
            waiting[child] -= 1
            if not waiting[child]:
                order.append(child)
    if len(order) < len(graph):
        cycle = " -> ".join(names[v] if names else str(v) for v in _cycle(graph))
        raise InputError(f"the arcs form a cycle: {cycle}", "Remove one of them.")
    return order


def _cycle(graph: Sequence[Collection[int]]) -> list[int]:
    try:
        TopologicalSorter(dict(enumerate(graph))).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def ancestors(graph: Graph, variables: Iterable[int]) -> list[int]:
    """The variables and all their ancestors, in index order."""
    found = set(variables)
    unvisited = list(found)
    while unvisited:
        new = [parent for parent in graph[unvisited.pop()] if parent not in found]
        found.update(new)
        unvisited += new
    return sorted(found)


def families(graph: Graph) -> list[tuple[int, ...]]:
    """Each variable's parents and then itself, which are the axes of its probability table."""
    return [(*parents, child) for child, parents in enumerate(graph)]


def children(graph: Sequence[Iterable[int]]) -> Graph:
    """The children of each variable."""
    found: list[list[int]] = [[] for _ in graph]
    for child, parents in enumerate(graph):
        for parent in parents:
            found[parent].append(child)
    return tuple(map(tuple, found))


def named_arcs(graph: Graph, names: Sequence[str]) -> list[Arc]:
    """The arcs as sorted pairs of names."""
    return sorted(
        (names[parent], names[child]) for child, parents in enumerate(graph) for parent in parents
    )
