"""How the best explanation improved."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from bnfarm.jobs.charts import convergence
from bnfarm.jobs.explain.spec import ExplainResult
from bnfarm.jobs.loop import Progress


def plot(figure: Figure, result: ExplainResult, curve: Sequence[Progress]) -> None:
    best = result.explanations[0].log_joint if result.explanations else math.nan
    convergence(figure, curve, "ln p(x, e)", (result.evaluations, best), _steps)


def _steps(phase: str) -> str:
    return "tasks" if phase == "proof" else "evaluations"
