import itertools
import math

import numpy as np
import pytest

from bnfarm.search.orderings import SEARCHES, exhaustive
from bnfarm.search.orderings.exhaustive import ANY_HASH, EnumerationSummary, orderings_in_range
from bnfarm.search.orderings.ga import order_crossover
from bnfarm.search.orderings.settings import OrderingSettings


def sortedness(orderings):
    return -np.abs(orderings - np.arange(orderings.shape[1])).sum(axis=1).astype(float)


def run(name, variables, **settings):
    search, asked = SEARCHES[name](OrderingSettings(variables, 0, 0.3, 0.5, **settings)), []
    while len(genes := search.ask()):
        asked += map(tuple, genes.tolist())
        search.tell(genes, sortedness(genes))
    return search, asked


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize(("variables", "population"), [(1, None), (2, None), (5, 2), (5, None)])
def test_an_endless_search_asks_for_every_ordering_once(name, variables, population):
    _, asked = run(name, variables, population=population, endless=True)
    assert sorted(asked) == list(itertools.permutations(range(variables)))


@pytest.mark.parametrize("name", ["ga", "eda"])
def test_a_search_finds_the_one_best_ordering_and_stops(name):
    search, asked = run(name, 12)
    assert search.best()[0][0].tolist() == list(range(12))
    assert len(asked) == len(set(asked)) < 20_000


def test_on_many_variables_memetic_goes_on_from_its_best():
    search = SEARCHES["memetic"](OrderingSettings(300, 0, 0.3, 0.5, population=5))
    search.tell(genes := search.ask(), sortedness(genes))
    children = search.ask()
    assert (np.sort(children) == np.arange(300)).all()
    assert (children != search.best()[0][0]).sum(axis=1).tolist() == [2] * 5


def test_no_member_mates_with_itself():
    search, _ = run("ga", 8, population=4)
    first, second = search.pairs(200, among=2)
    assert (first != second).any(axis=1).all()


def test_order_crossover_keeps_a_stretch_of_one_parent_and_the_order_of_the_other():
    first = np.tile(np.arange(7, dtype=np.int16), (100, 1))
    children = order_crossover(first, first[:, ::-1], np.random.default_rng(0)).tolist()
    possible = []
    for start, stop in itertools.combinations_with_replacement(range(8), 2):
        rest = [v for v in reversed(range(7)) if not start <= v < stop]
        possible.append([*rest[:start], *range(start, stop), *rest[start:]])
    assert all(child in possible for child in children) and len(set(map(tuple, children))) > 10


def test_ranges_follow_the_lexicographic_ranks():
    everything = np.array(list(itertools.permutations(range(6))))
    for start, stop in [(0, 720), (0, 1), (48, 72), (600, 607), (719, 720)]:
        assert np.array_equal(orderings_in_range(6, start, stop), everything[start:stop])


def summary_in_parts(size):
    orderings = orderings_in_range(7, 0, math.factorial(7))
    fitness = sortedness(orderings[:, :5]) * 1.37
    kinds = np.unique(orderings[:, :5], axis=0, return_inverse=True)[1].ravel()
    graphs = np.random.default_rng(0).integers(-(2**63), 2**63, 2520)[kinds]
    parts = [
        EnumerationSummary.of(
            *(part[start : start + size] for part in (orderings, fitness, graphs)), ANY_HASH
        )
        for start in range(0, len(orderings), size)
    ]
    return EnumerationSummary.merged(parts), fitness


def test_a_summary_is_exact_however_it_is_cut():
    summary, fitness = summary_in_parts(77)
    assert all(map(np.array_equal, summary, summary_in_parts(5040)[0]))
    assert summary.distinct_graphs == 2520
    assert np.array_equal(summary.counts, np.histogram(fitness, summary.bins)[0])
    assert summary.fitness.tolist() == sorted(fitness[::2], reverse=True)[:10]


def test_too_many_graphs_to_keep_are_estimated(monkeypatch):
    monkeypatch.setattr(exhaustive, "_MOST_HASHES", 1000)
    summary, _ = summary_in_parts(500)
    assert len(summary.hashes) == 1000
    assert summary.distinct_graphs == pytest.approx(2520, rel=0.1)
