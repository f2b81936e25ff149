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


def test_aligning_matches_variables_and_states_by_name():
    aligned = DATA.aligned(Domain(["B", "A"], [["w", "v", "u"], ["y", "x"]]))
    assert aligned.codes.tolist() == [[1, MISSING, 2], [1, 0, 0]]
    with pytest.raises(InputError, match="A has no state 'y'"):
        DATA.aligned(Domain(["A"], [["x", "z"]]))
