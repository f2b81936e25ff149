"""What every search of the two papers must do, whatever its operators."""

import itertools
import math

import numpy as np
import pytest

from bnfarm.jobs.explain.messages import EVALUATE
from bnfarm.jobs.loop import InlineExecutor, Runner
from bnfarm.jobs.tasks import Answer
from bnfarm.model.evidence import Evidence
from bnfarm.model.network import Network, Node
from bnfarm.search.explanations import SEARCHES
from bnfarm.search.explanations.base import ExplanationSettings

pytestmark = pytest.mark.parametrize("name", ["ga", "umda", "mimic", "ebna", "blanket-ga"])


def chain(arities):
    return Network(
        Node(
            f"V{v}",
            [f"s{state}" for state in range(arity)],
            np.full((arities[v - 1] if v else 1, arity), 1 / arity),
            [f"V{v - 1}"] if v else [],
        )
        for v, arity in enumerate(arities)
    )


def run(name, arities, fitness, budget=None, population=None, seed=0, k=5):
    """The search, and every row that it had evaluated."""
    setting = ExplanationSettings(
        chain(arities), Evidence(), tuple(range(len(arities))), k, seed, population
    )
    search, asked = SEARCHES[name](setting), []

    def evaluate(batch):
        assert batch.rows.dtype == np.int16
        assert ((batch.rows >= 0) & (batch.rows < arities)).all()
        asked.extend(map(tuple, batch.rows.tolist()))
        return Answer(fitness(batch.rows))

    spent = (
        Runner(InlineExecutor({"evaluate": evaluate}))
        .search(search, EVALUATE, None, budget, "")
        .spent
    )
    assert spent == len(asked) == len(set(asked))
    return search, asked


def weighted_sum(rows):
    return rows @ np.sqrt(np.arange(2, rows.shape[1] + 2))


def impossible(rows):
    return np.full(len(rows), -np.inf)


@pytest.mark.parametrize("population", [2, 3, 20, None])
@pytest.mark.parametrize("arities", [[1], [2], [700], [1, 1, 1], [3, 1, 4, 2], [2] * 8])
def test_a_small_space_is_exhausted_and_its_best_are_found(name, arities, population):
    search, asked = run(name, arities, weighted_sum, population=population)
    space = list(itertools.product(*map(range, arities)))
    assert sorted(asked) == space
    genes, values = search.best()
    assert values == pytest.approx(sorted(weighted_sum(np.array(space)), reverse=True)[:5])
    assert values == pytest.approx(weighted_sum(genes))
    assert not len(search.ask())


@pytest.mark.parametrize("population", [2, 10])
@pytest.mark.parametrize("fitness", [weighted_sum, impossible])
def test_the_budget_is_spent_long_after_convergence(name, fitness, population):
    search, asked = run(name, [2] * 12, fitness, budget=701, population=population)
    assert len(asked) == 701
    assert len(search.best()[0]) == (0 if fitness is impossible else 5)


def test_many_genes_with_one_state_do_not_stall_it(name):
    _, asked = run(name, [1] * 80 + [5, 6], weighted_sum, population=6)
    assert len(asked) == 30


def test_it_climbs_to_a_peak_that_chance_would_miss(name):
    arities = [3] * 16
    search, _ = run(name, arities, weighted_sum, budget=3000, population=60)
    assert math.prod(arities) > 10_000 * 3000
    assert search.best()[0][0].tolist() == [2] * 16


def test_the_seed_fixes_the_run_and_a_larger_budget_only_extends_it(name):
    def asked(seed, budget):
        return run(name, [3] * 10, weighted_sum, budget, population=30, seed=seed)[1]

    assert asked(1, 250) == asked(1, 400)[:250] != asked(2, 250)
