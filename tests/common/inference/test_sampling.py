import numpy as np
import pytest

from bnfarm.errors import InputError, TooLargeError
from bnfarm.inference.sampling import sample, sample_codes
from tests.support import joint_table, random_network


@pytest.mark.parametrize("seed", range(6))
def test_cases_follow_the_joint_table_and_avoid_its_zeros(seed):
    network = random_network(seed, variables=4, most_states=7, zeros=0.3)
    expected = joint_table(network) * 100_000
    counts = np.zeros(expected.shape)
    np.add.at(counts, tuple(sample(network, 100_000, seed).codes), 1)
    assert not counts[expected == 0].any()
    assert (np.abs(counts - expected) <= 5 * np.sqrt(expected) + 2).all()


def test_more_rows_begin_with_the_same_cases_and_another_seed_with_others():
    network = random_network(1)
    few = sample(network, 700, seed=3).codes
    assert np.array_equal(sample(network, 2000, seed=3).codes[:, :700], few)
    assert not np.array_equal(sample(network, 700, seed=4).codes, few)


def test_counts_serve_as_tables():
    codes = sample_codes(
        ((1,), ()), [2, 2], [np.array([[0, 5], [3, 0]]), np.array([1, 3])], 9999, 0
    )
    assert np.array_equal(codes[0], 1 - codes[1])
    assert codes[1].mean() == pytest.approx(0.75, abs=0.02)


def test_tables_of_the_wrong_size_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        sample_codes(((), (0,)), [2, 2], [np.ones(2), np.ones(2)], 1, 0)


@pytest.mark.parametrize(("rows", "error"), [(0, InputError), (10**12, TooLargeError)])
def test_no_rows_and_too_many_are_refused(rows, error):
    with pytest.raises(error):
        sample(random_network(0), rows)
