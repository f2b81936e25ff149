import numpy as np

from bnfarm.learning.averaging import Vote, averaged_graph, count_votes
from bnfarm.model.constraints import Constraints
from bnfarm.model.domain import Domain
from bnfarm.model.graph import topological_order

FREE = Constraints.none(3)
BINARY = np.array([2, 2, 2])


def test_an_arc_that_the_data_cannot_orient_counts_half_each_way():
    collider, chain = ((), (), (0, 1)), ((2,), (), ())
    assert count_votes([collider, chain], FREE) == [Vote(0, 2, 1.0, 0.75), Vote(1, 2, 0.5, 1.0)]


def test_constraints_orient_arcs():
    tiers = Constraints.from_names(Domain("ABC", ["xy"] * 3), tiers=[["C"], ["A"]])
    assert count_votes([((2,), (), ())], tiers) == [Vote(2, 0, 1.0, 1.0)]


def test_averaging_a_chain_invents_no_collider():
    chain = ((), (2,), (0,))
    assert averaged_graph([chain] * 3, FREE, BINARY, 2) == chain


def test_the_average_has_no_cycle_and_keeps_the_parent_limit():
    one_way = Constraints.from_names(Domain("ABC", ["xy"] * 3), forbid=["B->A", "C->B", "A->C"])
    graphs = [((), (0,), (1,)), ((2,), (), (1,)), ((2,), (0,), ())]
    average = averaged_graph(graphs, one_way, BINARY, 2)
    assert len(topological_order(average)) == 3 and sum(map(len, average)) == 2
    assert max(map(len, averaged_graph([((), (), (0, 1))], FREE, BINARY, 1))) == 1
