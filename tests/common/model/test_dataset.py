import copy
import pickle

import numpy as np
import pytest

from bnfarm.errors import InputError
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.domain import Domain

DATA = Dataset(["A", "B"], [["x", "y"], ["u", "v"]], [[0, 1, 1], [1, MISSING, 0]])


def test_missing_cells_are_counted_under_no_state():
    assert DATA.counts("B") == {"u": 1, "v": 1}
    assert not DATA.complete
    assert DATA.take([0, 2]).complete


@pytest.mark.parametrize("code", [2, -2, 65536])
def test_a_code_that_is_no_state_is_refused(code):
    with pytest.raises(InputError, match="a code of A"):
        Dataset(["A"], [["x", "y"]], [[0, code]])


def test_writing_to_the_given_array_does_not_change_the_cases():
    codes = np.array([[0, 1, 1]], dtype=np.int16)
    data = Dataset(["A"], [["x", "y"]], codes)
    codes[:] = 30_000
    assert data.codes.tolist() == [[0, 1, 1]]


@pytest.mark.parametrize("data", [DATA, copy.deepcopy(DATA), pickle.loads(pickle.dumps(DATA))])
def test_what_kernels_index_by_cannot_be_written(data):
    assert data.codes.tolist() == [[0, 1, 1], [1, MISSING, 0]]
    for array in (data.codes, data.arities):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 9


def test_aligning_matches_variables_and_states_by_name():
    aligned = DATA.aligned(Domain(["B", "A"], [["w", "v", "u"], ["y", "x"]]))
    assert aligned.codes.tolist() == [[1, MISSING, 2], [1, 0, 0]]
    with pytest.raises(InputError, match="A has no state 'y'"):
        DATA.aligned(Domain(["A"], [["x", "z"]]))
