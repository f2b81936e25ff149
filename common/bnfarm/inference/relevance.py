"""Which gaps of a case need to be summed out."""

import numpy as np

from bnfarm.arrays import Bools, Codes, Ints
from bnfarm.inference.factors import Factors, Scopes
from bnfarm.kernel import kernel
from bnfarm.model.dataset import MISSING
from bnfarm.model.graph import Graph, children, topological_order

IGNORED = -2
"""In place of `MISSING`: no table that has this gap is needed."""


def tables_holding(graph: Graph) -> Scopes:
    """For each variable, its own table and then those of its children."""
    return Scopes.of((v, *below) for v, below in enumerate(children(graph)))


def ignore_irrelevant(
    graph: Graph, tables: Factors, codes: Codes, is_target: Bools, checked: Bools
) -> None:
    """Mark as `IGNORED` each gap that is barren, or that is cut off from all that is asked.

    A barren gap has no target and no known cell below it, so its table sums to 1. A gap is cut off
    unless a chain of gaps that share tables joins it to a target or to a `checked` table.
    """
    order = np.array(topological_order(graph)[::-1], dtype=np.int64)
    _ignore(tables, tables_holding(graph), order, codes, is_target, checked)


@kernel
def _ignore(
    tables: Factors,
    holders: Scopes,
    children_first: Ints,
    codes: Codes,
    is_target: Bools,
    checked: Bools,
) -> None:
    count = len(children_first)
    barren, reached = np.empty(count, np.bool_), np.empty(count, np.bool_)
    waiting = np.empty(count, np.int64)
    for case in range(codes.shape[1]):
        top = 0
        for variable in children_first:
            gap, asked, fertile = codes[variable, case] == MISSING, is_target[variable], False
            barren[variable] = reached[variable] = False
            if gap:
                for place in range(holders.starts[variable] + 1, holders.starts[variable + 1]):
                    if not barren[holders.members[place]]:
                        fertile = True
                        asked |= checked[holders.members[place]]
                barren[variable] = not (fertile or asked)
                if asked or (fertile and checked[variable]):
                    reached[variable], waiting[top] = True, variable
                    top += 1
        while top:
            top -= 1
            variable = waiting[top]
            for place in range(holders.starts[variable], holders.starts[variable + 1]):
                table = holders.members[place]
                if not barren[table]:
                    for axis in range(tables.starts[table], tables.starts[table + 1]):
                        other = tables.members[axis]
                        if codes[other, case] == MISSING and not reached[other]:
                            reached[other], waiting[top] = True, other
                            top += 1
        for variable in range(count):
            if codes[variable, case] == MISSING and not reached[variable]:
                codes[variable, case] = IGNORED
