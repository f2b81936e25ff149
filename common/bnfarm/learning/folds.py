"""Splitting cases for cross-validation. It imports no Numba."""

from collections.abc import Mapping

import numpy as np

from bnfarm.arrays import Bools, Floats, Ints
from bnfarm.model.bins import bin_labels, equal_count_edges
from bnfarm.model.dataset import MISSING, Dataset


def fold_numbers(data: Dataset, folds: int, seed: int, target: int | None) -> Ints:
    """A random fold for each case. Each state of a target is shared out evenly."""
    order = np.random.default_rng([seed, folds]).permutation(data.rows)
    if target is not None:
        order = order[np.argsort(data.codes[target, order], kind="stable")]
    return np.argsort(order) % folds


def split(
    data: Dataset, numbers: Mapping[str, Floats], held: Bools, target: int | None
) -> tuple[Dataset, Dataset]:
    """The cases to learn from and those `held` out, as if the first had been read alone.

    Their `numbers` are binned anew, and a state that they lack is a gap in the others. A target
    keeps its states, so that all folds predict the same thing.
    """
    labels, codes = list(data.labels), data.codes.copy()
    notes = {note.name: note for note in data.notes}
    for variable, name in enumerate(data.names):
        if variable == target:
            continue
        if name in numbers:
            values, bins = numbers[name], len(notes[name].edges) + 1
            known = ~np.isnan(values)
            seen = values[known & ~held]
            if len(seen) and (edges := equal_count_edges(seen, np.ones(len(seen), np.int64), bins)):
                # With gaps as a state, that one follows the bins.
                labels[variable] = (*bin_labels(edges), *labels[variable][bins:])
                codes[variable, codes[variable] >= bins] = len(edges) + 1
                codes[variable, known] = np.searchsorted(edges, values[known], side="right")
        codes[variable, ~np.isin(codes[variable], codes[variable, ~held], kind="table")] = MISSING
    both = Dataset(data.names, labels, codes, (), data.interventions, copy=False)
    return both.take(~held), both.take(held)
