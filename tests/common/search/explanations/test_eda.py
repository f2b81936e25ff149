import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.errors import TooLargeError
from bnfarm.model.evidence import Evidence
from bnfarm.model.network import Network, Node
from bnfarm.search.explanations import SEARCHES
from bnfarm.search.explanations.base import ExplanationSettings
from bnfarm.search.explanations.eda import Eda
from bnfarm.search.explanations.mimic import greedy_chain
from bnfarm.search.explanations.urns import urn_model


def setting(arities, population):
    nodes = (Node(f"V{v}", list(map(str, range(n))), [1 / n] * n) for v, n in enumerate(arities))
    return ExplanationSettings(
        Network(nodes), Evidence(), tuple(range(len(arities))), 1, 0, population
    )


class Scripted(Eda):
    """Four one-gene individuals, and a model that draws a given list and then counts upwards."""

    def __init__(self, script):
        super().__init__(setting([30_000], 4))
        self.stream, self.learned_from = itertools.chain(script, itertools.count(1000)), []

    def first_generation(self):
        return np.array([[1], [2], [3], [4]], dtype=np.int16)

    def _learn(self, selected):
        self.learned_from.append(selected.ravel().tolist())
        return lambda rows: np.fromiter(self.stream, np.int16, rows)[:, None]

    def generation(self, fitness):
        genes = self.ask()
        self.tell(genes, np.array([fitness.get(gene, 0.0) for gene in genes.ravel().tolist()]))
        return genes.ravel().tolist()


@pytest.mark.parametrize(
    ("script", "asked"),
    [
        ([1, 5, 5, 2, 6, 5, 7, 8, 9], [5, 6, 7, 8]),
        ([1] * 49 + [5] + [5] * 49 + [6, 7, 8, 9], [5, 6, 7, 8]),
        ([1] * 50 + [5, 6, 7, 8], [5, 6, 7]),
        ([5] + [5] * 149 + [6, 7], [5, 6]),
    ],
)
def test_a_child_has_50_attempts_to_be_new(script, asked):
    search = Scripted(script)
    search.generation({})
    assert search.generation({}) == asked


def test_the_model_learns_from_the_best_of_old_and_new_and_a_repeat_counts():
    fitness = {1: 9.0, 2: 1.0, 3: 2.0, 6: 5.0}
    search = Scripted([5, 6, 7, 8])
    for _ in range(3):
        search.generation(fitness)
    assert search.learned_from == [[1, 3], [1, 6]]

    search = Scripted([1] * 50 + [5, 6, 7])
    for _ in range(3):
        search.generation(fitness)
    assert search.learned_from == [[1, 3], [1, 1]]


@pytest.mark.parametrize("chained", [False, True])
def test_urns_give_laplaces_estimate(chained):
    selected = np.array([[0, 0, 2], [0, 1, 2], [0, 1, 2], [0, 1, 0], [1, 1, 0]], dtype=np.int16)
    arities, order, rows = np.array([2, 2, 3]), [2, 0, 1], selected.tolist()
    model = urn_model(selected, arities, np.array(order), chained, np.random.default_rng(0))
    drawn = Counter(map(tuple, model(100_001).tolist()))
    for states in itertools.product(*map(range, arities)):
        expected = 1.0
        for parent, gene in zip([None, *order], order, strict=False):
            urn = [r for r in rows if parent is None or not chained or r[parent] == states[parent]]
            expected *= (sum(r[gene] == states[gene] for r in urn) + 1) / (len(urn) + arities[gene])
        assert drawn[states] / 100_001 == pytest.approx(expected, abs=0.005)


def entropy(*columns):
    counts = Counter(zip(*columns, strict=True)).values()
    return -sum(n / sum(counts) * math.log(n / sum(counts)) for n in counts)


@given(st.lists(st.integers(1, 4), min_size=1, max_size=6), st.integers(1, 30), st.integers(0, 99))
def test_the_chain_always_takes_a_gene_of_least_conditional_entropy(arities, size, seed):
    selected = np.random.default_rng(seed).integers(0, arities, (size, len(arities)), np.int16)
    order, columns = greedy_chain(selected, np.array(arities)).tolist(), selected.T.tolist()
    assert sorted(order) == list(range(len(arities)))
    for position in range(len(order)):
        last = [columns[order[position - 1]]] if position else []
        entropies = [entropy(columns[gene], *last) for gene in order[position:]]
        assert entropies[0] == pytest.approx(min(entropies))


@pytest.mark.parametrize(
    ("name", "pairs", "triples"),
    [("umda", False, False), ("mimic", True, False), ("ebna", True, True)],
)
def test_each_model_keeps_the_dependencies_of_its_order(name, pairs, triples):
    def kept(holds):
        search = SEARCHES[name](setting([2] * 24, 2000))
        genes = search.ask()
        search.tell(genes, holds(genes).astype(float))
        return holds(search.ask()).mean() > 0.9

    assert kept(lambda genes: genes[:, 3] == genes[:, 17]) == pairs
    assert kept(lambda genes: genes[:, 3] == genes[:, 17] & genes[:, 9]) == triples


def test_ebna_refuses_more_variables_than_can_be_learned():
    with pytest.raises(TooLargeError, match="ebna can explain 5,000 variables"):
        SEARCHES["ebna"](setting([2] * 5001, 10))
