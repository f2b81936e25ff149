"""Typed operations: what a plan may ask of a worker, declared once for both ends.

    SQUARE = Operation("square", shared=None, request=int, reply=float)
    runner.run(SQUARE, [1, 2, 3], None)         # in the plan
    SQUARE.bind(lambda number, _: number**2)    # in the job's operations; join several with |

Requests and replies may be of any type that a `Codec` takes.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar, cast

import numpy as np
from typing_extensions import TypeForm

from bnfarm.arrays import Floats, Genes
from bnfarm.jobs.codec import Codec
from bnfarm.jobs.tasks import Answer, Batch, Operations

Shared = TypeVar("Shared")
Request = TypeVar("Request")
Reply = TypeVar("Reply")

_FINGERPRINT_BYTES = 8


class Operation(Generic[Shared, Request, Reply]):
    """Gives a reply to each request of a batch. What they all need travels once with a block."""

    def __init__(
        self,
        name: str,
        *,
        shared: TypeForm[Shared],
        request: TypeForm[Request],
        reply: TypeForm[Reply],
    ) -> None:
        self.name = name
        self._shared, self._request, self._reply = Codec(shared), Codec(request), Codec(reply)
        # It is part of every batch, so a journal never serves replies of a type that has changed.
        layouts = f"{self._shared.layout} {self._request.layout} {self._reply.layout}"
        self._fingerprint = hashlib.sha256(layouts.encode()).digest()[:_FINGERPRINT_BYTES]

    def batch(self, requests: Iterable[Request], shared: Shared) -> Batch:
        """A row holds a request's bytes, padded to the longest. There must be at least one."""
        rows = np.array([self._request.encode(request) for request in requests], dtype=np.bytes_)
        matrix = rows.view(np.uint8).reshape(len(rows), -1)
        return Batch(self.name, matrix, self._fingerprint + self._shared.encode(shared))

    def replies(self, answer: Answer) -> list[Reply]:
        return [self._reply.decode(record) for record in answer.records]

    def bind(self, function: Callable[[Request, Shared], Reply]) -> Operations:
        """The worker's end. The function must not change what is shared."""

        def perform(block: Batch) -> Answer:
            shared = self._shared.decode(block.shared[_FINGERPRINT_BYTES:])
            requests = (self._request.decode(row.tobytes()) for row in block.rows)
            records = [self._reply.encode(function(request, shared)) for request in requests]
            return Answer(np.zeros(len(records)), records=records)

        return {self.name: perform}


class Evaluated(NamedTuple):
    """Each part that is present has an entry for each chromosome."""

    fitness: Floats
    improved: Genes | None = None
    """Where local search took the chromosomes. The fitness is then theirs."""
    sampled: Sequence[bool] = ()
    """Whether a fitness that is exact as a rule had to be estimated by sampling."""


_FLAG = Codec(bool)


class FitnessOperation(Generic[Shared]):
    """Gives chromosomes their fitness. They can be very many, so they travel as plain arrays."""

    def __init__(self, name: str, *, shared: TypeForm[Shared]) -> None:
        self.name, self._shared = name, Codec(shared)

    def batch(self, genes: Genes, shared: Shared) -> Batch:
        return Batch(self.name, genes, self.encode(shared))

    def encode(self, shared: Shared) -> bytes:
        return b"" if shared is None else self._shared.encode(shared)

    @staticmethod
    def evaluated(answer: Answer) -> Evaluated:
        return Evaluated(answer.values, answer.genes, list(map(_FLAG.decode, answer.records)))

    def bind(self, function: Callable[[Genes, Shared], Evaluated]) -> Operations:
        """The worker's end. The function gets a whole block."""

        def perform(block: Batch) -> Answer:
            shared = self._shared.decode(block.shared) if block.shared else cast(Shared, None)
            fitness, improved, sampled = function(block.rows, shared)
            return Answer(fitness, improved, list(map(_FLAG.encode, sampled)))

        return {self.name: perform}
