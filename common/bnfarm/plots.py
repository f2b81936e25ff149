"""Pictures of how a job went. They need matplotlib, from the `plot` extra."""

import os
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bnfarm.errors import InputError, listing
from bnfarm.formats.files import check_destination, write_atomically
from bnfarm.jobs.base import JobResult
from bnfarm.jobs.kinds import part_of_each_kind
from bnfarm.jobs.loop import Progress
from bnfarm.learning.validation import ValidateResult
from bnfarm.registry import Registry

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")

_PLOTS: Registry[Callable[["Figure", Any, Sequence[Progress]], None]] = part_of_each_kind(
    "plot:plot"
)


def check_plottable(path: str | os.PathLike[str]) -> None:
    """Refuses now what `plot_result` would refuse after a long job."""
    if Path(path).suffix.lower() not in SUFFIXES:
        remedy = f"End the name with one of: {', '.join(SUFFIXES)}."
        raise InputError("the suffix names no picture format", remedy, str(path))
    if find_spec("matplotlib") is None:
        remedy = "Install it with `pip install matplotlib`, or as bnfarm's `plot` extra."
        raise InputError("plots need matplotlib", remedy)
    check_destination(path)


def plot_result(
    result: JobResult | ValidateResult, path: str | os.PathLike[str], curve: Sequence[Progress] = ()
) -> None:
    """Draws a validation's ROC curves and calibration, a study's anytime curves, an exhaustive
    run's histogram, a bootstrap's strengths, or else the convergence of a search from the
    `curve` of its progress reports."""
    check_plottable(path)
    if not isinstance(result, JobResult | ValidateResult):
        raise InputError(f"only the results of {listing(_PLOTS)} and validate have a plot")
    from matplotlib import style
    from matplotlib.figure import Figure

    from bnfarm.jobs.charts import PANEL_INCHES, STYLE
    from bnfarm.jobs.validation_chart import plot_validation

    picture = BytesIO()
    with style.context(["default", STYLE]):
        figure = Figure(PANEL_INCHES, layout="constrained")
        if isinstance(result, ValidateResult):
            plot_validation(figure, result)
        else:
            _PLOTS[result.kind](figure, result, curve)
        figure.savefig(picture, format=Path(path).suffix[1:].lower())
    write_atomically(path, picture.getvalue())
