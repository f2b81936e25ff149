"""The plan of `exact` and `auto`: ever tighter trees, and then the best of them to its end.

Effort is counted in table look-ups, and tasks are dealt in rounds of a fixed size, so the result
depends neither on the clock nor on the number of workers.
"""

import math

from bnfarm.errors import TooLargeError
from bnfarm.inference.explanations.frontier import Branch, Branches, Frontier
from bnfarm.jobs.explain.messages import (
    EVALUATION_WORK,
    MINI_BUCKET_BOUND,
    SEARCH_BRANCHES,
    TRY_TREE,
    Explored,
    TreeSearch,
    TreeShape,
)
from bnfarm.jobs.explain.run import ExplainRun
from bnfarm.jobs.explain.spec import DEFAULT_EVALUATIONS
from bnfarm.jobs.loop import Progress

AUTO_WORK = 4 * 10**10

_FIRST_SOFT_LIMIT, _GROWTH = 2**11, 4
# A soft limit far below the cells that a tree has anyway changes little.
_CELLS_PER_SOFT_LIMIT = 8
# A larger tree takes too long to build for one task.
_MOST_CELLS = 2**28
_HYBRID_AFTER_WORK = 5 * 10**9
_EVALUATIONS_WITHOUT_PROOF = 50_000
_TASKS, _BRANCHES_PER_TASK, _MOST_DEALT_BYTES = 16, 64, 2**19
_MOST_FRONTIER_BYTES, _BRANCH_OVERHEAD_BYTES = 2**26, 200


def _can_tighten(last: Explored, soft_limit: int) -> bool:
    return not last.exact and max(last.cells, soft_limit) * _GROWTH <= _MOST_CELLS


class Proof:
    def __init__(self, run: ExplainRun) -> None:
        self._run, spec = run, run.spec
        self._limit = AUTO_WORK if spec.search == "auto" and spec.time is None else None
        self._work = 0
        self._shape: TreeShape | None = None
        """Of the tree that has left the lowest bound."""
        self._frontier = Frontier()
        self._asked_hybrid = False

    def run(self) -> None:
        memory = self._run.spec.memory
        effort = self._try([TreeShape(_FIRST_SOFT_LIMIT, False, memory)])
        effort = effort or self._try([TreeShape(0, False, memory)])
        if effort is None:
            self._do_without()
            return
        soft_limit = _FIRST_SOFT_LIMIT
        while effort and _can_tighten(effort, soft_limit) and self._go_on():
            soft_limit = max(soft_limit * _GROWTH, effort.cells // _CELLS_PER_SOFT_LIMIT)
            # Two threads of one process may build both at once.
            effort = self._try(
                [TreeShape(soft_limit, order, memory // 2) for order in (False, True)]
            )
        while self._go_on():
            self._branch()

    def _go_on(self) -> bool:
        run = self._run
        if self._work > _HYBRID_AFTER_WORK and not self._asked_hybrid and not self._over():
            # Its finds raise the floor, and stand if the proof is not finished.
            self._asked_hybrid = True
            if evaluations := self._affordable(DEFAULT_EVALUATIONS):
                run.search("hybrid", evaluations)
        run.runner.report(self._progress())
        return not self._over()

    def _affordable(self, most: int) -> int:
        """Evaluations for the hybrid: none if the evaluator does not fit in memory."""
        cost = self._run.runner.run_one(EVALUATION_WORK, None, None)
        if cost is None:
            return 0
        return self._run.spec.evaluations or min(most, math.ceil(AUTO_WORK / cost))

    def _over(self) -> bool:
        spent = self._limit is not None and self._work >= self._limit
        return self._run.proved or spent or self._run.runner.stopping()

    def _progress(self) -> Progress:
        return Progress("proof", self._run.evaluations, None, self._run.best.top)

    def _take(self, explored: Explored) -> list[Branch]:
        self._run.best.offer(*explored.found)
        self._run.evaluations += explored.nodes
        self._work += explored.work
        return explored.left.unpacked()

    def _try(self, shapes: list[TreeShape]) -> Explored | None:
        """Search each tree for a while. Returns the reply of the last that fits in memory."""
        run, last = self._run, None
        replies = run.runner.run_some(TRY_TREE, shapes, run.best.floor, self._progress(), per_row=0)
        for shape, explored in zip(shapes, replies, strict=False):
            if explored is not None:
                last, frontier = explored, Frontier(self._take(explored))
                if self._shape is None or explored.exact or frontier.bound <= self._frontier.bound:
                    self._shape, self._frontier = shape, frontier
                run.bound = min(run.bound, frontier.bound)
        return last

    def _branch(self) -> None:
        """One round: the best branches are dealt out, and what is left of them comes back."""
        run, frontier = self._run, self._frontier
        assert self._shape is not None
        branch_bytes = 2 * len(run.query.over)
        most = max(_TASKS, min(_TASKS * _BRANCHES_PER_TASK, _MOST_DEALT_BYTES // branch_bytes))
        held_bytes = len(frontier.branches) * (branch_bytes + _BRANCH_OVERHEAD_BYTES)
        split = held_bytes < _MOST_FRONTIER_BYTES
        dealt: list[Branch] = []
        while frontier.bound > run.best.floor and len(dealt) < most:
            dealt.append(frontier.pop())
        shares = [dealt[task::_TASKS] for task in range(min(_TASKS, len(dealt)))]
        search = TreeSearch(self._shape, run.best.floor, split)
        requests, progress = map(Branches.of, shares), self._progress()
        replies = run.runner.run_some(SEARCH_BRANCHES, requests, search, progress, per_row=0)
        for left in (*map(self._take, replies), *shares[len(replies) :]):
            frontier.add(left, run.best.floor)
        run.bound = min(run.bound, frontier.bound)

    def _do_without(self) -> None:
        run = self._run
        if run.spec.search == "exact":
            raise TooLargeError(
                f"a proof needs more than the limit of {run.spec.memory:,} MB of tables",
                "Raise the memory option, or use the search auto for the best that can be found.",
            )
        # With no evaluator there is no answer at all, and one evaluation raises its error.
        run.search("hybrid", self._affordable(_EVALUATIONS_WITHOUT_PROOF) or 1)
        if (bound := run.runner.run_one(MINI_BUCKET_BOUND, None, None)) is not None:
            run.bound = min(run.bound, bound)
