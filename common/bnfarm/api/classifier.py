"""`learn` for a target as a scikit-learn estimator. It needs the `sklearn` extra."""

from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from bnfarm.api.learning import learn
from bnfarm.api.prediction import predict
from bnfarm.arrays import Array, Floats
from bnfarm.formats.tables.frames import with_columns
from bnfarm.formats.tables.guard import guarded
from bnfarm.formats.tables.variables import predictor_bins
from bnfarm.jobs.learn.spec import LearnResult
from bnfarm.model.network import Network


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A Bayesian network that predicts `y`, learned as by `bnfarm.learn(data, target=...)`.

    `X` is an array of numbers, or a pandas or polars DataFrame whose columns may hold text too.
    NaN and None are gaps. `bins` is the number of bins for each column of measurements, and by
    default depends on the rows. `workers` is the number of cores, by default all.

    After `fit`, `network_` is the network and `target_` the name of `y` in it.
    """

    network_: Network

    def __init__(self, bins: int | None = None, seed: int = 0, workers: int | None = None) -> None:
        self.bins, self.seed, self.workers = bins, seed, workers

    def fit(self, X: Any, y: Any) -> Self:
        name = getattr(y, "name", None)
        validate_data(self, X, y, skip_check_array=True)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        cases = self._cases(X, reset=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._states = _state_names(self.classes_)
        self.target_ = name.strip() if isinstance(name, str) and name.strip() else "target"
        while self.target_ in self._names:
            self.target_ += "_"
        outcome = pa.table({self.target_: pa.array(list(map(guarded, self._states))).take(codes)})
        bins = [f"{self.target_}=none", *([str(self.bins)] if self.bins else [])]
        if isinstance(cases, pa.Table):
            # In an array all are measurements, however few values they have or however many.
            bins += [f"{name}={self.bins or predictor_bins(len(y))}" for name in self._names]
        result = learn(
            _joined(cases, outcome),
            target=self.target_,
            bins=bins,
            case="keep",
            seed=self.seed,
            workers=self.workers,
        )
        assert isinstance(result, LearnResult) and result.target
        self.network_, importance = result.network, result.target.importance
        self.feature_importances_ = np.array([importance.get(name, 0.0) for name in self._names])
        return self

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        check_is_fitted(self)
        cases = self._cases(X, reset=False)
        blank = pa.table({self.target_: pa.nulls(len(cases), pa.string())})
        found = predict(self.network_, _joined(cases, blank), target=[self.target_])
        states = self.network_.states(self.target_)
        return found.probabilities(self.target_)[:, list(map(states.index, self._states))]

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _names(self) -> list[str]:
        numbered = (f"x{column}" for column in range(self.n_features_in_))
        return [name.strip() for name in getattr(self, "feature_names_in_", numbered)]

    def _cases(self, X: Any, reset: bool) -> Any:
        """A DataFrame with names stays as it is. All else must be numbers."""
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if hasattr(self, "feature_names_in_"):
                return X
            X = np.asarray(X)
        numbers = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
        return pa.table(list(numbers.T.astype(np.float64)), names=self._names)


def _joined(cases: Any, more: pa.Table) -> Any:
    if isinstance(cases, pa.Table):
        return cases.append_column(more.field(0), more.column(0))
    frames = (with_columns(cases, library, more) for library in ("pandas", "polars"))
    return next((frame for frame in frames if frame is not None), cases)


def _state_names(classes: Array) -> list[str]:
    """The classes as text, unless reading that text would change it."""
    texts = list(map(str, classes))
    if all(text and text == normalize("NFC", text).strip(' "').strip() for text in texts):
        return texts
    return [f"class{number}" for number in range(len(texts))]
