"""The pure tasks of a learning job."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from bnfarm.arrays import Array, Bools, Floats
from bnfarm.inference.flat import Estimate
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.codec import pack, unpack
from bnfarm.jobs.executors import InlineExecutor
from bnfarm.jobs.learn.incomplete import pack_estimate
from bnfarm.jobs.learn.incomplete_operations import completed, incomplete_operations
from bnfarm.jobs.learn.rows import graph_row, row_graph
from bnfarm.jobs.learn.searches import SCOUTED_ROWS, Finder
from bnfarm.jobs.learn.spec import LearnSpec
from bnfarm.jobs.loop import Runner
from bnfarm.jobs.tasks import Answer, Batch, Operations
from bnfarm.learning.exact import Families, best_graph, useful_families
from bnfarm.learning.fit import fit_tables
from bnfarm.learning.fitness import FITNESSES, Fitness
from bnfarm.learning.k2 import Evaluation, OrderingProblem
from bnfarm.learning.scores import family_scores
from bnfarm.model.dataset import Dataset
from bnfarm.search.orderings.exhaustive import EnumerationSummary, orderings_in_range

_KICKS_A_VARIABLE, _MOST_KICKS = 4, 1000
# On a longer table there are fewer, so that one task stays short.
_ROWS_FOR_ALL_KICKS = 100_000
# Resamples differ by far more than a longer search would gain on each.
_RESAMPLE_EVALUATIONS = 2


def operations(spec: LearnSpec, inputs: Inputs) -> Operations:
    tasks = _Tasks(spec, inputs.dataset)
    return {
        "evaluate": partial(tasks.evaluate, revise=False),
        "evaluate revised": partial(tasks.evaluate, revise=True),
        "improve": tasks.improve,
        "scout": partial(tasks.improve, most_rows=SCOUTED_ROWS),
        "graph": partial(tasks.graph, revise=False),
        "graph revised": partial(tasks.graph, revise=True),
        "enumerate": tasks.enumerate,
        "list families": tasks.list_families,
        "prove": _prove,
        "resample": tasks.resample,
        "fit": tasks.fit,
        **incomplete_operations(inputs.dataset, spec.seed),
    }


@dataclass(frozen=True)
class _Judge:
    problem: OrderingProblem
    fitness: Fitness | None

    def __call__(self, orderings: Array, revise: bool) -> tuple[Evaluation, Floats, Bools]:
        """K2's outcome, the fitness of each ordering, and whether that was sampled."""
        learned = self.problem.examine(orderings, revise)
        if self.fitness is None:
            return learned, learned.scores, np.zeros(len(orderings), dtype=np.bool_)
        _, firsts, copies = np.unique(learned.graphs, return_index=True, return_inverse=True)
        graphs = (self.problem.graph(ordering, revise) for ordering in learned.orderings[firsts])
        values, sampled = map(np.array, zip(*map(self.fitness.evaluate, graphs), strict=True))
        return learned, values[copies], sampled[copies]


class _Tasks:
    def __init__(self, spec: LearnSpec, data: Dataset) -> None:
        self._spec, self._data = spec, data
        self._last_judge = lru_cache(maxsize=1)(partial(_new_judge, spec, data))

    def _judge(self, filler: bytes, most_rows: int | None = None) -> _Judge:
        return self._last_judge(filler, most_rows)

    def evaluate(self, batch: Batch, revise: bool) -> Answer:
        _, fitness, sampled = self._judge(batch.shared)(batch.rows, revise)
        if self._spec.by_score:
            return Answer(fitness)
        return Answer(fitness, np.column_stack([batch.rows, sampled]).astype(np.int16))

    def improve(self, batch: Batch, most_rows: int | None = None) -> Answer:
        problem = self._judge(batch.shared, most_rows).problem
        kicks = min(_KICKS_A_VARIABLE * len(self._data.names), _MOST_KICKS)
        kicks = kicks * _ROWS_FOR_ALL_KICKS // max(problem.data.rows, _ROWS_FOR_ALL_KICKS)
        improved = problem.improve(batch.rows, kicks, self._spec.seed)
        return Answer(improved.scores, improved.orderings)

    def graph(self, batch: Batch, revise: bool) -> Answer:
        problem = self._judge(batch.shared).problem
        learned = problem.examine(batch.rows, revise)
        records = [
            pack(ordering=ordering, graph=graph_row(problem.graph(ordering, revise)))
            for ordering in learned.orderings
        ]
        return Answer(learned.scores, records=records)

    def enumerate(self, batch: Batch) -> Answer:
        """A row is a range of ranks and the highest hash wanted; a value, the sampled orderings."""
        judge, values, records = self._judge(batch.shared), [], []
        for start, stop, highest_hash in batch.rows.tolist():
            orderings = orderings_in_range(len(self._data.names), start, stop)
            learned, fitness, sampled = judge(orderings, revise=False)
            summary = EnumerationSummary.of(
                learned.orderings, fitness, learned.graphs, highest_hash
            )
            values.append(sampled.sum())
            records.append(pack(**summary._asdict()))
        return Answer(np.array(values, dtype=np.float64), records=records)

    def list_families(self, batch: Batch) -> Answer:
        problem = self._judge(batch.shared).problem
        lists = [np.array(useful_families(problem, child)) for [child] in batch.rows.tolist()]
        sizes = np.array([families.shape[1] for families in lists], dtype=np.float64)
        return Answer(sizes, records=[pack(families=families) for families in lists])

    def resample(self, batch: Batch) -> Answer:
        """A whole search for each row, on cases drawn with replacement."""
        spec, values, records = self._spec, [], []
        budget = spec.evaluations or (_RESAMPLE_EVALUATIONS if spec.search == "auto" else None)
        for [number] in batch.rows.tolist():
            rng = np.random.default_rng([spec.seed, number])
            seed = int(rng.integers(2**31))
            data = self._data.take(rng.integers(self._data.rows, size=self._data.rows))
            if batch.shared:
                data = completed(data, batch.shared, seed, copies=1)
            own = spec.model_copy(update={"seed": seed, "time": None, "evaluations": budget})
            runner = Runner(InlineExecutor(operations(own, Inputs(data=data))))
            found = Finder(own, data, runner).find()
            values.append(found.evaluations)
            records.append(pack(graph=graph_row(found.graph)))
        return Answer(np.array(values, dtype=np.float64), records=records)

    def fit(self, batch: Batch) -> Answer:
        spec, graphs = self._spec, list(map(row_graph, batch.rows))
        scores = [math.fsum(family_scores(self._data, g, spec.score, spec.ess)) for g in graphs]
        estimates = (Estimate(graph, fit_tables(self._data, graph, spec.prior)) for graph in graphs)
        return Answer(np.array(scores), records=list(map(pack_estimate, estimates)))


def _new_judge(spec: LearnSpec, data: Dataset, filler: bytes, most_rows: int | None) -> _Judge:
    if most_rows is not None:
        data = data.take(np.random.default_rng(spec.seed).permutation(data.rows) < most_rows)
    # Copies of one case must not fall on both sides of an inference fitness's split.
    cases = completed(data, filler, spec.seed, None if spec.by_score else 1) if filler else data
    row_weight, fitness = data.rows / cases.rows, None
    if not spec.by_score:
        observe = data.indices(spec.observe)
        fitness = FITNESSES[spec.fitness](cases, seed=spec.seed, prior=spec.prior, observe=observe)
        cases = fitness.training
    problem = OrderingProblem(
        cases,
        spec.score,
        spec.parent_limit(data),
        spec.ess,
        constraints=spec.constraints(data),
        row_weight=row_weight,
    )
    return _Judge(problem, fitness)


def _prove(batch: Batch) -> Answer:
    graph = best_graph([Families(*families) for families in unpack(batch.shared).values()])
    return Answer(np.zeros(1), records=[pack(graph=graph_row(graph))])
