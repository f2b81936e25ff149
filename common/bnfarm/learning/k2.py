"""K2 (Cooper and Herskovits 1992): the graph that an ordering of the variables leads to."""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bnfarm.arrays import Floats, Genes, Ints
from bnfarm.errors import InputError
from bnfarm.learning import kernels
from bnfarm.learning.counts import check_complete
from bnfarm.learning.limits import DEFAULT_MAX_PARENTS, check_width
from bnfarm.learning.scores import check_score
from bnfarm.learning.tally import new_tally
from bnfarm.learning.workspace import (
    END,
    PERMITTED,
    first_stray_row,
    new_layout,
    new_tree,
)
from bnfarm.model.constraints import Constraints
from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import Graph
from bnfarm.model.network import MAX_PARENTS

_CACHE_BYTES_PER_VARIABLE = 2**20
_MOST_CACHE_BYTES = 384 * 2**20
_NO_CLIMB = -1


class Evaluation(NamedTuple):
    """One entry for each ordering."""

    orderings: Genes
    """As they were evaluated: repaired and, after local search, improved."""
    scores: Floats
    graphs: Ints
    """A 64-bit hash of each graph."""


class OrderingProblem:
    """Scores orderings of a table's columns by the graph that K2 learns from each.

    K2's choices are cached, in at most `cache_bytes`. Threads that share a problem take turns.
    A `row_weight` of `1 / n` suits a table that holds `n` completed copies of each case.
    """

    def __init__(
        self,
        data: Dataset,
        score: str = "bic",
        max_parents: int | None = DEFAULT_MAX_PARENTS,
        ess: float = 1.0,
        *,
        constraints: Constraints | None = None,
        row_weight: float = 1.0,
        cache_bytes: int | None = None,
    ) -> None:
        if not isinstance(data, Dataset):
            raise InputError("the data must be a Dataset", "Read it with bnfarm.read_data.")
        check_score(score, ess)
        check_width(data)
        check_complete(data)
        variables = len(data.names)
        self.data = data
        self.constraints = constraints or Constraints.none(variables)
        if len(self.constraints.required) != variables:
            raise InputError("the constraints are for another table")
        limit, required = _parent_limit(max_parents), self.constraints.required
        self.max_parents = limit
        if cache_bytes is None:
            cache_bytes = min(variables * _CACHE_BYTES_PER_VARIABLE, _MOST_CACHE_BYTES)
        tally = new_tally(data, score, ess, _copies(row_weight, data.rows), required)
        self._tree = new_tree(data, self.constraints, limit, tally, cache_bytes)
        self._layout = new_layout(variables, max(limit, *map(len, required)))
        self._turn = threading.RLock()
        build = partial(OrderingProblem, data, score, limit, ess, constraints=constraints)
        self._rebuild = partial(build, row_weight=row_weight, cache_bytes=cache_bytes)

    def __reduce__(self) -> tuple[Callable[[], "OrderingProblem"], tuple[()]]:
        """A copy is built afresh, because the tree holds an address in this process."""
        return self._rebuild, ()

    def evaluate(self, orderings: ArrayLike) -> Floats:
        """The score of K2's graph for each row of column indices."""
        return self.examine(orderings).scores

    def examine(self, orderings: ArrayLike, revise: bool = False) -> Evaluation:
        """`evaluate`, also telling which orderings lead to the same graph."""
        return self._run(orderings, revise)

    def improve(self, orderings: ArrayLike, kicks: int = 0, seed: int = 0) -> Evaluation:
        """Local search from each ordering, with `kicks` tries at leaving the optimum it reaches.

        The scores are those of `graph(ordering, revise=True)`.
        """
        return self._run(orderings, True, max(kicks, 0), seed)

    def graph(self, ordering: ArrayLike, revise: bool = False) -> Graph:
        """K2's graph. With `revise`, parents are also dropped and swapped while that helps."""
        with self._turn:
            self._run(np.reshape(ordering, (1, -1)), revise)
            rows = self._layout.parents.tolist()
        return tuple(tuple(sorted(row[: row.index(END)])) for row in rows)

    def candidates(self, child: int) -> Ints:
        """The variables that a search may add to a variable's required parents."""
        return np.flatnonzero(self._tree.arcs[child] == PERMITTED)

    def extension_scores(self, child: int, masks: Ints, additions: Ints, floors: Ints) -> Ints:
        """For bit masks of equally many parents: the score with each variable added, and with none.

        Scores are scaled to whole numbers. A variable outside its row's mask of `additions` is
        UNSCORED, and so may be one that cannot beat the row's floor.
        """
        variables = len(self.data.names)
        scores = additions[:, None] >> np.arange(variables + 1) & 1
        if len(masks):
            members = np.flatnonzero(masks[:, None] >> np.arange(variables) & 1) % variables
            families = members.reshape(len(masks), -1)
            with self._turn:
                kernels.score_extensions(self._tree, child, families, floors, scores)
        return scores

    def _run(
        self, orderings: ArrayLike, revise: bool, kicks: int = _NO_CLIMB, seed: int = 0
    ) -> Evaluation:
        checked = np.ascontiguousarray(self.constraints.repair(self._permutations(orderings)))
        results = np.empty((2, len(checked)), dtype=np.int64)
        with self._turn:
            kernels.evaluate(self._tree, self._layout, checked, revise, kicks, seed, results)
        return Evaluation(checked, results[0] / self._tree.tally.scale, results[1])

    def _permutations(self, orderings: ArrayLike) -> Genes:
        """A checked copy, because the kernels check no bounds and write to it."""
        variables = len(self.data.names)
        remedy = f"Each row must hold the column indices 0 to {variables - 1}, once each."
        try:
            given = np.atleast_2d(orderings)
        except ValueError:
            raise InputError("the orderings differ in length", remedy) from None
        if given.shape in ((1, 0), (0, variables)):
            return np.empty((0, variables), dtype=np.int16)
        if given.shape[1:] != (variables,) or given.dtype.kind not in "iu":
            raise InputError(f"the orderings are {given.dtype} of the shape {given.shape}", remedy)
        wide = np.array(given, dtype=np.int64, order="C")
        if (row := first_stray_row(wide, np.zeros(variables, dtype=np.int64))) >= 0:
            raise InputError(f"ordering {row} is not a permutation", remedy)
        return given.astype(np.int16)


def _parent_limit(max_parents: int | None) -> int:
    if max_parents is None:
        return DEFAULT_MAX_PARENTS
    if not isinstance(max_parents, int | np.integer) or max_parents < 0:
        raise InputError(f"max_parents cannot be {max_parents!r}", "Use a whole number from 0.")
    return min(int(max_parents), MAX_PARENTS)


def _copies(row_weight: float, rows: int) -> int:
    copies = round(1 / row_weight) if 0.5 / rows < row_weight <= 1 else 0
    if not abs(copies * row_weight - 1) < 1e-9:
        raise InputError(f"row_weight cannot be {row_weight!r}", "Use 1 over the number of copies.")
    return copies
