"""What the plan of an explain job knows so far, whichever searches it runs."""

import math

from bnfarm.inference.explanations.query import Query
from bnfarm.jobs.explain.messages import EVALUATE
from bnfarm.jobs.explain.spec import ExplainSpec
from bnfarm.jobs.loop import Runner
from bnfarm.k_best import KBest
from bnfarm.search.explanations import SEARCHES
from bnfarm.search.explanations.base import ExplanationSettings


class ExplainRun:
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
