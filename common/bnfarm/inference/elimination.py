"""Choosing the order in which every exact engine eliminates variables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnfarm.arrays import Floats, Ints
from bnfarm.inference.factors import Scopes
from bnfarm.inference.min_fill import BIT, VERTEX, greedy_cliques

# One more try at an order takes as long as working through so many cells for each variable.
CELLS_PER_TRY = 200
# Later tries seldom find a better order.
_MOST_TRIES = 128
# No number of tries has shrunk an order by more than this factor.
_HOPELESS = 256
# More than the bits that rounding adds to a clique's size.
_ROUNDING = 256


@dataclass(frozen=True)
class Elimination:
    """Step `i` removes `order[i]` and forms clique `i`: that variable, then its neighbours."""

    cliques: Scopes
    sizes: Floats
    """The cells of each clique."""

    @cached_property
    def order(self) -> list[int]:
        return list(self.cliques.members[self.cliques.starts[:-1]].tolist())

    @cached_property
    def total(self) -> float:
        return float(self.sizes.sum())

    def resized(self, arities: Ints) -> "Elimination":
        """The same order for variables that have lost states."""
        starts, members = self.cliques
        sizes = np.multiply.reduceat(arities[members].astype(np.float64), starts[:-1])
        return Elimination(self.cliques, sizes)


def choose_order(
    scopes: Scopes,
    arities: Ints,
    most_cells: float,
    *,
    cells_per_try: float = CELLS_PER_TRY,
    last: Sequence[int] = (),
    soft_limit: float = math.inf,
    seed: int = 0,
) -> Elimination | None:
    """The best of several greedy orders, or None if its cliques have more than `most_cells` in all.

    The larger the cliques, the more orders are worth trying. A caller that will use the order many
    times lowers `cells_per_try`. See `eliminate` for the rest.
    """

    def attempt(number: int, limit: float) -> Elimination:
        seeded = number or None
        return eliminate(
            scopes, arities, last=last, soft_limit=soft_limit, hard_limit=limit, seed=seeded
        )

    best = attempt(seed * _MOST_TRIES, most_cells * _HOPELESS)
    cells_of_a_try = cells_per_try * np.count_nonzero(arities > 1)
    for tries in range(1, _MOST_TRIES):
        # With each try that fails to fit, a smaller excess is reason to give up.
        hopeless = best.total > most_cells * _HOPELESS / tries
        if hopeless or min(best.total, most_cells) <= tries * cells_of_a_try:
            break
        other = attempt(seed * _MOST_TRIES + tries, best.total)
        if other.total < best.total:
            best = other
    return best if best.total <= most_cells else None


def eliminate(
    scopes: Scopes,
    arities: Ints,
    *,
    keep: Sequence[int] = (),
    last: Sequence[int] = (),
    soft_limit: float = math.inf,
    hard_limit: float = math.inf,
    seed: int | None = None,
) -> Elimination:
    """One greedy order of the variables that occur in `scopes`, but for those to `keep`.

    Those in `last` go only when no other variable is left whose clique has at most `soft_limit`
    cells. The order ends early, with the first clique of more than `hard_limit` cells.
    Each `seed` perturbs the choices in its own way; the best of several is often much smaller.
    """
    starts, members = scopes
    if len(members) and not 0 <= members.min() <= members.max() < len(arities):
        raise ValueError("a scope holds a variable that has no arity")
    vertices = np.zeros(len(arities), dtype=VERTEX)
    vertices["arity"] = vertices["weight"] = arities
    vertices["most_bits"] = math.log2(max(soft_limit, 0.5)) * BIT + _ROUNDING
    vertices["most_bits"][list(last)] = -1
    vertices["handicap"][members] = 1
    vertices["handicap"][list(keep)] = 0
    if seed is not None:
        # No one weighting of edges, and no one amount of noise, is best on all graphs.
        rng = np.random.default_rng(seed)
        vertices["weight"] = np.minimum(arities, (1, 4, arities.max(initial=1))[rng.integers(3)])
        vertices["handicap"] *= 1 + rng.random(len(arities)) * (0.01, 0.3, 1.0)[rng.integers(3)]
    starts, members, sizes = greedy_cliques(starts, members, vertices, float(hard_limit))
    return Elimination(Scopes(starts, members), sizes)
