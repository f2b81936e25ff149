"""The pure units of work that every executor runs.

A job advances in batches. An executor cuts a batch into blocks of rows as it likes, and runs them
anywhere, any number of times. The answer for a row depends only on the job, the operation, the row
and `shared`: never on its neighbours, on a cache or on the machine.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Array, Floats, Genes


class Batch(NamedTuple):
    operation: str
    rows: Array
    """Integers, in two dimensions. A row is a chromosome, a range of ranks, or a run's settings."""
    shared: bytes = b""
    """What all the rows need and the spec does not hold. It travels with every block."""

    def block(self, start: int, stop: int) -> "Batch":
        return Batch(self.operation, self.rows[start:stop], self.shared)


class Answer(NamedTuple):
    """Each part that is present has one entry for each row of the batch."""

    values: Floats
    """Fitness, as a rule. Never NaN."""
    genes: Genes | None = None
    """The improved chromosomes, from an operation with local search."""
    records: Sequence[bytes] = ()
    """Anything else, as JSON or from `codec.pack`."""

    @staticmethod
    def join(parts: Sequence["Answer"]) -> "Answer":
        """The answer for consecutive blocks."""
        if len(parts) == 1:
            return parts[0]
        genes = [part.genes for part in parts if part.genes is not None]
        return Answer(
            np.concatenate([part.values for part in parts]),
            np.concatenate(genes) if genes else None,
            [record for part in parts for record in part.records],
        )

    def fault(self, rows: int) -> str | None:
        """Why this cannot be the answer for so many rows, if it cannot."""
        if self.values.shape != (rows,):
            return f"{self.values.size} values for {rows} rows"
        if np.isnan(self.values).any():
            return "NaN"
        if self.genes is not None and (self.genes.ndim != 2 or len(self.genes) != rows):
            return f"chromosomes of the shape {self.genes.shape} for {rows} rows"
        if len(self.records) not in (0, rows):
            return f"{len(self.records)} records for {rows} rows"
        return None


Operations = Mapping[str, Callable[[Batch], Answer]]
"""One job's operations by name, with their caches. One thread uses them at a time."""
