"""Any product of factors as a Bayesian network with findings, which is what sampling needs."""

import math
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Floats, Ints
from bnfarm.inference.factors import Factors, split_tables
from bnfarm.model.graph import Graph, children

# Row sums that differ by less are taken as equal, as they are in a network.
_ROUNDING = 1e-12


class Directed(NamedTuple):
    """The probability of some states and the findings, times `exp(log_scale)`, is the product."""

    graph: Graph
    arities: Ints
    tables: list[Floats]
    findings: dict[int, int]
    log_scale: float = 0.0


def directed(factors: Factors) -> Directed:
    """The factors must be packed. Their variables keep their numbers, and more are added.

    A factor becomes the table of its last variable where it can. Any other, and what normalising
    takes out of one, becomes the probability of a finding on a new variable.
    """
    arities, scopes = factors.arities.tolist(), factors.scopes.lists()
    given = split_tables(factors.values, [tuple(arities[v] for v in scope) for scope in scopes])
    own = _own_factors(scopes, len(arities))
    graph: list[tuple[int, ...]] = []
    tables: list[Floats] = []
    spare = [(scopes[f], given[f]) for f in sorted(set(range(len(scopes))) - set(own.values()))]
    for variable, arity in enumerate(arities):
        parents = scopes[own[variable]][:-1] if variable in own else []
        table = given[own[variable]] if variable in own else np.ones(arity)
        sums = table.sum(axis=-1, keepdims=True)
        graph.append(tuple(parents))
        tables.append(np.divide(table, sums, out=np.full_like(table, 1 / arity), where=sums > 0))
        spare.append((parents, sums[..., 0]))
    log_scale = factors.log_scale
    for scope, table in spare:
        largest = float(table.max())
        log_scale += math.log(largest)
        if table.min() < largest * (1 - _ROUNDING):
            graph.append(tuple(scope))
            tables.append(np.stack([1 - table / largest, table / largest], axis=-1))
    findings = dict.fromkeys(range(len(arities), len(graph)), 1)
    return Directed(
        tuple(graph), np.array(arities + [2] * len(findings)), tables, findings, log_scale
    )


def _own_factors(scopes: list[list[int]], variables: int) -> dict[int, int]:
    """For each variable the first factor that ends in it, less enough to break all cycles."""
    own = {scope[-1]: factor for factor, scope in reversed(list(enumerate(scopes)))}
    parents = [scopes[own[v]][:-1] if v in own else [] for v in range(variables)]
    waiting, below = list(map(len, parents)), children(parents)
    ready, stuck = [v for v in range(variables) if not waiting[v]], 0
    for _ in range(variables):
        if not ready:
            stuck = next(v for v in range(stuck, variables) if waiting[v] > 0)
            ready, waiting[stuck] = [stuck], 0
            del own[stuck]
        for child in below[ready.pop()]:
            waiting[child] -= 1
            if not waiting[child]:
                ready.append(child)
    return own
