import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bnfarm.model.constraints import Constraints
from bnfarm.model.equivalence import turned_toward, undirected_parents

VARIABLES = 6


def arcs_of(graph):
    return {(parent, child) for child, parents in enumerate(graph) for parent in parents}


def graph_of(arcs):
    return tuple(tuple(sorted(p for p, c in arcs if c == child)) for child in range(VARIABLES))


def colliders(arcs):
    return {
        (one, other, child)
        for (one, child), (other, same) in itertools.product(arcs, arcs)
        if child == same and one < other and not {(one, other), (other, one)} & arcs
    }


def equivalents(arcs):
    """Verma and Pearl (1990): the acyclic graphs with the same skeleton and colliders."""
    turned = {
        frozenset(arc if rank[arc[0]] < rank[arc[1]] else arc[::-1] for arc in arcs)
        for rank in itertools.permutations(range(VARIABLES))
    }
    return [other for other in turned if colliders(other) == colliders(arcs)]


def random_arcs(rng):
    pairs = itertools.combinations(rng.permutation(VARIABLES).tolist(), 2)
    density = rng.choice([0.3, 0.6, 0.85])
    return {pair for pair in pairs if rng.random() < density}


@settings(max_examples=200)
@given(st.integers(0, 10**6))
def test_an_arc_is_undirected_if_an_equivalent_graph_within_all_that_is_known_reverses_it(seed):
    rng = np.random.default_rng(seed)
    arcs = random_arcs(rng)
    required, one_way = ({arc for arc in sorted(arcs) if rng.random() < 0.1} for _ in range(2))
    were_set = {v for v in range(VARIABLES) if rng.random() < 0.07}
    permitted = ~np.eye(VARIABLES, dtype=bool)
    for parent, child in one_way:
        permitted[parent, child] = False
    fixed = required | one_way | {arc for arc in arcs if set(arc) & were_set}
    expected = set().union(*(arcs - other for other in equivalents(arcs) if fixed <= other))
    constraints = Constraints(graph_of(required), permitted)
    assert arcs_of(undirected_parents(graph_of(arcs), constraints, were_set)) == expected


@given(st.integers(0, 10**6))
def test_a_graph_is_turned_all_the_way_to_an_equivalent_one(seed):
    arcs = random_arcs(np.random.default_rng(seed))
    for other in equivalents(arcs)[:20]:
        model = graph_of(other)
        assert turned_toward(graph_of(arcs), model, Constraints.none(VARIABLES), ()) == model
