"""A proof by bucket trees: ever tighter ones, and then the best of them to its end."""

from itertools import zip_longest

from bnfarm.inference.explanations.frontier import Branch, Frontier
from bnfarm.jobs.explain.messages import SEARCH_BRANCHES, TRY_TREE, Explored, TreeRound, TreeShape
from bnfarm.jobs.explain.run import QUICK_MEMORY, ExplainRun

# The first tree proves most queries in milliseconds. Each later one costs more than all before.
_FIRST_SOFT_LIMIT, _GROWTH = 2**11, 4
# A soft limit far below the cells that a tree has anyway changes little.
_CELLS_PER_SOFT_LIMIT = 8
# A larger tree takes too long to build for one task.
_MOST_CELLS = 2**28
# A task needs enough branches to fill its time, and its request must stay small.
_BRANCHES_PER_TASK, _MOST_TASK_BYTES = 64, 2**15


class TreeProof:
    def __init__(self, run: ExplainRun) -> None:
        self._run = run
        self._shape: TreeShape | None = None
        """Of the tree that has left the lowest bound."""
        self._frontier = Frontier[Branch]()
        self._tighter: int | None = None
        """The soft limit of the next trees to try, if any is worth it."""
        self._tried: set[TreeShape] = set()

    @property
    def started(self) -> bool:
        """Whether a tree has fitted in memory."""
        return self._shape is not None

    def try_quick(self) -> None:
        self._try([TreeShape(_FIRST_SOFT_LIMIT, False, min(QUICK_MEMORY, self._run.spec.memory))])

    def start(self) -> None:
        for soft_limit in (_FIRST_SOFT_LIMIT, 0):
            shape = TreeShape(soft_limit, False, self._run.spec.memory)
            if not (self.started or shape in self._tried or self._run.over):
                self._try([shape])

    def step(self) -> None:
        if (soft_limit := self._tighter) is None:
            self._branch()
        else:
            # Two threads of one process may build both at once.
            memory = self._run.spec.memory // 2
            self._try([TreeShape(soft_limit, order, memory) for order in (False, True)])

    def _try(self, shapes: list[TreeShape]) -> None:
        """Search each tree for a while, if it fits in memory."""
        run, self._tighter = self._run, None
        self._tried.update(shapes)
        progress = run.between_rounds(run.best.top)
        replies = run.runner.run_some(TRY_TREE, shapes, run.best.floor, progress)
        for shape, explored in zip(shapes, replies, strict=False):
            if explored is None:
                continue
            frontier = Frontier(self._take(explored))
            if self._shape is None or explored.exact or frontier.bound <= self._frontier.bound:
                self._shape, self._frontier = shape, frontier
            run.bound = min(run.bound, frontier.bound)
            soft_limit = max(shape.soft_limit, _FIRST_SOFT_LIMIT)
            can_tighten = max(explored.cells, soft_limit) * _GROWTH <= _MOST_CELLS
            tighter = max(soft_limit * _GROWTH, explored.cells // _CELLS_PER_SOFT_LIMIT)
            self._tighter = tighter if can_tighten and not explored.exact else None

    def _branch(self) -> None:
        """One round: the best branches are dealt out, and what is left of them comes back."""
        run, frontier = self._run, self._frontier
        assert self._shape is not None
        shared = TreeRound(self._shape, run.best.floor, split=not frontier.full)
        each = max(1, min(_BRANCHES_PER_TASK, _MOST_TASK_BYTES // (2 * len(run.query.over))))
        if shares := frontier.deal(run.round_size, each, run.best.floor):
            progress = run.between_rounds(run.best.top)
            replies = run.runner.run_some(SEARCH_BRANCHES, shares, shared, progress)
            for share, explored in zip_longest(shares, replies):
                frontier.add(self._take(explored) if explored else share, run.best.floor)
        run.bound = min(run.bound, frontier.bound)

    def _take(self, explored: Explored) -> list[Branch]:
        self._run.take(explored.found, self._run.best)
        self._run.evaluations += explored.nodes
        return explored.left
