"""The ROC curves and the calibration of each target. Importing it imports matplotlib."""

import numpy as np
from matplotlib.figure import Figure

from bnfarm.errors import InputError
from bnfarm.jobs.charts import BLUE, short
from bnfarm.learning.validation import ValidateResult, calibrated

_PANEL_INCHES = 4.2
_MOST_IN_LEGEND = 10


def plot_validation(figure: Figure, result: ValidateResult) -> None:
    if not result.targets:
        raise InputError("the plot shows how a target was predicted", "Name one with --target.")
    figure.set_size_inches(2 * _PANEL_INCHES, len(result.targets) * _PANEL_INCHES)
    rows = figure.subplots(len(result.targets), 2, squeeze=False)
    for (roc, calibration), (name, target) in zip(rows, result.targets.items(), strict=True):
        for axes in (roc, calibration):
            axes.plot([0, 1], [0, 1], color="gray", linestyle="--", linewidth=1)
        for state, hits in target.roc.items():
            roc.plot([0, *np.linspace(0, 1, len(hits))], [0, *hits], label=short(state))
        area = "" if target.auc is None else f": AUC {target.auc:.3f}"
        roc.set(title=short(name) + area, xlabel="false positive rate", ylabel="true positive rate")
        if 0 < len(target.roc) <= _MOST_IN_LEGEND:
            roc.legend(loc="lower right", fontsize=8)
        groups = [(group.predicted, group.observed, group.rows) for group in target.calibration]
        predicted, observed, counts = np.array(groups).T
        calibration.plot(predicted, observed, color=BLUE, linewidth=1)
        calibration.scatter(predicted, observed, 10 + 150 * counts / counts.max(), color=BLUE)
        calibration.set(
            title="Calibration",
            xlabel=f"predicted probability of {short(calibrated(name, target))}",
            ylabel="observed share",
        )
