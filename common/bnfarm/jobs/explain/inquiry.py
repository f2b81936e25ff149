"""What the plan of an explain job knows so far, whichever searches it runs."""

import math

import numpy as np

from bnfarm.inference.explanations.query import Query
from bnfarm.jobs.explain.messages import EVALUATE, Report
from bnfarm.jobs.explain.spec import ExplainSpec
from bnfarm.jobs.loop import Runner
from bnfarm.jobs.tasks import Batch
from bnfarm.k_best import KBest
from bnfarm.search.explanations import SEARCHES
from bnfarm.search.explanations.base import ExplanationSettings


class Inquiry:
    def __init__(self, spec: ExplainSpec, query: Query, runner: Runner) -> None:
        self.spec, self.query, self.runner = spec, query, runner
        self.space = math.prod(query.network.arities[list(query.over)].tolist())
        self.best = KBest(spec.k, len(query.over))
        self.evaluations = 0
        self.bound = math.inf
        """No configuration that was never offered to `best` is above both this and its floor."""

    @property
    def proved(self) -> bool:
        return self.bound <= self.best.floor

    def number(self, operation: str) -> float:
        """The answer of an operation that needs no rows."""
        batch = Batch(operation, np.zeros((1, 1), dtype=np.int64))
        return float(self.runner.answer(batch).values[0])

    def take(self, record: bytes) -> Report:
        report = Report.from_bytes(record)
        self.best.offer(report.genes, report.values)
        self.evaluations += report.effort.nodes
        return report

    def search(self, name: str, evaluations: int) -> None:
        spec = self.spec
        search = SEARCHES[name](
            ExplanationSettings(*self.query, spec.k, spec.seed, spec.population, spec.radius)
        )
        spent = self.runner.search(search, EVALUATE, None, evaluations, name).evaluations
        self.best.offer(*search.best())
        self.evaluations += spent
        if spent == self.space:
            self.bound = -math.inf
