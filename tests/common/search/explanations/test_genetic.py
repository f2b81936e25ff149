"""The operators of the two GAs, read off their children. With so many states, a gene's value
tells which member of the first generation it came from."""

import numpy as np
import pytest

from bnfarm.model.evidence import Evidence
from bnfarm.model.network import Network, Node
from bnfarm.search.explanations.base import ExplanationSettings
from bnfarm.search.explanations.blanket_ga import BlanketGa
from bnfarm.search.explanations.modga import ModGa

STATES = [f"s{state}" for state in range(30_000)]
LOOSE = Network(Node(f"V{v}", STATES, np.full(len(STATES), 1 / len(STATES))) for v in range(12))


def first_children(search):
    """The children, with each gene as the place of its source (0 is the best), or -1 if new."""
    parents = search.ask()
    search.tell(parents, -np.arange(len(parents), dtype=float))
    children = search.ask()
    same = children[:, None, :] == parents[None, :, :]
    # A chance match with some third member counts for less than one with a parent.
    weights = same * same.sum(axis=2, keepdims=True)
    return np.where(same.any(axis=1), weights.argmax(axis=1), -1)


def modga(population, seed=0):
    return ModGa(ExplanationSettings(LOOSE, Evidence(), tuple(range(12)), 1, seed, population))


def test_modga_breeds_35_in_100_by_two_point_crossover_and_15_by_mutation():
    sources = first_children(modga(200))
    crossed, mutants = sources[:70], sources[70:]
    assert len(sources) == 100
    for one, other in crossed.reshape(35, 2, 12):
        assert len(set(one)) == 2
        assert set(one + other) == {sum(set(one))}
        assert np.count_nonzero(one != np.roll(one, 1)) == 2
    assert all(np.unique(mutant, return_counts=True)[1].max() == 11 for mutant in mutants)


@pytest.mark.parametrize("population", [2, 3, 7, 100])
def test_modga_always_mutates_the_best(population):
    for seed in range(5):
        sources = first_children(modga(population, seed))
        assert np.count_nonzero(sources[-1] == 0) == 11


def test_modga_draws_one_parent_by_rank_and_the_other_at_random():
    sources = np.array([first_children(modga(40, seed)) for seed in range(150)])
    by_rank = sum(place * (40 - place) for place in range(40)) / sum(range(41))
    assert np.median(sources[:, 14:-1], axis=2).mean() == pytest.approx(by_rank, abs=1)
    assert sources[:, :14].mean() == pytest.approx((by_rank + 19.5) / 2, abs=1)


def test_modga_drops_the_worse_half():
    search = modga(200)
    first = search.ask()
    search.tell(first, -np.arange(200.0))
    second = search.ask()
    search.tell(second, np.full(len(second), -1000.0))
    alive, third = np.concatenate((first[:100], second)), search.ask()
    inherited = (third[:, None, :] == alive[None, :, :]).any(axis=1)
    assert inherited.sum(axis=1).min() >= 11


@pytest.mark.parametrize(
    ("radius", "blankets"),
    [
        (1, ["AB", "AB", "DE", "DEF", "EF", "G"]),
        (2, ["ABD", "ABD", "ABDEF", "DEF", "DEF", "G"]),
        (10**30, ["ABDEF"] * 5 + ["G"]),
    ],
)
def test_blanket_ga_exchanges_a_blanket_and_mutates_one_gene(radius, blankets):
    # A and B are mates through C, which is not explained.
    parents = {"A": "", "B": "", "C": "AB", "D": "C", "E": "D", "F": "E", "G": ""}
    arity = {name: 1 if name == "C" else 500 for name in parents}
    network = Network(
        Node(
            name,
            STATES[: arity[name]],
            np.full([arity[member] for member in (*given, name)], 1 / arity[name]),
            list(given),
        )
        for name, given in parents.items()
    )
    genes = np.array(list("ABDEFG"))
    splits, mutated = set(), 0
    for seed in range(60):
        setting = ExplanationSettings(
            network, Evidence(), tuple(network.indices(genes)), 1, seed, 8, radius
        )
        sources = first_children(BlanketGa(setting))
        assert (sources < 0).sum(axis=1).max() <= 1
        mutated += np.count_nonzero(sources < 0)
        if len(set(sources[-1]) - {-1}) == 2 and sources[-1].min() >= 0:
            splits.add(frozenset("".join(genes[sources[-1] == s]) for s in set(sources[-1])))
    assert splits == {frozenset((b, "".join(g for g in genes if g not in b))) for b in blankets}
    assert mutated == pytest.approx(60 * 2, abs=10)
