"""K2: each variable keeps taking the earlier variable that raises its score most."""

from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Array, Bools, Genes, Ints
from bnfarm.kernel import borrowing, borrowing_kernel, inlined_kernel, kernel
from bnfarm.learning.k2.cache import (
    FAMILY,
    NONE,
    FamilyCache,
    empty,
    is_full,
    list_additions,
    list_revisions,
    neighbour,
    take_step,
)
from bnfarm.learning.k2.scoring import UNSCORED, Scorer, score_additions


class K2Learner(NamedTuple):
    """What K2 chooses parents with, whatever the ordering."""

    scorer: Scorer
    cache: FamilyCache
    permitted: Bools
    """`permitted[child, parent]`, for the arcs that it may add."""


class K2Graph(NamedTuple):
    """An ordering, and the graph that K2 learns from it."""

    ordering: Ints
    """The variable at each position."""
    positions: Ints
    """The position of each variable."""
    families: Array
    """Each variable's FAMILY record. It is a copy, which outlasts the emptying of the cache."""
    considered: Bools
    """`considered[child, v]`: K2 asked whether `v` comes before `child`.

    Otherwise the child keeps its parents when `v` moves past it.
    """


def new_k2_graph(variables: int) -> K2Graph:
    return K2Graph(
        ordering=np.zeros(variables, dtype=np.int64),
        positions=np.zeros(variables, dtype=np.int64),
        families=np.zeros(variables, dtype=FAMILY),
        considered=np.zeros((variables, variables), dtype=np.bool_),
    )


@borrowing_kernel
def choose_family(
    k2: K2Learner, child: int, positions: Ints, before: int, considered: Bools, revise: bool
) -> int:
    """The cache's index of the family that K2 picks from the positions below `before`.

    With `revise`, a parent is dropped or swapped whenever that helps and no addition does.
    The variables whose positions mattered are marked in `considered`. The index holds only until
    the next call, which may empty the cache.
    """
    for variable in range(len(considered)):
        considered[variable] = False
    cache, current = k2.cache, child  # The index of its root.
    while True:
        if is_full(cache):
            current = empty(cache, current)
        family = cache.families[current]
        if not family.additions_listed:
            _score_family(k2, current)
        first, end = family.first_addition, family.end_of_additions
        step = _best_allowed_step(cache.steps, first, end, positions, before, considered)
        if step == NONE and revise:
            if not family.revisions_listed:
                _score_smaller_families(k2, current)
                list_revisions(cache, current)
            first, end = family.first_revision, family.end_of_revisions
            step = _best_allowed_step(cache.steps, first, end, positions, before, considered)
        if step == NONE:
            return current
        current = take_step(cache, step)


@borrowing_kernel
def _best_allowed_step(
    steps: Array, first: int, end: int, positions: Ints, before: int, considered: Bools
) -> int:
    """The first of `steps[first:end]` whose parent comes before `before`, or NONE."""
    for step in range(first, end):
        parent = steps[step].parent
        if parent == NONE:
            return step
        considered[parent] = True
        if positions[parent] < before:
            return step
    return NONE


@inlined_kernel
def _score_family(k2: K2Learner, index: int) -> None:
    """Score a family and its additions, and list those in the cache."""
    family = k2.cache.families[index]
    child, parents = family.child, family.parents[: family.parent_count]
    # At the limit of parents, only the family's own score is needed.
    tried = len(k2.permitted) if len(parents) < k2.cache.max_parents else 0
    count = score_additions(k2.scorer, child, parents, k2.permitted[child, :tried], family.score)
    family.score = k2.scorer.candidates[0].score
    list_additions(k2.cache, index, k2.scorer.candidates[1 : count + 1])


@inlined_kernel
def _score_smaller_families(k2: K2Learner, index: int) -> None:
    """Those with one parent less, which `list_revisions` needs."""
    family = k2.cache.families[index]
    for place in range(k2.cache.families[family.child].parent_count, family.parent_count):
        smaller = neighbour(k2.cache, index, family.parents[place], UNSCORED)
        if not k2.cache.families[smaller].additions_listed:
            _score_family(k2, smaller)


@borrowing
@kernel
def evaluate_orderings(
    k2: K2Learner, graph: K2Graph, orderings: Genes, revise: bool, scores: Ints, hashes: Ints
) -> None:
    """Write each ordering's score and a hash of its graph. `graph` is left at the last one."""
    variables = len(graph.ordering)
    for row in range(len(orderings)):
        # A variable keeps its family if all up to it are as in the last ordering.
        same = 0
        while row > 0 and same < variables and graph.ordering[same] == orderings[row, same]:
            same += 1
        for position in range(same, variables):
            graph.ordering[position] = orderings[row, position]
            graph.positions[orderings[row, position]] = position
        for position in range(same, variables):
            child = graph.ordering[position]
            chosen = choose_family(
                k2, child, graph.positions, position, graph.considered[child], revise
            )
            graph.families[child] = k2.cache.families[chosen]
        scores[row] = hashes[row] = 0
        for child in range(variables):
            scores[row] += graph.families[child].score
            # Without the factor, two variables could exchange their parents and keep the hash.
            hashes[row] ^= graph.families[child].key * (k2.cache.parent_keys[child] | 1)
