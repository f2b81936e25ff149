"""Holding a few variables fixed, so that the others can be eliminated in small cliques."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Array, Genes
from bnfarm.inference.elimination import Elimination, eliminate
from bnfarm.inference.simplify import Simplified

NARROW_CELLS = 2**18
"""A tree with so many takes no longer to fill than to plan."""

WIDEST_CLIQUE = 2.0**200
"""An order is not followed further, as it gets slow and its sizes would overflow."""


class Narrowed(NamedTuple):
    model: Simplified
    elimination: Elimination
    held: list[int]


def cutset(elimination: Elimination, model: Simplified, ease: Array) -> Iterator[tuple[int, float]]:
    """Variables to hold, in turn, each with the cells of all cliques once it is held.

    The next is the one whose saving in cells times its `ease` is highest, and is never zero.
    """
    arities, (starts, members) = model.factors.arities, elimination.cliques
    cliques = np.arange(len(starts) - 1).repeat(np.diff(starts))
    sizes, worth = elimination.sizes.copy(), ease * (1 - 1 / arities)
    while (savings := np.bincount(members, sizes[cliques], len(arities)) * worth).any():
        variable = int(savings.argmax())
        sizes[cliques[members == variable]] /= arities[variable]
        worth[variable] = 0
        yield variable, float(sizes.sum())


def narrowed(model: Simplified, states: Genes, ease: Array, most_cells: int) -> Narrowed | None:
    """Hold variables at their `states`, as the model numbers them, until the cliques are small.

    A variable whose state zeros have ruled out stays free. None if too few can be held.
    """
    held: list[int] = []
    ease = ease.astype(np.float64)
    while True:
        factors = model.factors
        elimination = eliminate(factors.scopes, factors.arities, hard_limit=WIDEST_CLIQUE)
        if elimination.total <= most_cells:
            return Narrowed(model, elimination, held)
        # Half way, in bits: zeros and a new order then do much of the rest.
        enough, batch = math.sqrt(elimination.total * most_cells) / 2, []
        for variable, cells in cutset(elimination, model, ease):
            batch.append(variable)
            if cells <= enough:
                break
        if not batch:
            return None
        model, taken = _hold_where_possible(model, batch, states)
        held += taken
        ease[batch] = 0


def _hold_where_possible(
    model: Simplified, variables: list[int], states: Genes
) -> tuple[Simplified, list[int]]:
    if rest := model.restricted(model.holding(variables, states)):
        return rest, variables
    possible, held = np.ones(len(model.states), dtype=np.bool_), []
    for variable in variables:
        if (fewer := model.supported(possible & model.holding([variable], states))) is not None:
            possible = fewer
            held.append(variable)
    return model.only(possible), held
