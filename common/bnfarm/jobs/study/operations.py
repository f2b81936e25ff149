"""The pure tasks of a study: an experiment's reference, and one whole run of a search."""

from functools import lru_cache

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.inference.explanations.query import Query
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.codec import pack
from bnfarm.jobs.executors import InlineExecutor
from bnfarm.jobs.explain.spec import ExplainResult
from bnfarm.jobs.loop import Runner, run_job
from bnfarm.jobs.study.spec import MASSES, K, Reference, StudySpec, in_experiment
from bnfarm.jobs.tasks import Answer, Batch, Operations
from bnfarm.search.explanations import SEARCHES
from bnfarm.search.explanations.base import ExplanationSettings

# The runs of one experiment come in a row, and an evaluator may fill the memory limit.
_EVALUATORS_KEPT = 1


def operations(spec: StudySpec, inputs: Inputs) -> Operations:
    study = _Study(spec, inputs)
    return {"reference": study.references, "run": study.runs}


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

    def references(self, batch: Batch) -> Answer:
        """A row is an experiment's index."""
        found = [self._reference(index) for (index,) in batch.rows.tolist()]
        return Answer(np.zeros(len(found)), records=[r.model_dump_json().encode() for r in found])

    def runs(self, batch: Batch) -> Answer:
        """A row is a repeat, and the indices of an experiment, a search and a population size."""
        curves = [self._run(*row) for row in batch.rows.tolist()]
        best = np.array([curve[-1, 0] for curve in curves])
        return Answer(best, records=[pack(curve=curve) for curve in curves])

    def _reference(self, index: int) -> Reference:
        experiment = self._spec.experiments[index]
        with in_experiment(experiment.name):
            job = self._spec.explain_job(experiment, self._inputs)
            result = run_job(job, InlineExecutor(job.operations()))
        assert isinstance(result, ExplainResult)
        log_joints = np.array([explanation.log_joint for explanation in result.explanations])
        return Reference(
            experiment=experiment.name,
            log_p_evidence=result.log_p_evidence,
            log_masses=log_masses(log_joints, [K])[0].tolist() if result.proved else None,
        )

    def _prepare(self, index: int) -> tuple[Query, Operations]:
        experiment = self._spec.experiments[index]
        job = self._spec.explain_job(experiment, self._inputs)
        query = Query.named(job.inputs.network, experiment.evidence, experiment.over)
        return query, job.operations()

    def _run(self, repeat: int, experiment: int, search: int, population: int) -> Floats:
        spec, history = self._spec, []
        query, explain = self._prepared(experiment)

        def evaluate(batch: Batch) -> Answer:
            answer = explain["evaluate"](batch)
            history.append(answer.values)
            return answer

        seed = (spec.seed * spec.repeats + repeat) % 2**63
        setting = ExplanationSettings(*query, K, seed, spec.populations[population], spec.radius)
        runner = Runner(InlineExecutor({"evaluate": evaluate}))
        with in_experiment(spec.experiments[experiment].name):
            runner.search(
                SEARCHES[spec.searches[search]](setting), "evaluate", spec.evaluations, ""
            )
        return log_masses(np.concatenate(history), spec.checkpoints)
