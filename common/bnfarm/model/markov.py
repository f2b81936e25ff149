"""A Markov model: a product of tables that need not be probabilities."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from bnfarm.arrays import Floats
from bnfarm.errors import InputError
from bnfarm.model.domain import Domain
from bnfarm.model.network import Network, table_shape

ONLY_QUESTIONS = "Only explain and query take such a model. In Python, read it with read_model."


class MarkovModel(Domain):
    """An immutable product of tables, each over the variables whose indices its scope lists.

    A table has an axis for each of them, or is flat with the last changing fastest.
    """

    def __init__(
        self,
        names: Iterable[str],
        labels: Iterable[Iterable[str]],
        scopes: Iterable[Sequence[int]],
        tables: Iterable[ArrayLike],
        name: str = "model",
    ) -> None:
        super().__init__(names, labels)
        self.name, self.scopes = name, tuple(map(tuple, scopes))
        factors = enumerate(zip(self.scopes, tables, strict=True))
        self.tables = tuple(self._checked(number, *factor) for number, factor in factors)

    def __repr__(self) -> str:
        sizes = f"{len(self.names)} variables, {len(self.tables)} tables"
        return f"<MarkovModel {self.name!r}: {sizes}>"

    def _checked(self, number: int, scope: tuple[int, ...], values: ArrayLike) -> Floats:
        check_scope(scope, len(self.names), f"factor {number}")
        shape = table_shape(f"factor {number}", [len(self.labels[v]) for v in scope])
        table = np.array(values, dtype=np.float64)
        if table.shape not in (shape, (math.prod(shape),)):
            raise InputError(f"factor {number} has the shape {table.shape}, not {shape}")
        check_potentials(table, f"factor {number}")
        table.flags.writeable = False
        return table.reshape(shape)


Model = Network | MarkovModel
"""What can be queried and explained."""


def check_scope(scope: Sequence[int], variables: int, name: str) -> None:
    if len({variable for variable in scope if 0 <= variable < variables}) < len(scope):
        problem = f"the scope of {name} repeats a variable, or has one that is unknown"
        raise InputError(problem, f"List each once, by its number from 0 to {variables - 1}.")


def check_potentials(table: Floats, name: str) -> None:
    if not 0 <= table.min() <= table.max() < np.inf:
        stray = table[~(np.isfinite(table) & (table >= 0))][0]
        raise InputError(f"{name} includes {stray:g}", "Give finite numbers of 0 or more.")
