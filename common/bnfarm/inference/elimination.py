"""Greedy orders for eliminating variables, by weighted min-fill.

The fill of a variable is the summed weight of the edges that eliminating it would add. It is kept
up to date edge by edge, so a variable with thousands of neighbours costs no more than the rest.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from bnfarm.arrays import Array, Floats, Ints
from bnfarm.inference.flat import bounds
from bnfarm.kernel import inner_kernel, kernel

# Rows of a kernel's tallies: a variable's weight and the log of its arity; the sums of both over
# its neighbours; and its fill. All are integers, so that ties are the same on every machine.
_WEIGHT, _BITS, _NEAR_WEIGHT, _NEAR_BITS, _FILL = range(5)
_BIT = 2**40
_ROUNDING = 256
# Added to the cost of a variable that has to wait, and above the cost of any other.
_WAITING, _GONE = 2.0**44, np.inf
# Costs are searched in groups, of which only those that changed are searched again.
_GROUP = 32


class Scopes(NamedTuple):
    """Lists of variables, end to end: list `i` is `members[starts[i] : starts[i + 1]]`."""

    starts: Ints
    members: Ints

    @staticmethod
    def of(scopes: Iterable[Sequence[int]]) -> "Scopes":
        scopes = list(scopes)
        starts = bounds(map(len, scopes))
        return Scopes(starts, np.fromiter(chain.from_iterable(scopes), np.int64, starts[-1]))


@dataclass(frozen=True)
class Elimination:
    """Step `i` removes `order[i]` and forms `cliques[i]`: that variable, then its neighbours."""

    scopes: Scopes
    """The cliques, for kernels."""
    sizes: Floats
    """The cells of each clique."""

    @cached_property
    def order(self) -> list[int]:
        return list(self.scopes.members[self.scopes.starts[:-1]].tolist())

    @cached_property
    def cliques(self) -> list[tuple[int, ...]]:
        members = self.scopes.members.tolist()
        return [tuple(members[start:stop]) for start, stop in pairwise(self.scopes.starts.tolist())]

    @property
    def largest(self) -> float:
        return float(self.sizes.max(initial=1.0))

    @cached_property
    def total(self) -> float:
        return float(self.sizes.sum())


def eliminate(
    scopes: Iterable[Sequence[int]] | Scopes,
    arities: Sequence[int] | Ints,
    *,
    last: Iterable[int] = (),
    soft_limit: float = math.inf,
    hard_limit: float = math.inf,
    seed: int | None = None,
) -> Elimination:
    """Eliminate every variable that occurs in `scopes`.

    Those in `last` go only when no other variable is left whose clique has at most `soft_limit`
    cells. The order ends early, with the first clique of more than `hard_limit` cells.
    Each `seed` perturbs the choices in its own way; the best of several is often much smaller.
    """
    starts, members = scopes if isinstance(scopes, Scopes) else Scopes.of(scopes)
    arities = np.array(arities, dtype=np.int64)
    if len(members) and not 0 <= members.min() <= members.max() < len(arities):
        raise ValueError("a scope holds a variable that has no arity")
    # The limit on the clique of each variable, in bits, past which it has to wait.
    limits = np.full(len(arities), math.log2(max(soft_limit, 0.5)) * _BIT + _ROUNDING)
    limits[list(last)] = -1
    weights, handicaps = arities, np.ones(len(arities))
    if seed is not None:
        rng = np.random.default_rng(seed)
        weights = np.minimum(arities, (1, 4, arities.max(initial=1))[rng.integers(3)])
        handicaps += rng.random(len(arities)) * (0.01, 0.3, 1.0)[rng.integers(3)]
    starts, members, sizes = _eliminate(
        starts, members, arities, weights, handicaps, limits, float(hard_limit)
    )
    return Elimination(Scopes(starts, members), sizes)


@inner_kernel
def _join(edges: Array, tallies: Ints, stale: Ints, one: int, other: int) -> None:
    """Add an edge, unless it is there."""
    if one == other or edges[one, other >> 6] >> (other & 63) & 1:
        return
    shared_weight = 0
    for word in range(edges.shape[1]):
        shared = edges[one, word] & edges[other, word]
        while shared:
            neighbour = word * 64 + trailing_zeros(shared)
            shared &= shared - 1
            shared_weight += tallies[_WEIGHT, neighbour]
            tallies[_FILL, neighbour] -= tallies[_WEIGHT, one] * tallies[_WEIGHT, other]
            stale[neighbour // _GROUP] = 1
    for _ in range(2):
        unshared_weight = tallies[_NEAR_WEIGHT, one] - shared_weight
        tallies[_FILL, one] += tallies[_WEIGHT, other] * unshared_weight
        tallies[_NEAR_WEIGHT, one] += tallies[_WEIGHT, other]
        tallies[_NEAR_BITS, one] += tallies[_BITS, other]
        edges[one, other >> 6] |= 1 << (other & 63)
        one, other = other, one


@inner_kernel
def _connect(
    edges: Array, tallies: Ints, stale: Ints, members: Ints, start: int, stop: int
) -> None:
    for one in range(start, stop):
        for other in range(start, one):
            _join(edges, tallies, stale, members[one], members[other])


@inner_kernel
def _detach(edges: Array, tallies: Ints, stale: Ints, variable: int, neighbour: int) -> None:
    """Take an edge from a variable whose neighbours are all joined to each other."""
    weight = tallies[_WEIGHT, variable]
    tallies[_NEAR_WEIGHT, neighbour] -= weight
    tallies[_NEAR_BITS, neighbour] -= tallies[_BITS, variable]
    shared_weight = tallies[_NEAR_WEIGHT, variable] - tallies[_WEIGHT, neighbour]
    tallies[_FILL, neighbour] -= weight * (tallies[_NEAR_WEIGHT, neighbour] - shared_weight)
    edges[neighbour, variable >> 6] &= ~(1 << (variable & 63))
    stale[neighbour // _GROUP] = 1


@inner_kernel
def _cheapest(
    tallies: Ints, handicaps: Floats, limits: Floats, stale: Ints, costs: Floats, winners: Ints
) -> int:
    """The variable of least fill, then of the smallest clique. A handicap of zero means gone."""
    best = 0
    for group in range(len(stale)):
        if stale[group]:
            stale[group], costs[group], winners[group] = 0, _GONE, -1
            for variable in range(group * _GROUP, min((group + 1) * _GROUP, len(handicaps))):
                if handicaps[variable]:
                    bits = tallies[_BITS, variable] + tallies[_NEAR_BITS, variable]
                    cost = (tallies[_FILL, variable] * 1024.0 + bits / _BIT) * handicaps[variable]
                    if bits > limits[variable]:
                        cost += _WAITING
                    if cost < costs[group]:
                        costs[group], winners[group] = cost, variable
        if costs[group] < costs[best]:
            best = group
    return winners[best]  # type: ignore[no-any-return]


@kernel
def _eliminate(
    starts: Ints,
    members: Ints,
    arities: Ints,
    weights: Ints,
    handicaps: Floats,
    limits: Floats,
    hard_limit: float,
) -> tuple[Ints, Ints, Floats]:
    count, groups = len(arities), len(arities) // _GROUP + 1
    edges, tallies = np.zeros((count, count // 64 + 1), np.int64), np.zeros((5, count), np.int64)
    stale, winners = np.empty(groups, np.int64), np.empty(groups, np.int64)
    costs, present, sizes = np.empty(groups), np.empty(count), np.empty(count)
    for variable in range(count):
        tallies[_WEIGHT, variable] = weights[variable]
        tallies[_BITS, variable] = int(math.log(arities[variable]) / math.log(2) * _BIT)
        present[variable], stale[variable // _GROUP] = 0, 1
    stale[groups - 1] = 1
    for variable in members:
        present[variable] = handicaps[variable]
    for scope in range(len(starts) - 1):
        _connect(edges, tallies, stale, members, starts[scope], starts[scope + 1])

    ends, cliques = np.empty(count + 1, np.int64), np.empty(8 * count, np.int64)
    steps = end = ends[0] = 0
    for _ in range(count):
        variable = _cheapest(tallies, present, limits, stale, costs, winners)
        if variable < 0:
            break
        if end + count > len(cliques):
            full, cliques = cliques, np.empty(2 * len(cliques), np.int64)
            for place in range(end):
                cliques[place] = full[place]
        start, cliques[end], sizes[steps] = end, variable, arities[variable]
        end += 1
        for word in range(edges.shape[1]):
            near = edges[variable, word]
            while near:
                cliques[end] = word * 64 + trailing_zeros(near)
                sizes[steps] *= arities[cliques[end]]
                near &= near - 1
                end += 1
        steps += 1
        ends[steps] = end
        if sizes[steps - 1] > hard_limit:
            break
        if tallies[_FILL, variable]:
            _connect(edges, tallies, stale, cliques, start + 1, end)
        for place in range(start + 1, end):
            _detach(edges, tallies, stale, variable, cliques[place])
        present[variable], stale[variable // _GROUP] = 0, 1
    return ends[: steps + 1], cliques[:end], sizes[:steps]
