"""The known-answer check: a tiny real job that a worker must get right before it gets work."""

import numpy as np

from bnfarm.jobs.base import Inputs
from bnfarm.jobs.explain.spec import ExplainSpec
from bnfarm.jobs.job import Job
from bnfarm.jobs.loop import InlineExecutor, run_job
from bnfarm.jobs.tasks import Answer
from bnfarm.model.network import Network, Node
from bnfarm.portable import log

# p(rain, sprinkler, wet) for the four explanations, best first.
_KNOWN = log(np.array([0.8 * 0.4 * 0.9, 0.2 * 0.9 * 0.8, 0.8 * 0.6 * 0.05, 0.2 * 0.1 * 0.99]))


def run_check() -> Answer:
    states = ("yes", "no")
    wet = [[0.99, 0.01], [0.8, 0.2], [0.9, 0.1], [0.05, 0.95]]
    nodes = [
        Node("rain", states, [0.2, 0.8]),
        Node("sprinkler", states, [[0.1, 0.9], [0.4, 0.6]], ["rain"]),
        Node("wet", states, wet, ["rain", "sprinkler"]),
    ]
    spec = ExplainSpec(evidence={"wet": "yes"}, k=len(_KNOWN), search="exhaustive")
    job = Job(spec, Inputs((Network(nodes),)))
    found = run_job(job, InlineExecutor(job.operations())).model_dump()["explanations"]
    return Answer(np.array([explanation["log_joint"] for explanation in found]))


def passes_check(answer: Answer) -> bool:
    return answer.values.shape == _KNOWN.shape and np.allclose(answer.values, _KNOWN, 1e-12, 0)
