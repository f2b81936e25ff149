"""Multinomial logistic regression on some terms, with Gaussian priors on their shapes."""

import numpy as np

from bnfarm.arrays import Array, Floats, Ints
from bnfarm.inference.prediction import normalise_logs
from bnfarm.kernel import kernel
from bnfarm.learning.classifier.minimize import minimize
from bnfarm.learning.classifier.terms import Kind, Terms
from bnfarm.model.dataset import Dataset

# Where the prior variance of each kind of weight starts. The constant's stays.
_VARIANCES = {
    Kind.CONSTANT: 25.0,
    Kind.LINE: 0.5,
    Kind.WAVE: 0.2,
    Kind.ORDERED_STATE: 0.02,
    Kind.STATE: 0.4,
    Kind.PAIR: 0.05,
}
# So many well-determined weights would move a variance halfway from the one that it is shrunk to.
_KIND_INERTIA, _GROUP_INERTIA = 2.0, 2.0
# In log likelihood for each case. Choices come out the same with the rough one, and sooner.
_ROUGH, _PRECISE = 2e-4, 1e-5


class Logistic:
    """`weights` has a row for each shape and a column for each class.

    With two classes one column does: the log odds of the second are 0.
    """

    def __init__(
        self, terms: Terms, data: Dataset, target: int, start: "Logistic | None" = None
    ) -> None:
        """`start` is a fitted model whose terms are the first of these."""
        self.terms, self.classes = terms, int(data.arities[target])
        self._cells, self._truth = terms.cells(data), data.codes[target].astype(np.int64)
        self._columns = 1 if self.classes == 2 else self.classes
        self.weights = np.zeros((terms.shapes.width, self._columns))
        self.variances: Floats = np.array([_VARIANCES[kind] for kind in Kind])[terms.kinds]
        """Of each group."""
        if start:
            self.weights[: len(start.weights)] = start.weights
            self.variances[: len(start.variances)] = start.variances

    def fit(self, looseness: float = 1.0, precise: bool = False) -> None:
        """The most probable weights, if the priors' variances are multiplied by `looseness`."""
        precisions = 1 / (looseness * self.variances[self.terms.groups, None])

        def objective(weights: Floats) -> tuple[float, Floats]:
            loss, errors = self._loss(weights, self._cells, self._truth)
            pulls = precisions * weights
            return loss + float((pulls * weights).sum()) / 2, self._by_shape(errors, 1) + pulls

        curvature = self._curvature() + precisions
        tolerance = (_PRECISE if precise else _ROUGH) * len(self._truth)
        self.weights = minimize(objective, self.weights, curvature, tolerance)

    def adapt_variances(self) -> None:
        """One step of MacKay's (1992) evidence update, with the Hessian's diagonal for the whole.

        A group's variance is shrunk to its kind's, and that to where it started.
        """
        kinds, groups = self.terms.kinds, self.terms.groups
        signal = self._curvature() * self.variances[groups, None]
        determined = np.bincount(groups, (signal / (1 + signal)).sum(axis=1))
        squares = np.bincount(groups, (self.weights**2).sum(axis=1))
        usual = np.array([_VARIANCES[kind] for kind in Kind])[kinds]
        pooled = np.bincount(kinds, squares)[kinds] + _KIND_INERTIA * usual
        pooled /= np.bincount(kinds, determined)[kinds] + _KIND_INERTIA
        adapted = (squares + _GROUP_INERTIA * pooled) / (determined + _GROUP_INERTIA)
        self.variances = np.where(kinds == Kind.CONSTANT, usual, adapted)

    def log_odds(self) -> Floats:
        """What each cell adds for each class."""
        return np.pad(self._by_cell(self.weights), [(0, 0), (0, self.classes - self._columns)])

    def loss(self, data: Dataset, target: int) -> float:
        """Minus the log likelihood of the target in other cases."""
        truth = data.codes[target].astype(np.int64)
        return self._loss(self.weights, self.terms.cells(data), truth)[0]

    def errors(self) -> tuple[Floats, Floats]:
        """For each case and column, the predicted less the observed, and the variance of that."""
        _, errors = self._loss(self.weights, self._cells, self._truth)
        sizes = np.abs(errors)
        return errors, sizes * (1 - sizes)

    def _curvature(self) -> Floats:
        return self._by_shape(self.errors()[1], 2)

    def _loss(self, weights: Floats, cells: Array, truth: Ints) -> tuple[float, Floats]:
        errors = np.empty((len(truth), self._columns))
        return _predict(cells, self._by_cell(weights), truth, self.classes, errors), errors

    def _by_cell(self, weights: Floats) -> Floats:
        cells, shapes, values, _ = self.terms.shapes
        sums = np.zeros((self.terms.first_cells[-1], self._columns))
        _multiply(cells, shapes, values, weights, sums)
        return sums

    def _by_shape(self, by_case: Floats, power: int) -> Floats:
        """For each shape, the sum over the cases of `by_case` times a power of its value."""
        cells, shapes, values, width = self.terms.shapes
        by_cell = np.zeros((self.terms.first_cells[-1], self._columns))
        _add_to_cells(self._cells, by_case, by_cell)
        sums = np.zeros((width, self._columns))
        _multiply(shapes, cells, values if power == 1 else values * values, by_cell, sums)
        return sums


@kernel
def _multiply(rows: Ints, columns: Ints, values: Floats, source: Floats, target: Floats) -> None:
    """Add the product of a sparse matrix and `source` to `target`."""
    for entry, value in enumerate(values):
        row, column = np.uint64(rows[entry]), np.uint64(columns[entry])
        for k in range(source.shape[1]):
            target[row, k] += value * source[column, k]


@kernel
def _predict(cells: Array, log_odds: Floats, truth: Ints, classes: int, errors: Floats) -> float:
    """Fill in the errors, and return minus the log likelihood."""
    loss, columns, shares = 0.0, log_odds.shape[1], np.empty((1, classes))
    for case in range(len(cells)):
        shares[0, classes - 1] = 0
        for k in range(columns):
            total = 0.0
            for term in range(cells.shape[1]):
                total += log_odds[cells[case, term], k]
            shares[0, k] = total
        loss -= shares[0, truth[case]]
        loss += normalise_logs(shares, 0)
        for k in range(columns):
            errors[case, k] = shares[0, k] - (k == truth[case])
    return loss


@kernel
def _add_to_cells(cells: Array, by_case: Floats, by_cell: Floats) -> None:
    for case in range(len(cells)):
        for k in range(by_case.shape[1]):
            value = by_case[case, k]
            for term in range(cells.shape[1]):
                by_cell[cells[case, term], k] += value
