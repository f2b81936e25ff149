import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.errors import InputError, TooLargeError
from bnfarm.inference import missing
from bnfarm.inference.missing import complete, expected_counts, log_likelihoods
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.network import Network, Node
from tests.support import joint_table, random_cases, random_network


def with_gaps(network, rows, share, seed=0):
    codes = random_cases(network, rows, seed).codes.copy()
    codes[np.random.default_rng(seed + 1).random(codes.shape) < share] = MISSING
    return Dataset(network.names, network.labels, codes)


def agreeing(joint, case):
    """The joint table, with zeros where it contradicts a case."""
    known = tuple(slice(None) if state == MISSING else state for state in case)
    kept = np.zeros_like(joint)
    kept[known] = joint[known]
    return kept


def check_counts(network, data):
    joint = joint_table(network)
    parts = [agreeing(joint, case) for case in data.codes.T]
    logs = np.log([part.sum() for part in parts])
    posterior = sum(part / part.sum() for part in parts)
    counts, total = expected_counts(network, data)
    assert log_likelihoods(network, data) == pytest.approx(logs)
    assert total == pytest.approx(logs.sum())
    for child, parents in enumerate(network.graph):
        assert counts[child] == pytest.approx(
            np.einsum(posterior, range(joint.ndim), [*parents, child])
        )


@given(st.integers(0, 999), st.sampled_from([0, 0.1, 0.5, 1]), st.sampled_from([1, 30, 400]))
def test_counts_and_likelihoods_equal_those_of_the_joint_table(seed, share, rows):
    network = random_network(seed, zeros=0.2)
    check_counts(network, with_gaps(network, rows, share, seed))


def test_rows_too_large_together_go_apart_and_one_too_large_alone_is_refused(monkeypatch):
    network = random_network(3)
    data = with_gaps(network, 40, 0.7)
    monkeypatch.setattr(missing, "MAX_ROW_CELLS", 400)
    check_counts(network, data)
    monkeypatch.setattr(missing, "MAX_ROW_CELLS", 4)
    with pytest.raises(TooLargeError, match="missing cells of row"):
        expected_counts(network, data)


@pytest.mark.parametrize("seed", range(4))
def test_completions_follow_each_rows_joint_posterior(seed):
    network, copies = random_network(seed, variables=5, zeros=0.2), 20_000
    data, joint = with_gaps(network, 6, 0.6, seed), joint_table(network)
    completed = complete(network, data, copies, seed)
    assert completed.complete
    assert np.array_equal(completed.codes, complete(network, data, copies, seed).codes)
    for row, case in enumerate(data.codes.T):
        expected = agreeing(joint, case)
        expected *= copies / expected.sum()
        counts = np.zeros(joint.shape)
        np.add.at(counts, tuple(completed.codes[:, row :: data.rows]), 1)
        assert not counts[expected == 0].any()
        assert (np.abs(counts - expected) <= 5 * np.sqrt(expected) + 2).all()


def test_a_gap_with_thousands_of_known_children_does_not_underflow():
    signs = [Node(f"S{i}", "ab", [[0.1, 0.9], [0.2, 0.8]], ["Cause"]) for i in range(2000)]
    network = Network([Node("Cause", "xy", [0.5, 0.5]), *signs])
    data = Dataset(network.names, network.labels, [[MISSING]] + [[0]] * 2000)
    counts, total = expected_counts(network, data)
    assert counts[0] == pytest.approx([0, 1])
    assert total == pytest.approx(np.log(0.5) + 2000 * np.log(0.2))


def test_an_impossible_row_is_named():
    network = Network([Node("A", "xy", [1, 0]), Node("B", "xy", np.eye(2), ["A"])])
    data = Dataset(network.names, network.labels, [[0, MISSING], [0, 1]])
    assert log_likelihoods(network, data).tolist() == [0, -np.inf]
    with pytest.raises(InputError, match="row 2 probability zero"):
        expected_counts(network, data)
    with pytest.raises(InputError, match="row 2 probability zero"):
        complete(network, data, 1, 0)


def test_a_table_of_other_variables_is_refused():
    with pytest.raises(InputError, match="the network's variables"):
        log_likelihoods(random_network(0), random_cases(random_network(0, variables=3), 5))
