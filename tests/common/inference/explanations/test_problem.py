import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.errors import InputError, TooLargeError
from bnfarm.inference.explanations import problem
from bnfarm.inference.explanations.problem import ExplanationProblem
from bnfarm.model.network import Network, Node
from tests.explaining import cases, grid, random_case


@given(cases, st.sampled_from([0, 12, 2**14]))
def test_every_configuration_has_its_brute_force_value(case, small_clique):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(problem, "_SMALL_CLIQUE", small_clique)
        evaluator = ExplanationProblem(case.network, case.evidence, case.over)
    values = evaluator.evaluate(list(np.ndindex(case.joint.shape)))
    assert np.exp(values) == pytest.approx(case.joint.ravel(), rel=1e-12, abs=0)
    assert math.exp(evaluator.log_p_evidence) == pytest.approx(case.joint.sum(), rel=1e-12, abs=0)


def test_a_value_has_the_same_bits_in_any_block_and_lane(monkeypatch):
    monkeypatch.setattr(problem, "_SMALL_CLIQUE", 0)
    network = grid(6)
    evaluator = ExplanationProblem(network, {"V35": "b"}, network.variables[:30:3])
    rows = np.random.default_rng(0).integers(0, 2, (203, 10))
    whole = evaluator.evaluate(rows)
    for size in (1, 7, 64, 65):
        parts = [evaluator.evaluate(rows[at : at + size]) for at in range(0, len(rows), size)]
        assert np.concatenate(parts).tobytes() == whole.tobytes()
    assert evaluator.evaluate(rows[::-1]).tobytes() == whole[::-1].tobytes()


@pytest.mark.parametrize("small_clique", [0, 2**14])
def test_a_cause_outweighed_past_the_range_of_floats_still_counts(monkeypatch, small_clique):
    """120 signs favour one cause by 1e720, and then the explanation rules that cause out."""
    monkeypatch.setattr(problem, "_SMALL_CLIQUE", small_clique)
    states = ["on", "off"]
    signs = [Node(f"S{i}", states, [[1, 0], [1e-6, 1 - 1e-6]], ["Cause"]) for i in range(120)]
    copy = Node("Copy", states, [[1, 0], [0, 1]], ["Cause"])
    network = Network([Node("Cause", states, [0.5, 0.5]), copy, *signs])
    evaluator = ExplanationProblem(network, {}, network.variables[1:])
    values = evaluator.evaluate([[0] * 121, [1] + [0] * 120, [0] * 120 + [1]])
    assert values == pytest.approx([math.log(0.5), math.log(0.5) + 120 * math.log(1e-6), -math.inf])


def test_any_integer_layout_gives_the_same_values():
    case = random_case(3)
    evaluator = ExplanationProblem(case.network, case.evidence, case.over)
    rows = np.array(list(np.ndindex(case.joint.shape)), dtype=np.int16)
    frozen = np.frombuffer(rows.tobytes(), dtype=np.int16).reshape(rows.shape)
    for other in (
        rows.tolist(),
        rows.astype(np.uint64),
        rows.astype(">i2"),
        rows.T.copy().T,
        frozen,
    ):
        assert np.array_equal(evaluator.evaluate(other), evaluator.evaluate(rows))
    assert evaluator.evaluate([]).shape == (0,)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.array([[0, 0], [0, 2]], dtype=np.int16), "configuration 1 gives V1 the state 2"),
        (np.array([[-1, 0]], dtype=np.int16), "gives V0 the state -1"),
        ([[0, 65536]], "the state 65536"),
        ([[0.0, 1.0]], "not integers"),
        ([0, 1], "shape"),
        ([[0, 1, 0]], "shape"),
        ([[0, 1], [0]], "differ in length"),
    ],
)
def test_bad_configurations_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        ExplanationProblem(grid(2), {}, ["V0", "V1"]).evaluate(rows)


@pytest.mark.parametrize("side", [24, 60])
def test_a_network_too_wide_to_sum_over_is_refused(side):
    with pytest.raises(TooLargeError, match="the limit is 16 MB"):
        ExplanationProblem(grid(side), {}, [f"V{side * side - 1}"], memory=16)
