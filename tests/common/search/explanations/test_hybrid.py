import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnfarm.inference.explanations.query import Query
from bnfarm.model.network import Network, Node
from bnfarm.search.explanations.base import ExplanationSettings
from bnfarm.search.explanations.hybrid import Hybrid
from bnfarm.search.explanations.hybrid_moves import Moves
from tests.explaining import cases, explain, grid


def mass(result):
    return sum(found.probability for found in result.explanations)


@settings(max_examples=20)
@given(cases.filter(lambda case: case.joint.size < 400), st.sampled_from([2, 30, None]))
def test_it_asks_for_every_configuration_once_and_then_ends(case, population):
    search, asked = Hybrid(ExplanationSettings(*Query.named(*case[:3]), 5, 0, population)), []
    while len(genes := search.ask()):
        asked += map(tuple, genes.tolist())
        with np.errstate(divide="ignore"):
            search.tell(genes, np.log(case.joint[tuple(genes.T)]))
    assert sorted(asked) == list(np.ndindex(case.joint.shape))
    assert search.best()[1] == pytest.approx(case.ranked()[:5])


def test_it_finds_nearly_all_of_the_top_mass_of_a_grid():
    network = grid(8)
    query = network, {"V63": "a", "V21": "b"}, network.variables[:62:2]
    found = explain(*query, k=50, search="hybrid")
    assert found.evaluations == 5000
    assert mass(found) > 0.995 * mass(explain(*query, k=50))


def test_it_copes_when_almost_every_configuration_is_impossible():
    """Twelve chains of copies: one configuration in 3**50 is possible, and two ends are seen."""
    rng, nodes, states = np.random.default_rng(0), [], ["a", "b", "c"]
    for chain in range(12):
        nodes.append(Node(f"C{chain}_0", states, rng.dirichlet([3, 3, 3])))
        for link in range(1, 5):
            nodes.append(Node(f"C{chain}_{link}", states, np.eye(3), [f"C{chain}_{link - 1}"]))
    query = Network(nodes), {"C0_4": "b", "C1_4": "c"}
    assert mass(explain(*query, k=10, search="hybrid")) > 0.99 * mass(explain(*query, k=10))


def test_variables_of_one_state_are_no_trouble():
    network = Network([Node("A", ["only"], [1]), Node("B", ["only"], [[1]], ["A"])])
    assert mass(explain(network, search="hybrid")) == 1


def test_a_move_that_paid_is_tried_on_the_others_that_it_fits():
    moves = Moves()
    parent, child = np.array([[[0, 0, 0]], [[1, 2, 0]]], dtype=np.int16)
    moves.learn(parent, np.array([-5.0]), child, np.array([-3.0]))
    elite = np.array([[0, 1, 1], [0, 0, 1]], dtype=np.int16)
    parents, children = moves.promising(
        elite, np.array([-1.0, -2.0]), lambda genes: np.ones(len(genes), dtype=bool), 5
    )
    assert (parents.tolist(), children.tolist()) == ([1], [[1, 2, 1]])
