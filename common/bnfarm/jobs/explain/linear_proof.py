"""A proof for a query whose hidden variables are summed out, by linear programming.

Each independent part has its own branch and bound. If that has taken as long as eliminating the
part's variables would, elimination takes over.
"""

import heapq
import math
from itertools import zip_longest

import numpy as np

from bnfarm.arrays import Genes
from bnfarm.inference.explanations.frontier import Frontier
from bnfarm.jobs.explain.messages import (
    ELIMINATE_PART,
    EVALUATE,
    ORDER_PART,
    SEARCH_REGIONS,
    TIE_BROKEN,
    Order,
    Part,
    Reduction,
    RegionsRound,
    RegionsTask,
)
from bnfarm.jobs.explain.run import ExplainRun
from bnfarm.jobs.loop import Progress
from bnfarm.k_best import KBest

# Enough to fill a task's time when most fall below the floor at once.
_REGIONS_PER_TASK = 16
# One linear programme gets a second at first, so that a slow one does not keep back all answers.
# Then it gets some times the work so far, up to about three minutes.
_LEAST_PROGRAMME_WORK, _PROGRAMME_GROWTH, _MOST_PROGRAMME_WORK = 10**9, 4, 2 * 10**11
# Most parts are proved by then, and never need an order for elimination, or neighbourhoods.
_PATIENCE_WORK, _HEURISTICS_AFTER_WORK = 3 * 10**9, 10**10
# Neighbourhoods get this share of the later work, beside what the search does by itself.
_HEURISTIC_SHARE = 0.15
# Look-ups for each cell of an elimination, not counting the later stages.
_WORK_PER_CELL = 6


class _PartProof:
    def __init__(self, number: int, part: Part, k: int) -> None:
        self.number, self.variables = number, part.variables
        self.best = KBest(k, len(part.variables), tie=TIE_BROKEN)
        self.frontier = Frontier([part.whole])
        self.work = 0
        self.order: Order | None = None
        self.ordered = False

    @property
    def open(self) -> bool:
        return self.frontier.bound > self.best.floor

    @property
    def bound(self) -> float:
        """Of all its configurations, found or not."""
        top = self.best.top
        return max(self.frontier.bound, -math.inf if top is None else top)


class LinearProof:
    def __init__(self, run: ExplainRun, reduction: Reduction) -> None:
        self._run, self._reduction = run, reduction
        self._parts = [_PartProof(n, part, run.spec.k) for n, part in enumerate(reduction.parts)]
        self._first, self._stalled_work = True, 0
        """Whether the parts are still whole, and the work lost on programmes that were too slow."""

    def run(self) -> bool:
        """Returns False if a part is past the limits, so that other means must take over."""
        run, solvable = self._run, True
        while solvable and not run.over and (parts := self._open_parts()):
            solvable = self._search(parts)
            for part in self._open_parts():
                if part.work > _PATIENCE_WORK or not solvable:
                    self._eliminate(part, at_once=not solvable)
            solvable = solvable or not self._open_parts()
            while self._heuristic_due and not run.over and self._improve(self._open_parts()):
                pass
        if unanswered := [part for part in self._open_parts() if not part.best]:
            self._improve(unanswered)
            run.find_mini_bucket_bound()
        self._hand_over()
        return solvable

    @property
    def _heuristic_due(self) -> bool:
        """While a programme is too slow to give explanations, neighbourhoods get more work."""
        run = self._run
        share = _HEURISTIC_SHARE * (run.work - _HEURISTICS_AFTER_WORK)
        return max(share, self._stalled_work) > run.improving_work

    def _improve(self, parts: list[_PartProof]) -> bool:
        """Returns whether anything could be done."""
        done = [self._run.improve(part.best, part.number, self._progress()) for part in parts]
        return any(done)

    def _open_parts(self) -> list[_PartProof]:
        """None is open once one is known to be impossible."""
        impossible = any(part.bound == -math.inf for part in self._parts)
        return [] if impossible else [part for part in self._parts if part.open]

    def _progress(self) -> Progress:
        tops = [top for part in self._parts if (top := part.best.top) is not None]
        known = len(tops) == len(self._parts)
        return self._run.between_rounds(self._reduction.constant + sum(tops) if known else None)

    def _search(self, parts: list[_PartProof]) -> bool:
        """One round for all parts. Returns whether each programme may be within reach."""
        run, tasks = self._run, []
        for part in parts:
            floor, frontier = part.best.floor, part.frontier
            # The lowest regions are closed soonest, so a full frontier shrinks.
            shares = frontier.deal(run.round_size, _REGIONS_PER_TASK, floor, frontier.full)
            tasks += [RegionsTask(part.number, floor, regions) for regions in shares]
        most_work = max(_LEAST_PROGRAMME_WORK, _PROGRAMME_GROWTH * run.work)
        shared = RegionsRound(self._first, int(min(most_work, run.work_left, _MOST_PROGRAMME_WORK)))
        replies = run.runner.run_some(SEARCH_REGIONS, tasks, shared, self._progress())
        stalled = False
        for task, searched in zip_longest(tasks, replies):
            part = self._parts[task.part]
            if searched:
                run.take(searched.found, part.best)
                part.work += searched.found.work
                stalled |= searched.stalled
                self._stalled_work += searched.stalled * searched.found.work
            part.frontier.add(searched.left if searched else task.regions, part.best.floor)
        self._first &= stalled
        if stalled:
            run.find_mini_bucket_bound()
        too_slow = stalled and shared.most_work < most_work
        return run.runner.stopping() or not (None in replies or too_slow)

    def _eliminate(self, part: _PartProof, at_once: bool) -> None:
        run = self._run
        if not (part.ordered or run.over):
            part.order, part.ordered = run.runner.run_one(ORDER_PART, part.number, None), True
        if (order := part.order) is None or run.over:
            return
        work = _WORK_PER_CELL * float(order.sizes.sum())
        if (at_once or work <= part.work) and work <= run.work_left:
            part.order = None
            if found := run.runner.run_one(ELIMINATE_PART, (part.number, part.best.floor), order):
                run.take(found, part.best)
                part.frontier = Frontier()

    def _hand_over(self) -> None:
        """The values are worked out anew, with no penalty for ties."""
        run, genes = self._run, self._explanations()
        if len(genes):
            run.best.offer(genes, run.runner.evaluate(EVALUATE, genes, None).fitness)
            run.evaluations += len(genes)
        # Breaking ties lowered each value a little.
        bound = self._reduction.constant + self._reduction.most_penalty
        bound += sum(part.bound for part in self._parts)
        run.bound = min(run.bound, bound if self._open_parts() else -math.inf)

    def _explanations(self) -> Genes:
        """The K best ways to take one configuration from each part's list."""
        lists = [part.best.rows() for part in self._parts]
        sums: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        k = self._run.spec.k
        for _, values in lists:
            # With ranks i and j from 1, a pair is behind at least i * j - 1 others.
            pairs = (
                (total + value, (*ranks, rank))
                for place, (total, ranks) in enumerate(sums, 1)
                for rank, value in enumerate(values[: k // place].tolist())
            )
            sums = heapq.nlargest(k, pairs)
        rows = np.tile(self._reduction.states, (len(sums), 1))
        for number, (part, (genes, _)) in enumerate(zip(self._parts, lists, strict=True)):
            rows[:, part.variables] = genes[[ranks[number] for _, ranks in sums]]
        return np.ascontiguousarray(rows[:, self._run.query.over])
