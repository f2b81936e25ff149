"""Variable elimination, planned once as a list of integers that kernels then run many times.

All tables live in one flat array of logarithms. A step multiplies some tables, sums or maximises
variables out, and writes a new table. A variable that is *fixed* is no axis of a step: its state is
read from the chromosome when the step runs.

The words of a step are
    length, target, cells of the result, cells folded into each, maximise, axes, factors,
    the size of each axis (the kept ones first), and for each factor
    start, power, count of fixed variables, the stride of each axis, (gene, stride) of each of them.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Floats, Ints
from bnfarm.errors import TooLargeError
from bnfarm.model.domain import Evidence
from bnfarm.model.graph import ancestors
from bnfarm.model.network import Network

CELLS_PER_MEGABYTE = 2**20 // 8


def refuse_past(cells: int, memory: int, work: str) -> None:
    if cells > memory * CELLS_PER_MEGABYTE:
        raise TooLargeError(
            f"{work} needs {-(-cells // CELLS_PER_MEGABYTE):,} MB of tables or more, "
            f"and the limit is {memory:,} MB",
            "Raise the memory option, or use a sparser network.",
        )


class Table(NamedTuple):
    start: int
    strides: Mapping[int, int]
    """Of each variable in its scope."""
    power: int = 1
    """-1 divides by the table."""


class Factors(NamedTuple):
    """The tables that bear on a query, with the evidence entered."""

    tables: list[Table]
    probabilities: Floats
    arities: Ints

    @property
    def scopes(self) -> list[list[int]]:
        return [list(table.strides) for table in self.tables]

    def program(self) -> "Program":
        return Program(self.arities, len(self.probabilities))


def relevant_factors(network: Network, evidence: Evidence, over: Sequence[int]) -> Factors:
    """Variables with no observed or explained descendant sum to one, and are left out."""
    kept = ancestors(network.graph, [*evidence, *over])
    tables, size = [], 0
    for child in kept:
        array, start, strides = network.tables[child], size, {}
        for variable, stride in zip((*network.graph[child], child), array.strides, strict=True):
            if variable in evidence:
                start += evidence[variable] * stride // array.itemsize
            else:
                strides[variable] = stride // array.itemsize
        tables.append(Table(start, strides))
        size += array.size
    cells = np.concatenate([np.empty(0), *(network.tables[child].ravel() for child in kept)])
    return Factors(tables, cells, network.arities)


def scope_of(tables: Iterable[Table]) -> dict[int, None]:
    """An ordered set."""
    return {variable: None for table in tables for variable in table.strides}


class Program:
    """Collects steps. Nothing is allocated, so `size` can be checked first."""

    def __init__(self, arities: Ints, size: int) -> None:
        self.arities: list[int] = arities.tolist()
        self.size = size
        """Cells of the flat array: those given, and those that the steps write."""
        self.fixed: dict[int, int] = {}
        """The gene of each fixed variable."""
        self.words: list[int] = []
        self.work = 0
        """Table look-ups in one run of all the steps, with an allowance for each step."""
        self.widest = 1
        """The most axes or factors of any step."""

    def cells(self, variables: Iterable[int]) -> int:
        return math.prod([self.arities[variable] for variable in variables])

    def axes(self, tables: Iterable[Table]) -> list[int]:
        return [variable for variable in scope_of(tables) if variable not in self.fixed]

    def step(
        self, tables: Sequence[Table], out: Collection[int] = (), maximise: bool = False
    ) -> Table:
        """The product of `tables`, with the variables in `out` summed or maximised out."""
        kept = [variable for variable in self.axes(tables) if variable not in out]
        axes = [*kept, *out]
        strides, cells = {}, 1
        for variable in reversed(kept):
            strides[variable] = cells
            cells *= self.arities[variable]
        folded = self.cells(out)
        words = [0, self.size, cells, folded, maximise, len(axes), len(tables)]
        words += [self.arities[variable] for variable in axes]
        for start, steps, power in tables:
            fixed = [variable for variable in steps if variable in self.fixed]
            words += (start, power, len(fixed))
            words += [steps.get(variable, 0) for variable in axes]
            for variable in fixed:
                words += (self.fixed[variable], steps[variable])
        words[0] = len(words)
        self.words += words
        self.work += len(words) + cells * folded * (len(tables) + 4)
        self.widest = max(self.widest, len(axes), len(tables))
        self.size += cells
        return Table(words[1], strides)

    def code(self) -> Ints:
        return np.array(self.words, dtype=np.int64)


class Buckets:
    """Files each table under the first of its variables to be eliminated."""

    def __init__(self, order: Sequence[int], tables: Iterable[Table]) -> None:
        self._position = {variable: position for position, variable in enumerate(order)}
        self._order = [*order, None]
        self.of: dict[int | None, list[Table]] = {variable: [] for variable in self._order}
        """Under None are the tables with no variable of the order."""
        for table in tables:
            self.add(table)

    def add(self, table: Table) -> int | None:
        """Returns the variable that it was filed under."""
        last = len(self._position)
        first = min([self._position.get(variable, last) for variable in table.strides] or [last])
        self.of[self._order[first]].append(table)
        return self._order[first]
