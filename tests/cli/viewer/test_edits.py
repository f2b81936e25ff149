import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from bnfarm.errors import InputError, TooLargeError
from bnfarm.model.network import BadRowError, Network, Node
from bnfarm_cli.viewer.edits import Edit
from tests.support import joint_table, random_network

EDIT = TypeAdapter(Edit)
RAIN = Network(
    [
        Node("Rain", ["heavy", "light", "none"], [0.1, 0.3, 0.6]),
        Node("Lawn", ["wet", "dry"], [[1, 0], [0.6, 0.4], [0.2, 0.8]], ["Rain"]),
    ]
)


def edited(network, edit, **details):
    return EDIT.validate_python({"edit": edit, **details}).apply(network)


@given(st.integers(0, 10**6), st.integers(0, 4))
def test_a_new_state_changes_no_probability_and_can_be_removed_again(seed, variable):
    network = random_network(seed, 5)
    wider, new = edited(network, "add state", variable=variable), network.arities[variable]
    assert np.delete(joint_table(wider), new, variable) == pytest.approx(joint_table(network))
    back = edited(wider, "remove state", variable=variable, state=int(new))
    assert joint_table(back) == pytest.approx(joint_table(network))


@given(st.integers(0, 10**6))
def test_a_new_arc_changes_no_probability_and_can_be_removed_again(seed):
    network = edited(random_network(seed, 4), "add variable")
    linked = edited(network, "add arc", parent=4, variable=seed % 4)
    assert ("Variable5", f"V{seed % 4}") in linked.arcs
    assert joint_table(linked) == pytest.approx(joint_table(network))
    assert edited(linked, "remove arc", parent=4, variable=seed % 4) == network


def test_renaming_keeps_arcs_and_tables():
    network = edited(RAIN, "rename variable", variable=0, name=" Storm ")
    network = edited(network, "rename state", variable=0, state=1, name="mild")
    assert network.arcs == [("Storm", "Lawn")]
    assert network.states("Storm") == ["heavy", "mild", "none"]
    assert np.array_equal(joint_table(network), joint_table(RAIN))


def test_removing_a_parent_averages_its_childs_rows():
    network = edited(RAIN, "remove variable", variable=0)
    assert network.variables == ["Lawn"]
    assert network.table("Lawn") == pytest.approx([0.6, 0.4])


def test_the_other_states_share_the_probability_of_a_removed_one():
    network = edited(RAIN, "remove state", variable=0, state=1)
    assert network.table("Rain") == pytest.approx([1 / 7, 6 / 7])
    assert network.table("Lawn").tolist() == [[1, 0], [0.2, 0.8]]
    assert edited(RAIN, "remove state", variable=1, state=0).table("Lawn").tolist() == [[1]] * 3


@pytest.mark.parametrize("row", [[0.02, 0.99], [1.5, -0.5], [float("nan"), 1]])
def test_a_bad_row_is_pointed_at(row):
    with pytest.raises(BadRowError) as caught:
        edited(RAIN, "set rows", variable=1, rows={0: [0.5, 0.5], 2: row})
    assert caught.value.row == 2


def test_thirds_need_only_three_decimals():
    network = edited(RAIN, "set rows", variable=0, rows={0: [0.333] * 3})
    assert network.table("Rain") == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("edit", "details", "message"),
    [
        ("add arc", {"parent": 1, "variable": 0}, "cycle: .*Lawn -> Rain"),
        ("add arc", {"parent": 0, "variable": 0}, "cycle"),
        ("add arc", {"parent": 0, "variable": 1}, "twice"),
        ("remove arc", {"parent": 1, "variable": 0}, "no such arc"),
        ("rename variable", {"variable": 1, "name": "Rain"}, "two variables"),
        ("rename state", {"variable": 1, "state": 0, "name": "dry"}, "two states"),
        ("remove state", {"variable": 1, "state": 2}, "no such"),
        ("remove variable", {"variable": 2}, "no such"),
        ("set rows", {"variable": 1, "rows": {0: [1.0]}}, "needs 2"),
    ],
)
def test_a_wrong_edit_is_refused(edit, details, message):
    with pytest.raises(InputError, match=message):
        edited(RAIN, edit, **details)


def test_an_arc_that_would_make_a_huge_table_is_refused():
    states = list(map(str, range(5000)))
    network = Network(Node(name, states, np.full(5000, 1 / 5000)) for name in "AB")
    with pytest.raises(TooLargeError):
        edited(network, "add arc", parent=0, variable=1)
