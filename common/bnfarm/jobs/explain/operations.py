"""The pure tasks of an explain job."""

import math
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

import numpy as np

from bnfarm.errors import TooLargeError
from bnfarm.inference.explanations.exhaustive import best_of_ranks
from bnfarm.inference.explanations.frontier import Branch, Frontier
from bnfarm.inference.explanations.problem import ExplanationProblem
from bnfarm.inference.explanations.totals import log_p_evidence, mini_bucket_bound
from bnfarm.inference.explanations.tree import Tree
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.explain.messages import Effort, Report, Request, Shape, Share
from bnfarm.jobs.explain.spec import ExplainSpec
from bnfarm.jobs.tasks import Answer, Batch, Operations
from bnfarm.k_best import KBest

T = TypeVar("T")

# A new tree is searched for a few times as long as it took to build, before a larger one is tried.
_TRIAL_PER_BUILDING = 3
_PATHS_PER_SHARE = 16
_LEAST_TRIAL, _LEAST_SHARE, _MOST_WORK = 10**7, 5 * 10**7, 5 * 10**8


def operations(spec: ExplainSpec, inputs: Inputs) -> Operations:
    """A value of infinity says that the work does not fit in memory."""
    tasks = _Tasks(spec, inputs)
    return {
        "evaluate": lambda batch: Answer(tasks.problem().evaluate(batch.rows)),
        "evidence": _number(lambda: log_p_evidence(tasks.query, spec.memory)),
        "bound": _number(lambda: mini_bucket_bound(tasks.query, spec.memory)),
        "cost": _number(lambda: tasks.problem().work),
        "enumerate": _reports(tasks.enumerate),
        "try": _reports(tasks.try_shape),
        "branch": _reports(tasks.branch),
    }


def _number(work: Callable[[], float]) -> Callable[[Batch], Answer]:
    def operation(batch: Batch) -> Answer:
        try:
            value = work()
        except TooLargeError:
            value = math.inf
        return Answer(np.full(len(batch.rows), value, dtype=np.float64))

    return operation


def _reports(work: Callable[[list[int], Request], Report | None]) -> Callable[[Batch], Answer]:
    """The value of a row is the highest bound that it left open."""

    def operation(batch: Batch) -> Answer:
        request = Request.from_bytes(batch.shared)
        reports = [work(row, request) for row in batch.rows.tolist()]
        bounds = [Frontier(report.branches).bound if report else math.inf for report in reports]
        records = [report.to_bytes() if report else b"" for report in reports]
        return Answer(np.array(bounds), records=records)

    return operation


class _Slot:
    """Tables that all threads of a process share, and that last while one of them holds on."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.content: Any = None


_SLOTS: WeakValueDictionary[object, _Slot] = WeakValueDictionary()
_SLOTS_LOCK = threading.Lock()


class _Tasks:
    def __init__(self, spec: ExplainSpec, inputs: Inputs) -> None:
        self._spec, self.query = spec, spec.query(inputs)
        # One at a time, because each may take all the memory allowed.
        self._shape: Shape | None = None
        self._slot: _Slot | None = None

    def problem(self) -> ExplanationProblem:
        network, spec = self.query.network, self._spec
        return self._held(
            None, lambda: ExplanationProblem(network, spec.evidence, spec.over, memory=spec.memory)
        )

    def enumerate(self, row: list[int], request: Request) -> Report:
        best = self._best(request)
        best_of_ranks(self.problem(), row[0], row[1], best)
        return Report(*best.rows())

    def try_shape(self, row: list[int], request: Request) -> Report | None:
        try:
            tree = self._tree(Shape(*row))
        except TooLargeError:
            return None
        budget = max(_LEAST_TRIAL, _TRIAL_PER_BUILDING * tree.building_work)
        return self._explore(tree, [tree.root], request, budget, True, tree.building_work)

    def branch(self, row: list[int], request: Request) -> Report:
        tree, share = self._tree(Shape(*row[:3])), Share(*row[3:])
        budget = max(_LEAST_SHARE, _PATHS_PER_SHARE * tree.path_work)
        branches = list(request.branches[share.hand :: share.hands])
        return self._explore(tree, branches, request, budget, bool(share.split), 0)

    def _explore(
        self,
        tree: Tree,
        branches: list[Branch],
        request: Request,
        budget: int,
        split: bool,
        spent: int,
    ) -> Report:
        frontier, best = Frontier(branches), self._best(request)
        work, nodes = tree.explore(frontier, best, min(budget, _MOST_WORK), split)
        left = [branch for branch in frontier.branches if -branch.priority > best.floor]
        return Report(*best.rows(), left, Effort(spent + work, nodes, tree.cells, tree.exact))

    def _best(self, request: Request) -> KBest:
        return KBest(self._spec.k, len(self.query.over), request.floor)

    def _tree(self, shape: Shape) -> Tree:
        soft_limit, large_first, memory = shape
        return self._held(shape, lambda: Tree(self.query, soft_limit, bool(large_first), memory))

    def _held(self, shape: Shape | None, build: Callable[[], T]) -> T:
        """The tree of a shape or, for None, the evaluator."""
        if self._slot is None or shape != self._shape:
            network, evidence, over = self.query
            key = network, tuple(evidence.items()), over, self._spec.memory, shape
            with _SLOTS_LOCK:
                self._shape, self._slot = shape, _SLOTS.setdefault(key, _Slot())
        with self._slot.lock:
            self._slot.content = self._slot.content or build()
        return cast(T, self._slot.content)
