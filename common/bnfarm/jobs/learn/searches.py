"""The phase of a plan that finds a graph, for each kind of search."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bnfarm.arrays import Array, Floats, Genes
from bnfarm.jobs.codec import pack, unpack
from bnfarm.jobs.learn.rows import row_graph
from bnfarm.jobs.learn.spec import Histogram, LearnSpec, RankedOrdering
from bnfarm.jobs.loop import Progress, Runner
from bnfarm.jobs.tasks import Batch
from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import Graph, topological_order
from bnfarm.search.orderings import SEARCHES
from bnfarm.search.orderings.base import OrderingSearch, OrderingSettings
from bnfarm.search.orderings.exhaustive import ANY_HASH, EnumerationSummary

SCOUTED_ROWS = 30_000

# A task of an exhaustive run takes all orderings that differ only in so many last places.
_TAIL_BY_SCORE, _TAIL_BY_INFERENCE = 8, 5
_RANGES_A_BATCH = 256


@dataclass(frozen=True)
class Found:
    graph: Graph
    ordering: list[int]
    evaluations: int
    fitness: float | None = None
    """None where the fitness is the score, which the final fit gives."""
    proved: bool = False
    extras: dict[str, Any] = field(default_factory=dict)
    """Further fields of the result."""


@dataclass(frozen=True)
class Finder:
    """`shared` goes with every batch, and tells the workers how to fill missing cells."""

    spec: LearnSpec
    data: Dataset
    runner: Runner
    shared: bytes = b""

    def find(self) -> Found:
        if self.spec.ordering is not None:
            return self._given(self.spec.ordering)
        if self.spec.search == "exhaustive":
            return self._exhaustive()
        if self.spec.search == "exact":
            return self._exact()
        return self._evolved()

    def _evolved(self) -> Found:
        spec = self.spec
        kind = SEARCHES["memetic" if spec.search == "auto" else spec.search]
        settings = self._settings(endless=spec.evaluations is not None or spec.time is not None)
        search, long = kind(settings), self.data.rows > 2 * SCOUTED_ROWS
        if not search.local_search:
            return self._evolve(search, "evaluate", spec.evaluations)
        if spec.by_score and not long:
            return self._evolve(search, "improve", spec.evaluations)
        # Most of the way is found far more cheaply by the score, and on a sample of the rows.
        scout = kind(replace(settings, endless=False, population=None))
        spent = self.runner.search(
            scout, "scout" if long else "improve", None, "scouting", self.shared
        )
        settings = replace(settings, starts=scout.best()[0])
        if not spec.by_score:
            # Local search needs a sum over families, which an inference fitness is not.
            return self._evolve(SEARCHES["ga"](settings), "evaluate revised", spec.evaluations)
        if self.runner.stopping():
            return self._found(scout.best()[0][0], 0.0, spent, 0, revise=True)
        return self._evolve(kind(settings), "improve", spec.evaluations)

    def _settings(self, endless: bool) -> OrderingSettings:
        spec, variables = self.spec, len(self.data.names)
        rates = spec.cull_rate, spec.mutation_rate
        return OrderingSettings(variables, spec.seed, *rates, spec.population, endless)

    def _evolve(self, search: OrderingSearch, operation: str, budget: int | None) -> Found:
        counter = _SampledCounter(search)
        spent = self.runner.search(counter, operation, budget, "searching", self.shared)
        orderings, fitness = search.best()
        return self._found(
            orderings[0], fitness[0], spent, counter.sampled, operation != "evaluate"
        )

    def _given(self, names: tuple[str, ...]) -> Found:
        ordering = np.array(self.data.indices(names), dtype=np.int16)
        values, marked, _ = self.runner.run(Batch("evaluate", ordering[None], self.shared))
        return self._found(ordering, values[0], 1, 0 if marked is None else int(marked[0, -1]))

    def _found(
        self, ordering: Array, fitness: float, spent: int, sampled: int, revise: bool = False
    ) -> Found:
        batch = Batch("graph revised" if revise else "graph", ordering[None], self.shared)
        arrays = unpack(self.runner.run(batch).records[0])
        return Found(
            row_graph(arrays["graph"]),
            arrays["ordering"].tolist(),
            spent,
            None if self.spec.by_score else float(fitness),
            extras={"too_wide": sampled} if self.spec.fitness == "ls" else {},
        )

    def _exhaustive(self) -> Found:
        names = self.data.names
        total = min(math.factorial(len(names)), self.spec.evaluations or 2**62)
        tail = min(_TAIL_BY_SCORE if self.spec.by_score else _TAIL_BY_INFERENCE, len(names) - 1)
        size = math.factorial(tail)
        so_far: list[EnumerationSummary] = []
        spent = sampled = 0
        while spent < total and not (spent and self.runner.stopping()):
            highest, best = (
                (so_far[0].highest_hash, so_far[0].fitness[0]) if spent else (ANY_HASH, None)
            )
            starts = range(spent, total, size)[:_RANGES_A_BATCH]
            ranges = np.array([(start, min(start + size, total), highest) for start in starts])
            progress = Progress("enumerating", spent, total, best)
            answer = self.runner.run_some(Batch("enumerate", ranges, self.shared), progress, size)
            so_far = [
                EnumerationSummary.merged(
                    so_far + [EnumerationSummary(**unpack(part)) for part in answer.records]
                )
            ]
            spent = int(ranges[len(answer.values) - 1, 1])
            sampled += int(answer.values.sum())
        [summary] = so_far
        found = self._found(summary.orderings[0], summary.fitness[0], spent, sampled)
        extras = {
            "best_orderings": [
                RankedOrdering(ordering=[names[v] for v in ordering], fitness=fitness)
                for ordering, fitness in zip(
                    summary.orderings, summary.fitness.tolist(), strict=True
                )
            ],
            "distinct_graphs": summary.distinct_graphs,
            "histogram": Histogram(edges=summary.bins.tolist(), counts=summary.counts.tolist()),
        }
        return replace(found, extras=found.extras | extras)

    def _exact(self) -> Found:
        variables = len(self.data.names)
        batch = Batch("list families", np.arange(variables)[:, None], self.shared)
        answer = self.runner.run_some(batch, Progress("scoring families", 0, variables))
        if len(answer.values) < variables or self.runner.stopping():
            # There is no time for the proof, so one local search gives the best so far.
            return self._evolve(SEARCHES["memetic"](self._settings(endless=True)), "improve", 1)
        self.runner.report(Progress("proving"))
        families = pack(
            **{str(v): unpack(part)["families"] for v, part in enumerate(answer.records)}
        )
        [record] = self.runner.run(Batch("prove", np.array([[variables]]), families)).records
        graph = row_graph(unpack(record)["graph"])
        return Found(graph, topological_order(graph), int(answer.values.sum()), proved=True)


@dataclass
class _SampledCounter:
    """An inference fitness answers with one more gene, which says whether it had to sample."""

    search: OrderingSearch
    sampled: int = 0

    def ask(self) -> Genes:
        return self.search.ask()

    def tell(self, genes: Genes, fitness: Floats) -> None:
        variables = self.search.settings.variables
        self.sampled += int(genes[:, variables:].sum())
        self.search.tell(genes[:, :variables], fitness)
