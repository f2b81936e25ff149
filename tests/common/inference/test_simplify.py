import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnfarm.errors import InputError
from bnfarm.inference.clique_tree import CliqueTree
from bnfarm.inference.directed import directed
from bnfarm.inference.simplify import enter, model_factors
from bnfarm.model.evidence import Evidence
from bnfarm.model.network import Network, Node
from tests.support import joint_table, random_markov_model, random_network

models = st.builds(
    lambda make, seed, zeros, ties: make(seed, 5, zeros=zeros, ties=ties),
    st.sampled_from([random_network, random_markov_model]),
    st.integers(0, 9999),
    st.sampled_from([0.0, 0.2, 0.5]),
    st.booleans(),
)


def product_of(factors):
    product = np.full(factors.arities, math.exp(factors.log_scale))
    for states in np.ndindex(product.shape):
        for factor, offset in enumerate(factors.offsets):
            axes = range(factors.starts[factor], factors.starts[factor + 1])
            shift = sum(states[factors.members[axis]] * factors.strides[axis] for axis in axes)
            product[states] *= factors.values[offset + shift]
    return product


def supported_states(model, evidence):
    """Arc consistency by its definition."""
    left = [{evidence[v]} if v in evidence else set(range(n)) for v, n in enumerate(model.arities)]
    for _ in range(model.arities.sum()):
        for scope, table in zip(model.scopes, model.tables, strict=True):
            cells = [c for c in itertools.product(*(left[v] for v in scope)) if table[c] > 0]
            for axis, variable in enumerate(scope):
                left[variable] = {cell[axis] for cell in cells}
    return list(map(sorted, left))


@settings(max_examples=150)
@given(models, st.dictionaries(st.integers(0, 4), st.just(0), max_size=2))
def test_just_the_unsupported_states_go_and_the_product_stays(model, observed):
    left = supported_states(model, observed)
    if not all(left):
        with pytest.raises(InputError, match="impossible"):
            enter(model_factors(model), Evidence(observed), model)
        return
    simplified = enter(model_factors(model), Evidence(observed), model)
    assert simplified.states.tolist() == [state for states in left for state in states]
    assert product_of(simplified.factors) == pytest.approx(joint_table(model)[np.ix_(*left)])
    assert set(simplified.factors.members) == {v for v in range(5) if len(left[v]) > 1}


@given(models)
def test_the_directed_form_has_the_same_product(model):
    form = directed(model_factors(model))
    nodes = [
        Node(str(v), list("abc"[:arity]), table, list(map(str, parents)))
        for v, (arity, table, parents) in enumerate(
            zip(form.arities, form.tables, form.graph, strict=True)
        )
    ]
    network = Network(nodes)
    for states in itertools.product(*map(range, model.arities)):
        whole = (*states, *form.findings.values())
        cells = [
            t[tuple(whole[v] for v in s)]
            for s, t in zip(network.scopes, network.tables, strict=True)
        ]
        expected = [
            t[tuple(states[v] for v in s)] for s, t in zip(model.scopes, model.tables, strict=True)
        ]
        assert math.prod(cells) * math.exp(form.log_scale) == pytest.approx(math.prod(expected))


def test_zeros_make_a_grid_too_wide_for_any_tree_exact():
    """Each variable is the `or` of two, so the last one being off fixes all the others."""
    side, either = 40, [[1, 0], [0, 1], [0, 1], [0, 1]]
    nodes = [
        Node(
            f"V{row}_{column}",
            ["off", "on"],
            either,
            [f"V{row - 1}_{column}", f"V{row}_{column - 1}"],
        )
        if row and column
        else Node(f"V{row}_{column}", ["off", "on"], [0.9, 0.1])
        for row, column in np.ndindex(side, side)
    ]
    posterior = CliqueTree(Network(nodes)).posterior(Evidence({side * side - 1: 0}))
    assert posterior.log_p_evidence == pytest.approx(2 * (side - 1) * math.log(0.9))
    assert posterior.marginals[0] == pytest.approx([0.9, 0.1])
    assert posterior.marginals[side + 1].tolist() == [1, 0]
