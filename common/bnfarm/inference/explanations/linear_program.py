"""The linear relaxation of a maximisation, solved by HiGHS.

It has one distribution over each variable and one over the cells of each factor. A factor's must
agree with those of its variables, and with that of another factor on all that the two share. The
best such mixture bounds every explanation from above, and is often an explanation itself.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import highspy
import numpy as np

from bnfarm.arrays import Bools, Floats, Ints
from bnfarm.errors import JobFailedError
from bnfarm.inference.factors import Factors
from bnfarm.inference.simplify import Simplified
from bnfarm.stopping import StoppedError

BYTES_PER_ENTRY = 400
"""What HiGHS and the building of its matrix take."""

# In table look-ups. Building a programme and starting a solve cost so much for each entry of the
# matrix, and an iteration for the square root of their number.
_BUILDING_WORK, _STARTING_WORK, _ITERATION_WORK = 1000, 50, 350
# The solver is halted about ten times a second, and goes on from there unless it should stop.
_WORK_BETWEEN_CHECKS = 10**8
_OPTIONS: dict[str, float | str] = {
    "output_flag": False,
    "threads": 1,
    "presolve": "off",  # It takes longer than it saves, as small cliques are gone already.
    "simplex_scale_strategy": 0,  # All entries are 1 or -1.
    "dual_simplex_cost_perturbation_multiplier": 0.0,  # Ties are broken already.
    "dual_feasibility_tolerance": 1e-10,  # The least allowed, and far below what breaks a tie.
}
# Devex is a quarter quicker on a first solve, and steepest edge by as much in a long search.
_DEVEX, _STEEPEST_EDGE = 1, 2
_STATUS = highspy.HighsModelStatus


class Relaxed(NamedTuple):
    """The arrays have an entry for each state of the model, which is 0 outside the factors."""

    bound: float
    shares: Floats
    """Of its variable's distribution."""
    costs: Floats
    """An explanation with this state is at least so far below the bound."""


class LinearProgram:
    """Each solve starts from the basis of the last, so one that differs little is quick."""

    def __init__(self, model: Simplified, branching: bool) -> None:
        """The model's factors must be packed, and in logarithms.

        `branching` says that many solves are expected.
        """
        factors = model.factors
        self.covers = np.isin(model.owners, factors.members)
        """Whether a state has a column. These come first, and then the cells that are not zero."""
        cells = np.flatnonzero(factors.values > -math.inf)
        rows, columns, signs, totals = _constraints(model, self.covers, cells)
        self._entries, self._states = len(rows), int(np.count_nonzero(self.covers))
        self.work = _BUILDING_WORK * self._entries
        self.stop: Callable[[], bool] = lambda: False
        """Once this is true, a solve raises `StoppedError`."""
        self._iteration_work = _ITERATION_WORK * math.isqrt(self._entries)
        self._allowed = np.ones(self._states, dtype=np.bool_)
        costs = np.concatenate([np.zeros(self._states), -factors.values[cells]])
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        iterations = max(1, _WORK_BETWEEN_CHECKS // self._iteration_work)
        pricing = _STEEPEST_EDGE if branching else _DEVEX
        own = {"simplex_iteration_limit": iterations, "simplex_dual_edge_weight_strategy": pricing}
        for name, value in (_OPTIONS | own).items():
            self._highs.setOptionValue(name, value)
        self._highs.addVars(len(costs), np.zeros(len(costs)), np.ones(len(costs)))
        self._highs.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
        self._highs.changeObjectiveOffset(-factors.log_scale)
        by_row = np.argsort(rows, kind="stable")
        starts = rows[by_row].searchsorted(np.arange(len(totals))).astype(np.int32)
        entries = columns[by_row].astype(np.int32), signs[by_row]
        self._highs.addRows(len(totals), totals, totals, len(rows), starts, *entries)

    def _bound(self, allowed: Bools, floor: float) -> float:
        """Of the explanations with the allowed states; or `floor`, if they are all below it."""
        allowed = allowed[self.covers]
        changed = np.flatnonzero(allowed != self._allowed).astype(np.int32)
        highs, self._allowed = self._highs, allowed
        uppers = allowed[changed].astype(np.float64)
        highs.changeColsBounds(len(changed), changed, np.zeros(len(changed)), uppers)
        highs.setOptionValue("objective_bound", -floor)
        status = self._run()
        if status not in (_STATUS.kOptimal, _STATUS.kInfeasible, _STATUS.kObjectiveBound):
            highs.clearSolver()  # The basis has gone bad by rounding.
            status = self._run()
        if status in (_STATUS.kInfeasible, _STATUS.kObjectiveBound):
            return floor
        if status != _STATUS.kOptimal:
            raise JobFailedError(f"HiGHS gave up on a linear programme: {status.name}")
        return max(-highs.getObjectiveValue(), floor)

    def solve(self, allowed: Bools, floor: float) -> Relaxed | None:
        """None if no explanation with the allowed states is above `floor`."""
        if (bound := self._bound(allowed, floor)) <= floor:
            return None
        solution = self._highs.getSolution()
        shares, costs = np.zeros((2, len(allowed)))
        shares[self.covers] = solution.col_value[: self._states]
        costs[self.covers] = solution.col_dual[: self._states]
        return Relaxed(bound, shares, costs)

    def _run(self) -> highspy.HighsModelStatus:
        while not self.stop():
            self._highs.run()
            iterations = self._highs.getInfoValue("simplex_iteration_count")[1]
            self.work += _STARTING_WORK * self._entries + self._iteration_work * int(iterations)
            if (status := self._highs.getModelStatus()) != _STATUS.kIterationLimit:
                return status
        raise StoppedError


def fits(factors: Factors, memory: int) -> bool:
    return BYTES_PER_ENTRY * matrix_entries(factors) <= memory * 2**20


def matrix_entries(factors: Factors) -> int:
    """About how many the programme for these packed factors has."""
    cells = np.add.reduceat(factors.values > -math.inf, factors.offsets, dtype=np.int64)
    return int((cells * np.diff(factors.starts)).sum())


def _constraints(
    model: Simplified, covers: Bools, cells: Ints
) -> tuple[Ints, Ints, Floats, Floats]:
    """The row, column and value of each entry, and what each row must add up to."""
    factors, column_of = model.factors, covers.cumsum() - 1
    sums = _MarginalSums(factors, cells, first_column=int(column_of[-1]) + 1)
    variables, rows = np.unique(model.owners[covers], return_inverse=True)
    entries = [(rows, column_of[covers], np.ones(len(rows)))]

    sizes = factors.arities[factors.members]
    first_rows, end = len(variables) + sizes.cumsum() - sizes, len(variables) + int(sizes.sum())
    rows, last_rows = np.arange(len(variables), end), first_rows + sizes - 1
    states = rows + (model.first_states[factors.members] - first_rows).repeat(sizes)
    entries.append((rows, column_of[states], np.full(len(rows), -1.0)))
    entries.append(sums.onto(np.arange(len(sizes))[:, None], first_rows, 1.0))

    for pairs in _overlaps(factors):
        sizes = factors.arities[factors.members[pairs[:, 0]]].prod(axis=1)
        first_rows, end = end + sizes.cumsum() - sizes, end + int(sizes.sum())
        entries += sums.onto(pairs[:, 0], first_rows, 1.0), sums.onto(pairs[:, 1], first_rows, -1.0)
    rows, columns, signs = map(np.concatenate, zip(*entries, strict=True))

    # A factor's first variable fixes its total, so one row for each other variable is implied.
    # Leaving those out saves a quarter of the time.
    needed = np.ones(end, dtype=np.bool_)
    needed[np.delete(last_rows, factors.starts[:-1])] = False
    kept, totals = needed[rows], (np.arange(end) < len(variables)).astype(np.float64)
    return (needed.cumsum() - 1)[rows[kept]], columns[kept], signs[kept], totals[needed]


class _MarginalSums:
    def __init__(self, factors: Factors, cells: Ints, first_column: int) -> None:
        self._factors, self._cells, self._first_column = factors, cells, first_column
        self._first_cells = np.append(cells.searchsorted(factors.offsets), len(cells))

    def onto(self, axes: Ints, first_rows: Ints, sign: float) -> tuple[Ints, Ints, Floats]:
        """Entries that sum a factor onto each row of `axes`, with a row for each joint state."""
        factors = self._factors
        owners = factors.starts.searchsorted(axes[:, 0], side="right") - 1
        firsts = self._first_cells[owners]
        counts = self._first_cells[owners + 1] - firsts
        numbers = np.arange(counts.sum()) + (firsts - counts.cumsum() + counts).repeat(counts)
        places = self._cells[numbers] - factors.offsets[owners].repeat(counts)
        joint = np.zeros_like(places)
        for axis in axes.T:
            size = factors.arities[factors.members[axis]].repeat(counts)
            joint = joint * size + places // factors.strides[axis].repeat(counts) % size
        rows = first_rows.repeat(counts) + joint
        return rows, self._first_column + numbers, np.full(len(rows), sign)


def _overlaps(factors: Factors) -> list[Ints]:
    """Pairs of factors with several variables in common, as the axes that each has for those.

    Each array holds the pairs that share one number of variables. All factors that have two given
    variables are linked in a chain.
    """
    latest: dict[tuple[int, int], int] = {}
    linked: dict[tuple[int, int], None] = {}
    axes = [
        {variable: start + place for place, variable in enumerate(scope)}
        for start, scope in zip(factors.starts.tolist(), factors.scopes.lists(), strict=False)
    ]
    for factor, own in enumerate(axes):
        for pair in combinations(sorted(own), 2):
            if pair in latest:
                linked[latest[pair], factor] = None
            latest[pair] = factor
    by_count = defaultdict(list)
    for link in linked:
        shared = [variable for variable in axes[link[0]] if variable in axes[link[1]]]
        by_count[len(shared)].append([[axes[factor][v] for v in shared] for factor in link])
    return [np.array(pairs, dtype=np.int64) for pairs in by_count.values()]
