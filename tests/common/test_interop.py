import itertools
import sys

import numpy as np
import pytest

from bnfarm import interop
from bnfarm.errors import InputError
from bnfarm.model.network import Network, Node
from tests.support import joint_table, random_network

pyagrum = pytest.importorskip("pyagrum")
networkx = pytest.importorskip("networkx")
models = pytest.importorskip("pgmpy.models")
TabularCPD = pytest.importorskip("pgmpy.factors.discrete").TabularCPD

AWKWARD = Network(
    [
        Node("Größe (m)", ["(0, 10]", "1", "0"], [[0.2, 0.3, 0.5]], ["0"]),
        Node("0", ["only"], [1.0]),
    ],
    "a name",
)


@pytest.mark.parametrize("peer", ["pgmpy", "pyagrum", "networkx"])
@pytest.mark.parametrize("network", [AWKWARD, random_network(1, 9, 4), random_network(2, 9, 4)])
def test_a_network_comes_back_bit_for_bit(peer, network):
    back = getattr(interop, f"from_{peer}")(getattr(interop, f"to_{peer}")(network))
    assert (back, back.name) == (network, network.name)


def test_the_peers_compute_the_same_joint():
    network = random_network(3, variables=5)
    assert max(map(len, network.graph)) > 1
    joint, theirs, model = (
        joint_table(network),
        interop.to_pgmpy(network),
        interop.to_pyagrum(network),
    )
    assert theirs.check_model()
    case = model.completeInstantiation()
    for cell in itertools.islice(np.ndindex(joint.shape), 0, None, 7):
        states = {name: f"s{state}" for name, state in zip(network.names, cell, strict=True)}
        case.fromdict(states)
        assert model.jointProbability(case) == pytest.approx(joint[cell])
        assert theirs.get_state_probability(states) == pytest.approx(joint[cell])


def _rain_model(states_in_child):
    model = models.DiscreteBayesianNetwork([("Rain", 7)])
    model.add_cpds(
        TabularCPD("Rain", 2, [[0.2], [0.8]], state_names={"Rain": [True, False]}),
        TabularCPD(
            7, 2, [[0.3, 0.9], [0.7, 0.1]], ["Rain"], [2], {7: [0, 1], "Rain": states_in_child}
        ),
    )
    return model


def test_pgmpy_rows_are_matched_by_state_and_names_become_text():
    network = interop.from_pgmpy(_rain_model([False, True]))
    assert network.labels == (("True", "False"), ("0", "1"))
    assert network.table("7").tolist() == [[0.9, 0.1], [0.3, 0.7]]


def test_faulty_pgmpy_models_are_refused():
    with pytest.raises(InputError, match="differ in the states of Rain"):
        interop.from_pgmpy(_rain_model(["a", "b"]))
    with pytest.raises(InputError, match="no table for a, b"):
        interop.from_pgmpy(models.DiscreteBayesianNetwork([("a", "b")]))
    with pytest.raises(InputError, match="LinearGaussianBayesianNetwork cannot"):
        interop.from_pgmpy(models.LinearGaussianBayesianNetwork())


def test_pyagrum_noisy_and_aggregating_nodes_become_tables():
    model = pyagrum.fastBN("a;b")
    model.addOR(pyagrum.RangeVariable("either", "", 0, 1))
    model.addNoisyORNet(pyagrum.RangeVariable("noisy", "", 0, 1), 0.0)
    for parent in "ab":
        model.addArc(parent, "either")
        model.addWeightedArc(parent, "noisy", 0.5)
    network = interop.from_pyagrum(model)
    assert network.table("either")[..., 1].tolist() == [[0, 1], [1, 1]]
    assert network.table("noisy")[..., 1].tolist() == [[0, 0.5], [0.5, 0.75]]


def test_a_networkx_graph_must_agree_with_its_tables():
    with pytest.raises(InputError, match="node a has no attribute 'states'"):
        interop.from_networkx(networkx.DiGraph([("a", "b")]))
    graph = interop.to_networkx(AWKWARD)
    graph.remove_edge("0", "Größe (m)")
    with pytest.raises(InputError, match="arcs into Größe"):
        interop.from_networkx(graph)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(InputError, match="pip install networkx"):
        interop.to_networkx(AWKWARD)
