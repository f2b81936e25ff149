"""The pure tasks of an explain job."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from bnfarm.errors import TooLargeError
from bnfarm.inference.explanations.exhaustive import best_of_ranks
from bnfarm.inference.explanations.frontier import Branch, Branches, Frontier
from bnfarm.inference.explanations.problem import ExplanationProblem
from bnfarm.inference.explanations.program import order_within
from bnfarm.inference.explanations.totals import log_p_evidence, mini_bucket_bound
from bnfarm.inference.explanations.tree import Tree
from bnfarm.inference.simplify import Simplified, enter, model_factors
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.explain import messages
from bnfarm.jobs.explain.messages import Explored, Found, TreeSearch, TreeShape
from bnfarm.jobs.explain.spec import ExplainSpec
from bnfarm.jobs.operation import Evaluated
from bnfarm.jobs.tasks import Operations
from bnfarm.k_best import KBest

T = TypeVar("T")

# A new tree is searched for a few times as long as it took to build, before a larger one is tried.
_TRIAL_PER_BUILDING = 3
_PATHS_PER_SHARE = 16
_LEAST_TRIAL, _LEAST_SHARE, _MOST_WORK = 10**7, 5 * 10**7, 5 * 10**8


def operations(spec: ExplainSpec, inputs: Inputs) -> Operations:
    tasks = _Tasks(spec, inputs)
    return (
        messages.EVALUATE.bind(lambda genes, _: Evaluated(tasks.problem().evaluate(genes)))
        | messages.LOG_P_EVIDENCE.bind(_if_it_fits(tasks.log_p_evidence))
        | messages.EVALUATION_WORK.bind(_if_it_fits(lambda *_: tasks.problem().work))
        | messages.MINI_BUCKET_BOUND.bind(_if_it_fits(tasks.mini_bucket_bound))
        | messages.TRY_TREE.bind(_if_it_fits(tasks.try_tree))
        | messages.SEARCH_BRANCHES.bind(tasks.search_branches)
        | messages.ENUMERATE.bind(tasks.enumerate)
    )


def _if_it_fits(task: Callable[..., T]) -> Callable[..., T | None]:
    def attempt(*arguments: object) -> T | None:
        try:
            return task(*arguments)
        except TooLargeError:
            return None

    return attempt


class _Slot:
    """Tables that all threads of a process share, and that last while one of them holds on."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.content: Any = None


_SLOTS: WeakValueDictionary[object, _Slot] = WeakValueDictionary()
_SLOTS_LOCK = threading.Lock()


class _Tasks:
    def __init__(self, spec: ExplainSpec, inputs: Inputs) -> None:
        self._spec, self._query = spec, spec.query(inputs)
        # One at a time, because each may take all the memory allowed.
        self._shape: TreeShape | None = None
        self._slot: _Slot | None = None

    @cached_property
    def _model(self) -> Simplified:
        network, evidence, _ = self._query
        return enter(model_factors(network, self._query.variables), evidence, network)

    def problem(self) -> ExplanationProblem:
        network, spec = self._query.network, self._spec
        return self._held(
            None, lambda: ExplanationProblem(network, spec.evidence, spec.over, memory=spec.memory)
        )

    def log_p_evidence(self, *_: None) -> float:
        return log_p_evidence(self._query, self._spec.memory)

    def mini_bucket_bound(self, *_: None) -> float:
        return mini_bucket_bound(self._model.factors, set(self._query.over), self._spec.memory)

    def enumerate(self, ranks: Sequence[int], floor: float) -> Found:
        best = self._best(floor)
        best_of_ranks(self.problem(), ranks[0], ranks[1], best)
        return Found(*best.rows())

    def try_tree(self, shape: TreeShape, floor: float) -> Explored:
        tree = self._tree(shape)
        budget = max(_LEAST_TRIAL, _TRIAL_PER_BUILDING * tree.building_work)
        explored = self._explore(tree, [tree.root], floor, budget, split=True)
        return explored._replace(work=explored.work + tree.building_work)

    def search_branches(self, branches: Branches, search: TreeSearch) -> Explored:
        tree = self._tree(search.shape)
        budget = max(_LEAST_SHARE, _PATHS_PER_SHARE * tree.path_work)
        return self._explore(tree, branches.unpacked(), search.floor, budget, search.split)

    def _explore(
        self, tree: Tree, branches: list[Branch], floor: float, budget: int, split: bool
    ) -> Explored:
        frontier, best = Frontier(branches), self._best(floor)
        work, nodes = tree.explore(frontier, best, min(budget, _MOST_WORK), split)
        left = [branch for branch in frontier.branches if -branch.priority > best.floor]
        return Explored(Found(*best.rows()), Branches.of(left), work, nodes, tree.cells, tree.exact)

    def _best(self, floor: float) -> KBest:
        return KBest(self._spec.k, len(self._query.over), floor)

    def _tree(self, shape: TreeShape) -> Tree:
        def build() -> Tree:
            factors, over = self._model.factors, self._query.over
            elimination = order_within(
                factors.scopes,
                factors.arities,
                shape.memory,
                "a proof",
                last=over,
                soft_limit=shape.soft_limit,
                seed=shape.large_first,
            )
            return Tree(self._model, over, elimination, shape.memory, shape.large_first)

        return self._held(shape, build)

    def _held(self, shape: TreeShape | None, build: Callable[[], T]) -> T:
        """The tree of a shape or, for None, the evaluator."""
        if self._slot is None or shape != self._shape:
            key = self._query.network, self._spec.model_dump_json(), shape
            with _SLOTS_LOCK:
                self._shape, self._slot = shape, _SLOTS.setdefault(key, _Slot())
        with self._slot.lock:
            self._slot.content = self._slot.content or build()
        return cast(T, self._slot.content)
