import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.inference import elimination
from bnfarm.inference.factors import Scopes

# Indices past 64 reach a second word of the bitsets, and a third group of costs.
VARIABLES = st.sampled_from([0, 1, 2, 3, 30, 31, 32, 33, 63, 64, 65, 69])
SCOPES = st.lists(st.lists(VARIABLES, max_size=3, unique=True), max_size=20)
ARITIES = [1 + index % 4 for index in range(70)]


def eliminate(scopes, arities, **options):
    return elimination.eliminate(Scopes.of(scopes), np.array(arities), **options)


def cells(variables):
    return math.prod(ARITIES[variable] for variable in variables)


def replay(scopes, order):
    """Each variable of an order, with the neighbours that all variables have before it goes."""
    near = {v: {u for s in scopes if v in s for u in s} - {v} for scope in scopes for v in scope}
    for variable in order:
        yield variable, near
        clique = near.pop(variable)
        for other in clique:
            near[other] = (near[other] | clique) - {other, variable}
    assert not near


@given(SCOPES, st.none() | st.integers(0, 99))
def test_the_cliques_are_those_of_the_order(scopes, seed):
    found = eliminate(scopes, ARITIES, seed=seed)
    cliques = [(v, *sorted(near[v])) for v, near in replay(scopes, found.order)]
    assert list(map(tuple, found.cliques.lists())) == cliques
    assert found.total == sum(map(cells, cliques))
    assert found.sizes.tolist() == list(map(cells, cliques))


@given(SCOPES)
def test_each_step_adds_the_least_weight_of_edges(scopes):
    for variable, near in replay(scopes, eliminate(scopes, ARITIES).order):
        fills = {
            v: sum(cells(pair) for pair in combinations(others, 2) if pair[0] not in near[pair[1]])
            for v, others in near.items()
        }
        assert fills[variable] == min(fills.values())


@given(SCOPES, st.sets(VARIABLES), st.sampled_from([1, 6, 24, math.inf]))
def test_last_variables_wait_while_another_has_a_small_clique(scopes, last, limit):
    order = eliminate(scopes, ARITIES, last=last, soft_limit=limit).order
    for variable, near in replay(scopes, order):
        small = {v for v in near.keys() - last if cells(near[v] | {v}) <= limit}
        assert not small or variable in small


def test_the_order_ends_at_the_first_clique_past_the_hard_limit():
    found = eliminate([(0,), range(1, 9)], [2] * 9, hard_limit=100)
    assert (len(found.order), found.sizes.max()) == (2, 256)


def test_a_hub_goes_after_its_thousands_of_leaves():
    assert eliminate([(0, leaf) for leaf in range(1, 5000)], [2] * 5000).sizes.max() == 4


def test_a_variable_without_an_arity_is_refused():
    with pytest.raises(ValueError, match="no arity"):
        eliminate([(0, 2)], [2, 2])
