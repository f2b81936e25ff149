"""The evaluator: ln p(x, e) for configurations x of an explanation set."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bnfarm.arrays import Floats, Genes
from bnfarm.errors import InputError
from bnfarm.inference.explanations import DEFAULT_MEMORY, lanes, steps
from bnfarm.inference.explanations.orders import cheapest_order
from bnfarm.inference.explanations.program import (
    CELLS_PER_MEGABYTE,
    Buckets,
    Factors,
    Program,
    Table,
    refuse_past,
    relevant_factors,
    scope_of,
)
from bnfarm.inference.explanations.query import Query
from bnfarm.inference.explanations.totals import log_p_evidence
from bnfarm.model.network import Network

# A clique up to this size is summed once for all chromosomes.
_SMALL_CLIQUE, _MERGED_CELLS = 2**16, 2**9
_MOST_LANES, _FEWEST_LANES, _LANE_CELLS = 256, 8, 2**21
# An order is run for every chromosome, so even a small one is worth improving.
_CELLS_PER_TRY = 2**8
_WORK = "summing out the other variables"


class ExplanationProblem:
    """Scores configurations of the variables in `over`, summing out all other unobserved ones.

    A configuration is a row of state indices, in the order of `variables`. Its value has the same
    bits whatever rows it is evaluated with. `memory` is the limit on tables, in megabytes.
    """

    def __init__(
        self,
        network: Network,
        evidence: Mapping[str, str],
        over: Sequence[str] | None = None,
        *,
        memory: int = DEFAULT_MEMORY,
    ) -> None:
        self._query, self._memory = Query.named(network, evidence, over), memory
        self.variables = [network.names[variable] for variable in self._query.over]
        self.arities = network.arities[list(self._query.over)]

        factors = relevant_factors(*self._query)
        once, each = _plan(factors, self._query.over, memory)
        self.work = each.work
        """Table look-ups for one configuration."""
        self._code = each.code()
        self._logs = steps.tabulate(factors, once)
        self._plain = np.empty(once.size)
        lanes.exponentials(self._logs, self._plain)
        self._lane_cells = each.size - once.size
        room = (memory * CELLS_PER_MEGABYTE - 2 * once.size) // self._lane_cells
        wanted = max(_FEWEST_LANES, _LANE_CELLS // self._lane_cells // 16 * 16)
        self._lanes = min(_MOST_LANES, wanted, room)
        self._widest = each.widest

    @cached_property
    def log_p_evidence(self) -> float:
        """ln p(e), which is -inf for impossible evidence."""
        return log_p_evidence(self._query, self._memory)

    def evaluate(self, configurations: ArrayLike) -> Floats:
        """ln p(x, e) for each row x; -inf where it is impossible."""
        rows = self._rows(configurations)
        result = np.empty(len(rows))
        width = max(1, min(self._lanes, len(rows)))
        unsure = lanes.evaluate_lanes(
            self._code,
            self._logs,
            self._plain,
            self.arities,
            rows,
            np.empty((len(self.arities), width), dtype=np.uint16),
            np.empty((self._widest, width), dtype=np.uint32),
            np.empty((self._lane_cells + lanes.SPARE_ROWS, width)),
            np.empty((4, self._widest), dtype=np.int64),
            np.empty(self._lane_cells, dtype=np.bool_),
            result,
        )
        if unsure == lanes.OUT_OF_RANGE:
            raise self._stray_state(rows)
        if unsure:
            values, workspace = np.empty(self._lane_cells), steps.workspace(self._widest)
            for row in np.flatnonzero(np.isnan(result)):
                steps.run(self._code, self._logs, values, rows[row], *workspace)
                result[row] = values[-1]
        return result

    def _rows(self, configurations: ArrayLike) -> Genes:
        genes = len(self.arities)
        remedy = f"Give one row of {genes} state indices for each configuration."
        try:
            rows = np.asarray(configurations)
        except ValueError:
            raise InputError("the configurations differ in length", remedy) from None
        if rows.shape in ((0,), (0, genes)):
            return np.empty((0, genes), dtype=np.int16)
        if rows.ndim != 2 or rows.shape[1] != genes:
            raise InputError(f"the configurations have the shape {rows.shape}", remedy)
        if rows.dtype != np.int16:
            if rows.dtype.kind not in "iub":
                raise InputError(f"the configurations hold {rows.dtype}, not integers", remedy)
            if rows.min() < 0 or rows.max() >= self.arities.max():
                raise self._stray_state(rows)
        # Any other layout would be one more signature to compile.
        return rows if rows.dtype == np.int16 and rows.flags.carray else rows.astype(np.int16, "C")

    def _stray_state(self, rows: Genes) -> InputError:
        row, gene = np.argwhere((rows < 0) | (rows >= self.arities))[0]
        return InputError(
            f"configuration {row} gives {self.variables[gene]} the state {rows[row, gene]}",
            f"Its states are numbered from 0 to {self.arities[gene] - 1}.",
        )


def _plan(factors: Factors, over: Sequence[int], memory: int) -> tuple[Program, Program]:
    """The steps to run once, and those to run for each chromosome."""
    genes = {variable: gene for gene, variable in enumerate(over)}
    hidden = [[variable for variable in scope if variable not in genes] for scope in factors.scopes]
    order = cheapest_order(
        hidden, factors.arities, memory, _WORK, cells_per_try=_CELLS_PER_TRY
    ).order

    # Tables that only save time take no more than a part of the memory.
    spare_cells = memory * CELLS_PER_MEGABYTE // (8 * len(factors.tables))
    once, small = factors.program(), min(_SMALL_CLIQUE, spare_cells)
    buckets, later = Buckets(order, factors.tables), []
    waiting: set[int] = set()
    for variable in order:
        scope = scope_of(buckets.of[variable])
        if variable not in waiting and (
            once.cells(scope) <= small or genes.keys().isdisjoint(scope)
        ):
            buckets.add(once.step(buckets.of[variable], [variable]))
        else:
            later.append(variable)
            waiting.update(scope)

    buckets.of[None] = _merged(buckets.of[None], once, min(_MERGED_CELLS, spare_cells))

    each = Program(factors.arities, once.size)
    each.fixed = genes
    for variable in later:
        clique = each.cells(each.axes(buckets.of[variable]))
        tables = [_in_lanes(table, each, clique) for table in buckets.of[variable]]
        buckets.add(each.step(tables, [variable]))
    each.step(buckets.of[None])
    # The shared tables are held twice: as logarithms and as probabilities.
    refuse_past(once.size + each.size, memory, _WORK)
    return once, each


def _merged(tables: list[Table], once: Program, most_cells: int) -> list[Table]:
    """Neighbours in the list are multiplied in advance, into tables that are still small."""
    groups: list[list[Table]] = []
    scope: dict[int, None] = {}
    for table in tables:
        scope |= scope_of([table])
        if groups and once.cells(scope) <= most_cells:
            groups[-1].append(table)
        else:
            groups.append([table])
            scope = scope_of([table])
    return [once.step(group) if len(group) > 1 else group[0] for group in groups]


def _in_lanes(table: Table, each: Program, clique: int) -> Table:
    """Gathering a cell costs more than reading a lane, so cells used often are gathered once."""
    axes = each.axes([table])
    gather = len(axes) < len(table.strides) and each.cells(axes) < clique
    return each.step([table]) if gather else table
