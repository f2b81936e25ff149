import random
from graphlib import TopologicalSorter

import numpy as np
import pytest

from bnfarm.errors import InputError, TooLargeError
from bnfarm.model.evidence import Evidence
from bnfarm.model.graph import topological_order
from bnfarm.model.network import Network, Node

RAIN = Node("Rain", ["yes", "no"], [0.2, 0.8])


def lawn(table, parents=("Rain",)):
    return Node("Lawn", ["wet", "damp", "dry"], table, parents)


def test_a_table_may_be_flat_or_nested():
    nested = Network([RAIN, lawn([[0.5, 0.25, 0.25], [0, 0.5, 0.5]])])
    assert nested == Network([RAIN, lawn([0.5, 0.25, 0.25, 0, 0.5, 0.5])])
    assert nested.table("Lawn")[1].tolist() == [0, 0.5, 0.5]
    assert nested.arcs == [("Rain", "Lawn")]


def test_a_rounded_row_is_normalised_once():
    network = Network([RAIN, lawn([[0.33, 0.33, 0.33], [0.1, 0.2, 0.7]])])
    assert network.table("Lawn")[0] == pytest.approx([1 / 3] * 3, abs=1e-15)
    assert network.table("Lawn")[1].tolist() == [0.1, 0.2, 0.7]
    assert Network(network.nodes) == network


def test_changing_the_callers_array_does_not_change_the_network():
    table = np.array([0.2, 0.8])
    network = Network([Node("Rain", ["yes", "no"], table)])
    table[:] = 0.5
    assert network.table("Rain").tolist() == [0.2, 0.8]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([RAIN, lawn([[1, 0, 0], [0.9, 0.5, 0]])], "Lawn given Rain=no sum to 1.4"),
        ([RAIN, lawn([[1.5, -0.5, 0], [1, 0, 0]])], "Lawn given Rain=yes include -0.5"),
        ([RAIN, lawn([[np.nan, 1, 0], [1, 0, 0]])], "include nan"),
        ([RAIN, lawn([[1, 0], [1, 0], [1, 0]])], r"shape \(3, 2\), not \(2, 3\)"),
        ([RAIN, lawn([[1, 0, 0], [1]])], "not a grid of numbers"),
        ([RAIN, lawn([], ["rain"])], "Did you mean 'Rain'"),
        ([RAIN, lawn([], ["Rain", "Rain"])], "parent Rain twice"),
        ([RAIN, RAIN], "two variables are named 'Rain'"),
        ([Node("A", ["x", "x"], [0.5, 0.5])], "two states named 'x'"),
        ([Node("A", ["x"], [1], ["B"]), Node("B", ["x"], [1], ["A"])], "cycle: A -> B -> A"),
    ],
)
def test_a_faulty_network_is_refused_by_name(nodes, message):
    with pytest.raises(InputError, match=message):
        Network(nodes)


def test_a_huge_table_is_refused_before_it_is_looked_at():
    parents = [Node(f"P{index}", ["a", "b"], [0.5, 0.5]) for index in range(30)]
    with pytest.raises(TooLargeError, match="Lawn, with 30 parents"):
        Network([*parents, lawn([], [parent.name for parent in parents])])


def test_misspelt_evidence_gets_the_nearest_name():
    network = Network([RAIN])
    with pytest.raises(InputError, match="Did you mean 'Rain'"):
        Evidence.named(network, {"rian": "yes"})
    with pytest.raises(InputError, match=r"Rain has no state 'YES'\. Did you mean 'yes'"):
        Evidence.named(network, {"Rain": "YES"})


def test_the_order_is_that_of_graphlib():
    rng = random.Random(0)
    for size in range(60):
        ranked = rng.sample(range(size), size)
        graph = [
            rng.sample(ranked[:rank], min(rank, rng.randrange(4)))
            for rank in map(ranked.index, range(size))
        ]
        expected = TopologicalSorter(dict(enumerate(graph))).static_order()
        assert topological_order(graph) == list(expected)


def test_a_bad_row_is_found_among_tables_of_one_width():
    road = Node("Road", ["wet", "dry"], [[0.9, 0.1], [0.5, 0.25]], ["Rain"])
    with pytest.raises(InputError, match=r"Road given Rain=no sum to 0\.75"):
        Network([RAIN, lawn([1, 0, 0, 0, 0, 1]), road])


def test_tables_are_read_only_copies_whatever_their_layout():
    given = np.asfortranarray([[0.5, 0.25, 0.25], [0, 0.5, 0.5]])
    table = Network([RAIN, lawn(given)]).table("Lawn")
    assert np.array_equal(table, given) and not np.shares_memory(table, given)
    assert table.flags.c_contiguous and not table.flags.writeable


def test_findings_run_together_get_their_own_remedy():
    with pytest.raises(InputError, match="give each its own -e"):
        Evidence.named(Network([RAIN]), {"Rain": "yes,Lawn=wet"})
