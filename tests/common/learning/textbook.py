"""Scores and searches as the textbooks give them, sharing nothing with the product."""

import itertools
import math
from collections import Counter
from functools import cache

import numpy as np

from bnfarm.model.dataset import Dataset


def noisy_table(seed, arities, rows):
    """Each column depends on up to three earlier ones, often exactly, which makes ties."""
    rng = np.random.default_rng(seed)
    columns = []
    for arity in arities:
        sources = [columns[i] for i in rng.permutation(len(columns))[: rng.integers(4)]]
        signal = sum(sources, np.zeros(rows, dtype=int)) // rng.integers(1, 3) % arity
        noisy = rng.random(rows) < (rng.choice([0, 0.1, 0.4]) if sources else 1)
        columns.append(np.where(noisy, rng.integers(arity, size=rows), signal))
    labels = [[f"s{state}" for state in range(arity)] for arity in arities]
    return Dataset([f"V{v}" for v in range(len(arities))], labels, columns)


def scorer(data, score, ess=1.0, weight=1.0):
    columns, arities = data.codes.tolist(), data.arities.tolist()

    @cache
    def family_score(child, parents):
        keys = [tuple(columns[parent][case] for parent in parents) for case in range(data.rows)]
        margins, cells = Counter(keys), Counter(zip(keys, columns[child], strict=True))
        r, q = arities[child], math.prod(arities[parent] for parent in parents)
        if score == "bic":
            fit = sum(n * weight * math.log(n / margins[key]) for (key, _), n in cells.items())
            return fit - q * (r - 1) * math.log(data.rows * weight) / 2
        a = 1 if score == "k2" else ess / (q * r)
        return math.fsum(
            [math.lgamma(a + n * weight) - math.lgamma(a) for n in cells.values()]
            + [math.lgamma(a * r) - math.lgamma(a * r + n * weight) for n in margins.values()]
        )

    return lambda child, parents: family_score(child, tuple(sorted(parents)))


def varying(data):
    return {v for v, column in enumerate(data.codes.tolist()) if len(set(column)) > 1}


def k2(data, ordering, family_score, max_parents):
    graph, usable = {}, varying(data)
    for place, child in enumerate(ordering):
        parents = []
        while len(parents) < max_parents and child in usable:
            best, chosen = family_score(child, parents), None
            for candidate in sorted(usable & set(ordering[:place]) - set(parents)):
                if (value := family_score(child, [*parents, candidate])) > best + 1e-9:
                    best, chosen = value, candidate
            if chosen is None:
                break
            parents.append(chosen)
        graph[child] = tuple(sorted(parents))
    return tuple(graph[child] for child in sorted(graph))


def total(graph, family_score):
    return sum(itertools.starmap(family_score, enumerate(graph)))


def best_score(data, family_score, max_parents, admits=lambda child, parents: True):
    """The best of all parent sets under all orderings."""
    usable = varying(data)

    @cache
    def best_family(child, before):
        pool = before & usable if child in usable else ()
        families = (f for n in range(max_parents + 1) for f in itertools.combinations(pool, n))
        scores = [family_score(child, family) for family in families if admits(child, family)]
        return max(scores, default=-math.inf)

    return max(
        sum(best_family(child, frozenset(order[:place])) for place, child in enumerate(order))
        for order in itertools.permutations(range(len(data.names)))
    )
