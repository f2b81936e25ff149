"""Counting the cases in one family. Searches count many families at once, in `k2.scoring`."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bnfarm.arrays import Bools, Ints
from bnfarm.errors import InputError, listing
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.graph import Graph
from bnfarm.model.network import table_shape


def family_counts(data: Dataset, child: int, parents: Sequence[int]) -> Ints:
    """An axis for each parent, then the child's.

    A case is not counted if it lacks one of them, or if an experiment set the child in it.
    """
    family = [*parents, child]
    shape = table_shape(data.names[child], data.arities[family])
    codes = data.codes[family]
    if data.interventions is not None:
        codes = codes[:, data.interventions != child]
    if not data.complete:
        codes = codes[:, (codes != MISSING).all(axis=0)]
    cells = codes[0].astype(np.int32)
    for states, arity in zip(codes[1:], shape[1:], strict=True):
        cells *= arity
        cells += states
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)


def graph_counts(data: Dataset, graph: Graph) -> Iterator[Ints]:
    return (family_counts(data, child, parents) for child, parents in enumerate(graph))


def check_complete(data: Dataset) -> None:
    if not data.complete:
        gaps = (data.names[v] for v in np.flatnonzero(data.codes.min(axis=1) == MISSING))
        raise InputError(
            f"cells are missing in {listing(gaps)}, and scores need complete cases",
            "Drop those rows, or treat a missing cell as a state.",
        )


def varying(data: Dataset) -> Bools:
    """Which variables show more than one state. The others get no arcs."""
    # Read without a sign, a missing cell is above every state.
    lowest = data.codes.view(np.uint16).min(axis=1)
    varies: Bools = lowest < data.codes.max(axis=1)
    return varies
