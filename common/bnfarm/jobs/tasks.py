"""The pure units of work that every executor runs.

A job advances in batches. An executor cuts a batch into blocks of rows as it likes, and runs them
anywhere, any number of times. The answer for a row depends only on the job, the operation, the row
and `shared`: never on its neighbours, on a cache or on the machine.

This is the transport alone. Plans and workers use the typed operations of `operation.py`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Array, Floats, Genes
from bnfarm.errors import JobFailedError

_MOST_NAMED = 500


class Batch(NamedTuple):
    operation: str
    rows: Array
    """Integers, in two dimensions. A row is a chromosome, or the bytes of a request."""
    shared: bytes = b""
    """What all the rows need and the spec does not hold. It travels with every block."""
    row_seconds: float | None = None
    """For how long a row will run, if the plan has chosen that."""

    def block(self, start: int, stop: int) -> "Batch":
        return Batch(self.operation, self.rows[start:stop], self.shared, self.row_seconds)

    def describe_first_row(self) -> str:
        """For the message about a row that fails."""
        row = self.rows[0]
        if row.dtype == np.uint8:
            request = row.tobytes().partition(b"\n")[0].decode(errors="replace")
            return f"the request {request[:_MOST_NAMED]}"
        genes = " ".join(map(str, row[:_MOST_NAMED].tolist()))
        return f"the chromosome [{genes}{' ...' if len(row) > _MOST_NAMED else ''}]"


class Answer(NamedTuple):
    """Each part that is present has one entry for each row of the batch."""

    values: Floats
    """The fitness of chromosomes, never NaN; zeros for requests."""
    genes: Genes | None = None
    """The improved chromosomes, from an operation with local search."""
    records: Sequence[bytes] = ()
    """Encoded replies."""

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
        if np.count_nonzero(np.isnan(self.values)):
            return "NaN"
        if self.genes is not None and (self.genes.ndim != 2 or len(self.genes) != rows):
            return f"chromosomes of the shape {self.genes.shape} for {rows} rows"
        if len(self.records) not in (0, rows):
            return f"{len(self.records)} records for {rows} rows"
        return None

    def checked(self, block: Batch) -> "Answer":
        if fault := self.fault(len(block.rows)):
            raise JobFailedError(f"the operation {block.operation!r} returned {fault}")
        return self


Operations = dict[str, Callable[[Batch], Answer]]
"""One job's operations by name, with their caches. One thread uses them at a time."""
