"""Scoring a given network's graph, which is quick enough to need no job."""

import math
from functools import partial

from bnfarm.jobs.learn.spec import ScoreResult, ScoreSpec
from bnfarm.learning.incomplete import run_em
from bnfarm.learning.scores import family_scores
from bnfarm.model.dataset import Dataset
from bnfarm.model.network import Network


def run_score(network: Network, data: Dataset, spec: ScoreSpec) -> ScoreResult:
    data = data.aligned(network)
    if data.complete:
        scores = family_scores(data, network.graph, spec.score, spec.ess)
    else:
        from bnfarm.inference.missing import expected_counts  # Loads Numba.

        fitted = run_em(data, network.graph, partial(expected_counts, data=data))
        scores = fitted.scores(data, spec.score, spec.ess)
    families = dict(zip(network.names, scores.tolist(), strict=True))
    return ScoreResult(score=math.fsum(scores), families=families)
