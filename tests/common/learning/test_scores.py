import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.learning.counts import family_counts
from bnfarm.learning.fit import fit_tables
from bnfarm.learning.scores import family_scores
from bnfarm.model.dataset import Dataset


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=40))
def test_bayesian_scores_are_the_probability_of_predicting_each_case_in_turn(cases):
    data = Dataset("AB", ["wxyz", "uvw"], np.transpose(cases))
    for score, prior in (("k2", Fraction(1)), ("bdeu", Fraction(5, 12))):
        seen, exact = [], Fraction(1)
        for case in cases:
            in_row = sum(parent == case[0] for parent, _ in seen)
            exact *= (seen.count(case) + prior) / (in_row + 3 * prior)
            seen.append(case)
        assert family_scores(data, ((), (0,)), score, 5)[1] == pytest.approx(math.log(exact))


def test_counts_have_the_axes_of_a_table_and_skip_missing_cells():
    data = Dataset("ABC", ["xy", "xyz", "xy"], [[0, 1, 1, -1], [2, 0, 0, 1], [1, 0, 0, 0]])
    counts = family_counts(data, 2, [1, 0])
    assert counts.shape == (3, 2, 2)
    assert (counts[2, 0, 1], counts[0, 1, 0], counts.sum()) == (1, 2, 3)


def test_the_prior_is_spread_over_the_table_and_unseen_rows_are_uniform():
    data = Dataset("AB", ["xy", "xy"], [[0, 0, 0, 0], [0, 0, 0, 1]])
    assert fit_tables(data, ((), (0,)), 0)[1].tolist() == [[0.75, 0.25], [0.5, 0.5]]
    assert fit_tables(data, ((), (0,)), 4)[1][0] == pytest.approx([4 / 6, 2 / 6])
