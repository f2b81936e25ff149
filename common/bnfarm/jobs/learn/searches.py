"""The phase of a plan that finds a graph, for each kind of search."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bnfarm.jobs.handover import Searched
from bnfarm.jobs.learn.messages import (
    BUILD_GRAPH,
    ENUMERATE,
    EVALUATE,
    EVOLVE,
    IMPROVE,
    INFER,
    INFER_REVISED,
    LIST_FAMILIES,
    PROVE,
    SCOUT,
    SCOUTED_ROWS,
    GraphRequest,
    Imputer,
    RankRange,
    Recipe,
)
from bnfarm.jobs.learn.spec import Histogram, LearnSpec, RankedOrdering
from bnfarm.jobs.loop import Progress, Runner
from bnfarm.jobs.operation import FitnessOperation
from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import Graph, topological_order
from bnfarm.search.base import Movable
from bnfarm.search.orderings import SEARCHES
from bnfarm.search.orderings.exhaustive import ANY_HASH, EnumerationSummary
from bnfarm.search.orderings.settings import OrderingSettings

# A task of an exhaustive run takes all orderings that differ only in so many last places.
_TAIL_BY_SCORE, _TAIL_BY_INFERENCE = 8, 5
_RANGES_A_BATCH = 256


def new_search(recipe: Recipe) -> Movable:
    return SEARCHES[recipe.search](recipe.settings)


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
class GraphSearch:
    """Runs the search that the spec names."""

    spec: LearnSpec
    data: Dataset
    runner: Runner
    imputer: Imputer = None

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
        name = "memetic" if spec.search == "auto" else spec.search
        settings = self._settings(endless=spec.evaluations is not None or spec.time is not None)
        long = self.data.rows > 2 * SCOUTED_ROWS
        if name != "memetic":
            return self._evolve(Recipe(name, settings), self._plain_fitness, spec.evaluations)
        if spec.by_score and not long:
            return self._evolve(Recipe(name, settings), IMPROVE, spec.evaluations)
        # Most of the way is found far more cheaply by the score, and on a sample of the rows.
        scout = Recipe(name, settings._replace(endless=False, population=None, costly=False))
        scouted = self._search(scout, SCOUT if long else IMPROVE, None, "scouting")
        settings = settings._replace(starts=scouted.genes)
        if not spec.by_score:
            # Local search needs a sum over families, which an inference fitness is not.
            return self._evolve(Recipe("ga", settings), INFER_REVISED, spec.evaluations)
        if self.runner.stopping():
            return self._found(scouted, revise=True)
        return self._evolve(Recipe(name, settings), IMPROVE, spec.evaluations)

    def _settings(self, endless: bool) -> OrderingSettings:
        spec, variables = self.spec, len(self.data.names)
        rates = spec.cull_rate, spec.mutation_rate
        return OrderingSettings(
            variables, spec.seed, *rates, spec.population, endless, costly=not spec.by_score
        )

    @property
    def _plain_fitness(self) -> FitnessOperation[Imputer]:
        """The fitness of an ordering as it is, with no local search."""
        return EVALUATE if self.spec.by_score else INFER

    def _search(
        self, recipe: Recipe, operation: FitnessOperation[Imputer], budget: int | None, phase: str
    ) -> Searched:
        return EVOLVE.run(
            self.runner,
            new_search,
            recipe,
            operation,
            self.imputer,
            budget=budget,
            phase=phase,
            light=recipe.search in SEARCHES,
        )

    def _evolve(
        self, recipe: Recipe, operation: FitnessOperation[Imputer], budget: int | None
    ) -> Found:
        searched = self._search(recipe, operation, budget, "searching")
        return self._found(searched, revise=operation is not self._plain_fitness)

    def _given(self, names: tuple[str, ...]) -> Found:
        orderings = np.array([self.data.indices(names)], dtype=np.int16)
        evaluated = self.runner.evaluate(self._plain_fitness, orderings, self.imputer)
        return self._found(Searched(orderings, evaluated.fitness, 1, sum(evaluated.sampled)))

    def _found(self, searched: Searched, revise: bool = False) -> Found:
        request = GraphRequest(searched.genes[0], revise)
        built = self.runner.run_one(BUILD_GRAPH, request, self.imputer)
        return Found(
            built.graph,
            built.ordering,
            searched.evaluations,
            None if self.spec.by_score else float(searched.fitness[0]),
            extras={"too_wide": searched.sampled} if self.spec.fitness == "ls" else {},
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
            ranges = [RankRange(start, min(start + size, total), highest) for start in starts]
            progress = Progress("enumerating", spent, total, best)
            parts = self.runner.run_some(ENUMERATE, ranges, self.imputer, progress, size)
            so_far = [EnumerationSummary.merged(so_far + [part.summary for part in parts])]
            spent = ranges[len(parts) - 1].stop
            sampled += sum(part.sampled for part in parts)
        [summary] = so_far
        found = self._found(Searched(summary.orderings, summary.fitness, spent, sampled))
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
        progress = Progress("scoring families", 0, variables)
        families = self.runner.run_some(LIST_FAMILIES, range(variables), self.imputer, progress)
        if len(families) < variables or self.runner.stopping():
            # There is no time for the proof, so one local search gives the best so far.
            return self._evolve(Recipe("memetic", self._settings(endless=True)), IMPROVE, 1)
        self.runner.report(Progress("proving"))
        graph = self.runner.run_one(PROVE, None, families)
        listed = sum(len(of_variable.masks) for of_variable in families)
        proved = all(of_variable.complete for of_variable in families)
        return Found(graph, topological_order(graph), listed, proved=proved)
