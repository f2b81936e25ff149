"""The pure tasks of a study: an experiment's reference, and one whole run of a search."""

from functools import lru_cache

import numpy as np

from bnfarm.arrays import Floats, Genes
from bnfarm.inference.explanations.query import Query
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.explain.messages import EVALUATE
from bnfarm.jobs.explain.spec import ExplainResult
from bnfarm.jobs.loop import InlineExecutor, Runner, run_job
from bnfarm.jobs.study.messages import REFERENCE, RUN, Exact, Run
from bnfarm.jobs.study.spec import MASSES, K, StudySpec, in_experiment
from bnfarm.jobs.tasks import Operations
from bnfarm.search.base import Search
from bnfarm.search.explanations import SEARCHES
from bnfarm.search.explanations.base import ExplanationSettings

# The runs of one experiment come in a row, and an evaluator may fill the memory limit.
_EVALUATORS_KEPT = 1


def operations(spec: StudySpec, inputs: Inputs) -> Operations:
    study = _Study(spec, inputs)
    return REFERENCE.bind(study.reference) | RUN.bind(study.run)


def log_masses(log_joints: Floats, checkpoints: list[int]) -> Floats:
    """For each checkpoint, ln of each mass among that many of the first values."""
    leaders = np.empty((len(checkpoints), K))
    best, start = np.full(K, -np.inf), 0
    for row, stop in enumerate(checkpoints):
        best = leaders[row] = np.sort(np.concatenate((best, log_joints[start:stop])))[: -K - 1 : -1]
        start = stop
    return np.logaddexp.accumulate(leaders, axis=1)[:, [count - 1 for count in MASSES.values()]]


class _Study:
    def __init__(self, spec: StudySpec, inputs: Inputs) -> None:
        self._spec, self._inputs = spec, inputs
        self._prepared = lru_cache(_EVALUATORS_KEPT)(self._prepare)

    def reference(self, index: int, _: None) -> Exact:
        experiment = self._spec.experiments[index]
        with in_experiment(experiment.name):
            job = self._spec.explain_job(experiment, self._inputs)
            result = run_job(job, InlineExecutor(job.operations()))
        assert isinstance(result, ExplainResult)
        log_joints = np.array([explanation.log_joint for explanation in result.explanations])
        masses = log_masses(log_joints, [K])[0].tolist() if result.proved else None
        return Exact(result.log_p_evidence, masses)

    def run(self, run: Run, _: None) -> Floats:
        spec = self._spec
        query, explain = self._prepared(run.experiment)
        seed = (spec.seed * spec.repeats + run.repeat) % 2**63
        settings = ExplanationSettings(
            *query, K, seed, spec.populations[run.population], spec.radius
        )
        with in_experiment(spec.experiments[run.experiment].name):
            search = _RecordedSearch(SEARCHES[spec.searches[run.search]](settings))
            Runner(InlineExecutor(explain)).search(search, EVALUATE, None, spec.evaluations, "")
        return log_masses(np.concatenate(search.history), spec.checkpoints)

    def _prepare(self, index: int) -> tuple[Query, Operations]:
        experiment = self._spec.experiments[index]
        job = self._spec.explain_job(experiment, self._inputs)
        query = Query.named(job.inputs.network, experiment.evidence, experiment.over)
        return query, job.operations()


class _RecordedSearch:
    def __init__(self, search: Search) -> None:
        self._search = search
        self.history: list[Floats] = []

    def ask(self) -> Genes:
        return self._search.ask()

    def tell(self, genes: Genes, fitness: Floats) -> None:
        self.history.append(fitness)
        self._search.tell(genes, fitness)
