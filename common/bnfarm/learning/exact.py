"""The proved best graph, by dynamic programming over sets (Silander and Myllymäki 2006).

A set of variables is a bit mask. Scores are the kernels' whole numbers, so sums are exact.
"""

from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Array, Bools, Ints
from bnfarm.kernel import borrowing, kernel
from bnfarm.learning.k2 import OrderingProblem
from bnfarm.learning.k2.scoring import UNSCORED, Scorer, score_additions
from bnfarm.learning.limits import MAX_FAMILY_CELLS
from bnfarm.learning.scores import free_parameters
from bnfarm.model.graph import Graph
from bnfarm.stopping import StoppedError, should_stop

# A request to stop is heard between the calls of a kernel, which these keep to milliseconds.
_CASES_A_CALL, _MOST_FAMILIES_A_CALL, _SUBSETS_A_CALL = 2**21, 512, 2**15


class Families(NamedTuple):
    """Sets of parents of one variable, with their scores."""

    masks: Ints
    scores: Ints
    complete: bool
    """False if one that might be in the best graph was left out, because its table is too large."""


class _Level(NamedTuple):
    """Sets of equally many parents, sorted."""

    masks: Ints
    bars: Ints
    """The best score among each one's subsets, which for a scored level include itself."""


def useful_families(problem: OrderingProblem, child: int) -> Families | None:
    """The families that beat all their subsets, best first. No other can be in a best graph.

    None if the job is stopped first.
    """
    try:
        return _useful_families(problem, child)
    except StoppedError:
        return None


def _useful_families(problem: OrderingProblem, child: int) -> Families:
    required = problem.constraints.required[child]
    addable = np.setdiff1d(np.flatnonzero(problem.permitted[child]), np.array(required, np.int64))
    level = _required_family(problem, child)
    useful, complete = [(level.masks, level.bars)], True
    for _ in range(len(required), problem.max_parents):
        larger = _larger_families(level, addable)
        scores = _scores_of(larger.masks, problem, child, level)
        better, scored = scores > larger.bars, scores != UNSCORED
        useful.append((larger.masks[better], scores[better]))
        complete &= not _cut_by_size(problem, child, larger.masks[~scored], larger.bars[~scored])
        level = _Level(larger.masks[scored], np.maximum(scores, larger.bars)[scored])
        if not len(level.masks):
            break
    masks, scores = map(np.concatenate, zip(*useful, strict=True))
    order = np.argsort(-scores, kind="stable")
    return Families(masks[order], scores[order], complete)


def _required_family(problem: OrderingProblem, child: int) -> _Level:
    masks = np.array([sum(1 << parent for parent in problem.constraints.required[child])])
    alone = _Level(masks, np.array([UNSCORED]))
    [scores] = _extend(problem, child, alone, additions=np.zeros_like(masks))
    return _Level(masks, scores[-1:])


def _cut_by_size(problem: OrderingProblem, child: int, masks: Ints, bars: Ints) -> bool:
    """Whether one of these families is too large to score, and might yet beat its subsets."""
    arities = problem.data.arities
    cells = np.full(len(masks), arities[child])
    for parent, arity in enumerate(arities):
        cells[masks >> parent & 1 == 1] *= arity
    parameters = free_parameters(cells, arities[child])  # type: ignore[arg-type]
    ceilings = -float(problem.scorer.formula.parameter_costs[child]) * parameters
    return bool(np.any((cells > MAX_FAMILY_CELLS) & (ceilings > bars)))


def _larger_families(level: _Level, addable: Ints) -> _Level:
    """The families with one more parent whose subsets are all in `level`. Not yet scored."""
    bits = 1 << addable
    chosen = level.masks & bits.sum()
    # Each is made once, from its subset without the highest added parent, and so they come sorted.
    masks = np.concatenate([level.masks[:0], *(level.masks[chosen < bit] | bit for bit in bits)])
    bars, has_all_subsets = np.full(len(masks), UNSCORED), np.ones(len(masks), dtype=np.bool_)
    for bit in bits:
        holders = np.flatnonzero(masks & bit)
        subsets = masks[holders] ^ bit
        places = np.searchsorted(level.masks, subsets) % len(level.masks)
        has_all_subsets[holders] &= level.masks[places] == subsets
        bars[holders] = np.maximum(bars[holders], level.bars[places])
    return _Level(masks[has_all_subsets], bars[has_all_subsets])


def _scores_of(larger: Ints, problem: OrderingProblem, child: int, level: _Level) -> Ints:
    """Score families by extending those of `level`, which have one parent less.

    One is UNSCORED if its table is too large, or if its penalty alone loses to a subset's score.
    The same then holds for all its supersets.
    """
    variables = len(problem.data.names)
    waiting, additions = np.zeros(2**variables, dtype=np.bool_), np.zeros_like(level.masks)
    waiting[larger] = True
    _share_out(level.masks, variables, waiting, additions)
    scores, used = np.full(len(larger), UNSCORED), np.flatnonzero(additions)
    at_once = min(_CASES_A_CALL // len(problem.scorer.cases.weights) + 1, _MOST_FAMILIES_A_CALL)
    for start in range(0, len(used), at_once):
        if should_stop():
            raise StoppedError
        rows = used[start : start + at_once]
        part = _Level(level.masks[rows], level.bars[rows])
        found = _extend(problem, child, part, additions[rows])[:, :-1]
        row, added = np.nonzero(found != UNSCORED)
        scores[np.searchsorted(larger, part.masks[row] | 1 << added)] = found[row, added]
    return scores


def _extend(problem: OrderingProblem, child: int, level: _Level, additions: Ints) -> Ints:
    """A row for each family: its score with each variable added, and last as it is.

    A variable outside the row's mask of `additions` is UNSCORED.
    """
    variables = len(problem.data.names)
    scores = np.full((len(additions), variables + 1), UNSCORED)
    parents, wanted = np.empty(variables, dtype=np.uint16), np.empty(variables, dtype=np.bool_)
    with problem.lock:
        _score_level(problem.scorer, child, level, additions, parents, wanted, scores)
    return scores


@borrowing
@kernel
def _score_level(
    scorer: Scorer,
    child: int,
    level: _Level,
    additions: Ints,
    parents: Array,
    wanted: Bools,
    scores: Ints,
) -> None:
    for row in range(len(additions)):
        size = 0
        for variable in range(len(wanted)):
            wanted[variable] = additions[row] >> variable & 1
            if level.masks[row] >> variable & 1:
                parents[size] = variable
                size += 1
        count = score_additions(scorer, child, parents[:size], wanted, level.bars[row])
        scores[row, -1] = scorer.candidates[0].score
        for candidate in scorer.candidates[1 : count + 1]:
            scores[row, candidate.variable] = candidate.score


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
            if reached < least:
                continue
            for variable in range(variables):
                additions[row] |= waiting[mask | 1 << variable] << variable
                waiting[mask | 1 << variable] = False


def best_graph(families: list[Families]) -> Graph | None:
    """The best acyclic choice of one family for each variable, or None if the job is stopped."""
    variables = len(families)
    masks = np.concatenate([family.masks for family in families])
    scores = np.concatenate([family.scores for family in families])
    starts = np.cumsum([0, *(len(family.masks) for family in families)])
    best = np.full(2**variables, UNSCORED, dtype=np.int64)
    best[0] = 0
    for first in range(1, len(best), _SUBSETS_A_CALL):
        if should_stop():
            return None
        _fill_subsets(masks, scores, starts, best[: first + _SUBSETS_A_CALL], first)
    graph: list[tuple[int, ...]] = [()] * variables
    left = 2**variables - 1
    while left:
        child, mask = _last_of(left, families, best)
        graph[child] = tuple(parent for parent in range(variables) if mask >> parent & 1)
        left ^= 1 << child
    return tuple(graph)


def _last_of(subset: int, families: list[Families], best: Ints) -> tuple[int, int]:
    """A variable without children in the best graph over a subset, and its parents."""
    for child, (masks, scores, _) in enumerate(families):
        rest = subset & ~(1 << child)
        fitting = masks[(masks & ~rest == 0) & (best[rest] + scores == best[subset])]
        if rest != subset and len(fitting):
            return child, int(fitting[0])
    raise AssertionError("every reachable subset has a last variable")


@kernel
def _fill_subsets(masks: Ints, scores: Ints, starts: Ints, best: Ints, first: int) -> None:
    """The score of the best graph over each subset; UNSCORED if it lacks a required parent."""
    for subset in range(first, len(best)):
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
