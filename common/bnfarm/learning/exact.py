"""The proved best graph, by dynamic programming over sets (Silander and Myllymäki 2006).

A set of variables is a bit mask. Scores are the kernels' whole numbers, so sums are exact.
"""

from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Bools, Ints
from bnfarm.kernel import kernel
from bnfarm.learning.k2 import OrderingProblem
from bnfarm.learning.tally import UNSCORED
from bnfarm.model.graph import Graph

_FAMILIES_A_CALL = 4096


class Families(NamedTuple):
    """Sets of parents of one variable, with their scores."""

    masks: Ints
    scores: Ints


def useful_families(problem: OrderingProblem, child: int) -> Families:
    """The families that beat all their subsets, best first. No other can be in a best graph."""
    required = problem.constraints.required[child]
    free = problem.candidates(child)
    masks = np.array([sum(1 << parent for parent in required)])
    bars = problem.extension_scores(child, masks, np.array([0]), np.array([UNSCORED]))[:, -1]
    useful = [Families(masks, bars)]
    for _ in range(len(required), problem.max_parents):
        level = Families(masks, bars)
        larger, subset_bars = _larger_families(level, free)
        scores = _scores_of(larger, problem, child, level)
        better, kept = scores > subset_bars, scores != UNSCORED
        useful.append(Families(larger[better], scores[better]))
        masks, bars = larger[kept], np.maximum(scores, subset_bars)[kept]
        if not len(masks):
            break
    masks, scores = map(np.concatenate, zip(*useful, strict=True))
    order = np.argsort(-scores, kind="stable")
    return Families(masks[order], scores[order])


def _larger_families(level: Families, free: Ints) -> Families:
    """Those with one more parent and no subset left out, sorted, with their subsets' best score."""
    bits = 1 << free
    chosen = level.masks & bits.sum()
    masks = np.concatenate([level.masks[:0], *(level.masks[chosen < bit] | bit for bit in bits)])
    bars, whole = np.full(len(masks), UNSCORED), np.ones(len(masks), dtype=np.bool_)
    for bit in bits:
        holders = np.flatnonzero(masks & bit)
        subsets = masks[holders] ^ bit
        places = np.searchsorted(level.masks, subsets) % len(level.masks)
        whole[holders] &= level.masks[places] == subsets
        bars[holders] = np.maximum(bars[holders], level.scores[places])
    return Families(masks[whole], bars[whole])


def _scores_of(larger: Ints, problem: OrderingProblem, child: int, level: Families) -> Ints:
    """Score families by extending those of `level`, which have one parent less.

    One is UNSCORED if its table is too large, or if its penalty alone loses to a subset's score.
    The same then holds for all its supersets.
    """
    variables = len(problem.data.names)
    waiting, additions = np.zeros(2**variables, dtype=np.bool_), np.zeros_like(level.masks)
    waiting[larger] = True
    _share_out(level.masks, variables, waiting, additions)
    scores, used = np.full(len(larger), UNSCORED), np.flatnonzero(additions)
    for start in range(0, len(used), _FAMILIES_A_CALL):
        rows = used[start : start + _FAMILIES_A_CALL]
        masks = level.masks[rows]
        found = problem.extension_scores(child, masks, additions[rows], level.scores[rows])[:, :-1]
        row, added = np.nonzero(found != UNSCORED)
        scores[np.searchsorted(larger, masks[row] | 1 << added)] = found[row, added]
    return scores


@kernel
def _share_out(masks: Ints, variables: int, waiting: Bools, additions: Ints) -> None:
    """Give each waiting family to one of its subsets in `masks`, as a bit of its `additions`.

    Extending a subset takes one pass over the cases however many parents are tried, so the subsets
    that reach the most waiting families go first, and most of the others are never needed.
    """
    for least in range(variables, 0, -1):
        for row, mask in enumerate(masks):
            if additions[row]:
                continue
            reached = 0
            for variable in range(variables):
                reached += waiting[mask | 1 << variable]
            for variable in range(variables if reached >= least else 0):
                additions[row] |= waiting[mask | 1 << variable] << variable
                waiting[mask | 1 << variable] = False


def best_graph(families: list[Families]) -> Graph:
    """The best acyclic choice of one family for each variable."""
    variables = len(families)
    masks, scores = map(np.concatenate, zip(*families, strict=True))
    starts = np.cumsum([0, *(len(family.masks) for family in families)])
    best = np.full(2**variables, UNSCORED, dtype=np.int64)
    _fill_subsets(masks, scores, starts, best)
    graph: list[tuple[int, ...]] = [()] * variables
    left = 2**variables - 1
    while left:
        child, mask = _last_of(left, families, best)
        graph[child] = tuple(parent for parent in range(variables) if mask >> parent & 1)
        left ^= 1 << child
    return tuple(graph)


def _last_of(subset: int, families: list[Families], best: Ints) -> tuple[int, int]:
    """A variable without children in the best graph over a subset, and its parents."""
    for child, (masks, scores) in enumerate(families):
        rest = subset & ~(1 << child)
        fitting = masks[(masks & ~rest == 0) & (best[rest] + scores == best[subset])]
        if rest != subset and len(fitting):
            return child, int(fitting[0])
    raise AssertionError("every reachable subset has a last variable")


@kernel
def _fill_subsets(masks: Ints, scores: Ints, starts: Ints, best: Ints) -> None:
    """The score of the best graph over each subset; UNSCORED if it lacks a required parent."""
    best[0] = 0
    for subset in range(1, len(best)):
        top = UNSCORED
        for child in range(len(starts) - 1):
            rest = subset & ~(1 << child)
            if rest == subset or best[rest] == UNSCORED:
                continue
            for family in range(starts[child], starts[child + 1]):
                if best[rest] + scores[family] <= top:
                    break
                if not masks[family] & ~rest:
                    top = best[rest] + scores[family]
        best[subset] = top
