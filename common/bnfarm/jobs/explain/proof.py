"""The plan of `exact` and `auto`: ever tighter trees, and then the best of them to its end.

Effort is counted in table look-ups, and tasks are dealt in rounds of a fixed size, so the result
depends neither on the clock nor on the number of workers.
"""

import math
from collections.abc import Sequence

import numpy as np

from bnfarm.errors import TooLargeError
from bnfarm.inference.explanations.frontier import Branch, Frontier
from bnfarm.jobs.explain.inquiry import Inquiry
from bnfarm.jobs.explain.messages import Effort, Request, Shape, Share
from bnfarm.jobs.explain.spec import DEFAULT_EVALUATIONS
from bnfarm.jobs.loop import Progress
from bnfarm.jobs.tasks import Answer, Batch

AUTO_WORK = 4 * 10**10

_FIRST_SOFT_LIMIT, _GROWTH = 2**11, 4
# A soft limit far below the cells that a tree has anyway changes little.
_CELLS_PER_SOFT_LIMIT = 8
# A larger tree takes too long to build for one task.
_MOST_CELLS = 2**28
_HYBRID_AFTER_WORK = 5 * 10**9
_EVALUATIONS_WITHOUT_PROOF = 50_000
_HANDS, _BRANCHES_PER_HAND, _MOST_DEALT_BYTES = 16, 64, 2**19
_MOST_FRONTIER_BYTES, _BRANCH_OVERHEAD_BYTES = 2**26, 200


def _can_tighten(last: Effort, soft_limit: int) -> bool:
    return not last.exact and max(last.cells, soft_limit) * _GROWTH <= _MOST_CELLS


class Proof:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, spec = inquiry, inquiry.spec
        self._limit = AUTO_WORK if spec.search == "auto" and spec.time is None else None
        self._work = 0
        self._shape: Shape | None = None
        """Of the tree that has left the lowest bound."""
        self._frontier = Frontier()
        self._asked_hybrid = False

    def run(self) -> None:
        memory = self._inquiry.spec.memory
        effort = self._try([Shape(_FIRST_SOFT_LIMIT, False, memory)])
        effort = effort or self._try([Shape(0, False, memory)])
        if effort is None:
            self._do_without()
            return
        soft_limit = _FIRST_SOFT_LIMIT
        while effort and _can_tighten(effort, soft_limit) and self._go_on():
            soft_limit = max(soft_limit * _GROWTH, effort.cells // _CELLS_PER_SOFT_LIMIT)
            # Two threads of one process may build both at once.
            effort = self._try([Shape(soft_limit, order, memory // 2) for order in (False, True)])
        while self._go_on():
            self._branch()

    def _go_on(self) -> bool:
        inquiry = self._inquiry
        if self._work > _HYBRID_AFTER_WORK and not self._asked_hybrid and not self._over():
            # Its finds raise the floor, and stand if the proof is not finished.
            self._asked_hybrid = True
            if evaluations := self._affordable(DEFAULT_EVALUATIONS):
                inquiry.search("hybrid", evaluations)
        inquiry.runner.report(self._progress())
        return not self._over()

    def _affordable(self, most: int) -> int:
        """Evaluations for the hybrid: none if the evaluator does not fit in memory."""
        cost = self._inquiry.number("cost")
        if cost == math.inf:
            return 0
        return self._inquiry.spec.evaluations or min(most, math.ceil(AUTO_WORK / cost))

    def _over(self) -> bool:
        spent = self._limit is not None and self._work >= self._limit
        return self._inquiry.proved or spent or self._inquiry.runner.stopping()

    def _progress(self) -> Progress:
        return Progress("proof", self._inquiry.evaluations, None, self._inquiry.best.top)

    def _run(self, operation: str, rows: Sequence[tuple[int, ...]], request: Request) -> Answer:
        batch = Batch(operation, np.array(rows, dtype=np.int64), request.to_bytes())
        return self._inquiry.runner.answer_some(batch, self._progress(), per_row=0)

    def _try(self, shapes: list[Shape]) -> Effort | None:
        """Search each tree for a while. Returns the effort of the last that fits in memory."""
        inquiry, effort = self._inquiry, None
        answer = self._run("try", shapes, Request(inquiry.best.floor))
        for shape, bound, record in zip(shapes, answer.values, answer.records, strict=False):
            if bound < math.inf:
                report = inquiry.take(record)
                effort = report.effort
                self._work += effort.work
                if self._shape is None or effort.exact or bound <= self._frontier.bound:
                    self._shape, self._frontier = shape, Frontier(report.branches)
                inquiry.bound = min(inquiry.bound, float(bound))
        return effort

    def _branch(self) -> None:
        """One round: the best branches are dealt out, and what is left of them comes back."""
        inquiry, frontier = self._inquiry, self._frontier
        assert self._shape is not None
        branch_bytes = 2 * len(inquiry.query.over)
        most = max(_HANDS, min(_HANDS * _BRANCHES_PER_HAND, _MOST_DEALT_BYTES // branch_bytes))
        held_bytes = len(frontier.branches) * (branch_bytes + _BRANCH_OVERHEAD_BYTES)
        split = held_bytes < _MOST_FRONTIER_BYTES
        dealt: list[Branch] = []
        while frontier.bound > inquiry.best.floor and len(dealt) < most:
            dealt.append(frontier.pop())
        hands = min(_HANDS, len(dealt))
        rows = [(*self._shape, *Share(hand, hands, split)) for hand in range(hands)]
        answer = self._run("branch", rows, Request(inquiry.best.floor, dealt))
        for record in answer.records:
            report = inquiry.take(record)
            self._work += report.effort.work
            frontier.add(report.branches, inquiry.best.floor)
        for unplayed in range(len(answer.records), hands):
            frontier.add(dealt[unplayed::hands], inquiry.best.floor)
        inquiry.bound = min(inquiry.bound, frontier.bound)

    def _do_without(self) -> None:
        inquiry = self._inquiry
        if inquiry.spec.search == "exact":
            raise TooLargeError(
                f"a proof needs more than the limit of {inquiry.spec.memory:,} MB of tables",
                "Raise the memory option, or use the search auto for the best that can be found.",
            )
        # With no evaluator there is no answer at all, and one evaluation raises its error.
        inquiry.search("hybrid", self._affordable(_EVALUATIONS_WITHOUT_PROOF) or 1)
        inquiry.bound = min(inquiry.bound, inquiry.number("bound"))
