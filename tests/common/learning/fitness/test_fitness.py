import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.errors import InputError
from bnfarm.learning.fit import fit_tables
from bnfarm.learning.fitness import FITNESSES, ais, base, ls
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.network import Network
from tests.support import joint_table, random_cases, random_network

NETWORK = random_network(5, variables=7)
DATA = random_cases(NETWORK, 5000)
EMPTY = ((),) * 7


def make(name, data=DATA, seed=0, prior=1.0, observe=()):
    return FITNESSES[name](data, seed=seed, prior=prior, observe=observe)


def matching(codes, case):
    return codes[:, ((case == codes.T) | (case == MISSING)).all(axis=1)]


def slow_rmse(fitness, graph):
    tables = fit_tables(fitness.training, graph, prior=1.0)
    joint = joint_table(Network.from_graph(fitness.training, graph, tables))
    every = np.indices(joint.shape).reshape(joint.ndim, -1)
    errors = []
    for case in fitness.cases:
        rows, cells = matching(fitness.held_out.codes, case), matching(every, case)
        weights = joint[tuple(cells)]
        errors += [
            weights[cells[v] == state].sum() / weights.sum() - (rows[v] == state).mean()
            for v in np.flatnonzero(case == MISSING)
            for state in range(joint.shape[v])
        ]
    return np.sqrt(np.mean(np.square(errors)))


@given(st.integers(0, 999), st.integers(1, 6), st.sampled_from([2, 7, 40, 600]))
def test_ls_is_minus_the_rmse_against_held_out_frequencies(seed, variables, rows):
    network = random_network(seed, variables)
    fitness = make("ls", random_cases(network, rows, seed), seed)
    value, sampled = fitness.evaluate(network.graph)
    assert value == pytest.approx(-slow_rmse(fitness, network.graph))
    assert not sampled


def test_a_fifth_is_held_out_and_cases_are_distinct_pairs_that_enough_of_it_match():
    fitness = make("ls")
    assert (fitness.training.rows, fitness.held_out.rows) == (4000, 1000)
    both = np.hstack([fitness.training.codes, fitness.held_out.codes])
    assert sorted(both.T.tolist()) == sorted(DATA.codes.T.tolist())
    assert len(np.unique(fitness.cases, axis=0)) == 64
    assert ((fitness.cases != MISSING).sum(axis=1) == 2).all()
    assert min(matching(fitness.held_out.codes, case).shape[1] for case in fitness.cases) >= 50


@pytest.mark.parametrize("observe", [[4], [1, 3], [0, 2, 6]])
def test_cases_observe_only_the_variables_named(observe):
    cases = make("ls", observe=observe).cases
    assert np.flatnonzero((cases != MISSING).any(axis=0)).tolist() == observe


@pytest.mark.parametrize("name", FITNESSES)
def test_the_true_graph_beats_the_empty_one_and_samples_agree_with_ls(name):
    fitness = make(name)
    value, sampled = fitness.evaluate(NETWORK.graph)
    assert value > fitness.evaluate(EMPTY)[0] + 0.02
    assert value == pytest.approx(-slow_rmse(fitness, NETWORK.graph), abs=0.004)
    assert sampled == (name != "ls")


@pytest.mark.parametrize("name", FITNESSES)
def test_a_value_depends_on_the_seed_and_the_graph_alone(name, monkeypatch):
    value = make(name).evaluate(NETWORK.graph)
    monkeypatch.setattr(base, "_CACHED_CELLS", 0)
    used = make(name)
    used.evaluate(EMPTY)
    assert used.evaluate(tuple(parents[::-1] for parents in NETWORK.graph)) == value
    assert make(name, seed=1).evaluate(NETWORK.graph) != value


@pytest.mark.parametrize(
    ("name", "limit"), [("ls", (ls, "_MOST_LANE_CELLS")), ("ais", (ais, "_MOST_CELLS"))]
)
def test_cases_taken_in_groups_give_the_same_value(name, limit, monkeypatch):
    value = make(name).evaluate(NETWORK.graph)
    monkeypatch.setattr(*limit, 2000)
    assert make(name).evaluate(NETWORK.graph) == value


def test_a_graph_too_wide_gets_a_sampled_estimate_and_says_so():
    codes = np.random.default_rng(0).integers(0, 2, (120, 500))
    data = Dataset((f"V{v}" for v in range(120)), ["ab"] * 120, codes)
    rng = np.random.default_rng(1)
    graph = tuple(tuple(rng.permutation(child)[:3].tolist()) for child in range(120))
    value, sampled = make("ls", data).evaluate(graph)
    assert sampled
    assert (value, sampled) == make("forward", data).evaluate(graph)


@pytest.mark.parametrize("name", FITNESSES)
@pytest.mark.parametrize("seed", range(3))
def test_a_tiny_table_without_a_prior_has_a_finite_fitness(name, seed):
    value, _ = make(name, DATA.take(np.arange(6)), seed, prior=0).evaluate(NETWORK.graph)
    assert -1 <= value < 0


def test_one_row_is_refused():
    with pytest.raises(InputError, match="two rows"):
        make("ls", DATA.take(np.arange(1)))
