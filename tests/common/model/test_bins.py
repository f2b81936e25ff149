import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.model.bins import bin_labels, equal_count_edges, find_bin, state_order

NUMBERS = st.floats(-1e30, 1e30)


@given(st.lists(NUMBERS, min_size=1, max_size=5, unique=True).map(sorted), NUMBERS)
def test_the_labels_alone_place_a_number(edges, value):
    labels = bin_labels(edges)
    assert sorted(labels, key=state_order) == labels
    for number in (value, *edges):
        assert find_bin(labels, repr(number)) == sum(edge <= number for edge in edges)


@given(st.lists(NUMBERS, min_size=1, max_size=60), st.integers(2, 6))
def test_no_bin_is_empty_and_none_is_lost(values, bins):
    edges = equal_count_edges(np.array(values), np.ones(len(values), dtype=int), bins)
    held = {sum(edge <= value for edge in edges) for value in values}
    assert held == set(range(len(edges) + 1))
    assert len(held) == min(bins, len(set(values)))


def test_one_very_common_value_takes_one_bin():
    counts = np.array([900] + [1] * 90)
    assert equal_count_edges(np.arange(91.0), counts, 4) == (0.5, 31, 61)


def test_only_numbers_fall_in_bins():
    assert [find_bin(bin_labels([3]), text) for text in ("nan", "0_5", "x")] == [None] * 3


def test_a_very_common_value_leaves_the_other_bins_even():
    values = np.arange(91.0)
    for common, edges in [(0, (1, 31, 61)), (30, (30, 31, 61)), (90, (30, 60, 90))]:
        counts = np.where(values == common, 1000, 1)
        assert tuple(np.ceil(equal_count_edges(values, counts, 4))) == edges


def test_a_number_finds_the_one_state_that_equals_it():
    assert find_bin(["none", "1", "2"], "2.0") == 2
    assert find_bin(["1.1", "1.10"], "1.100") is None
