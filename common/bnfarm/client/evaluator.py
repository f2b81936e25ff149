"""A job's operations on a farm's workers, for a population that stays in this process."""

import logging
import weakref
from collections.abc import Callable, Generator, Iterator
from queue import Empty, LifoQueue, SimpleQueue

from bnfarm.client.farm import Farm
from bnfarm.jobs.job import Job
from bnfarm.jobs.loop import Executor
from bnfarm.jobs.tasks import Answer, Batch
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.channel import UnreachableError
from bnfarm.wire.codec import read_answer, task_message
from bnfarm.wire.limits import check_job_size
from bnfarm.wire.link import pieces_of
from bnfarm.wire.status import error_named

_Call = Generator[pb.Outcome, bytes, None]
"""Is sent a batch, and gives its outcome. It hangs up when it is closed, or raises."""


class FarmEvaluator(Executor):
    """Each thread that runs a batch has a call of its own. Workers keep one copy of the job."""

    def __init__(self, farm: Farm, job: Job) -> None:
        job.spec.check_plugins(farm.plugins)
        self._farm, self._packed = farm, job.to_bytes()
        check_job_size(len(self._packed))
        self._idle: LifoQueue[_Call] = LifoQueue()
        # Left to the end of the interpreter, a call would wait for a thread that no longer runs.
        weakref.finalize(self, _hang_up, self._idle)
        self._idle.put(farm.patiently(self._free_call))

    def run(self, batch: Batch, go_on: Callable[[int], bool]) -> Answer:
        request = task_message(0, "", batch, 0).SerializeToString()
        check_job_size(len(request))

        def exchange() -> pb.Outcome:
            call = self._free_call()
            outcome = call.send(request)
            self._idle.put(call)
            return outcome

        outcome = self._farm.patiently(exchange)
        if outcome.HasField("input_error"):
            raise error_named(outcome.input_error.type, outcome.input_error.message)
        return read_answer(outcome.answer)

    def close(self) -> None:
        _hang_up(self._idle)

    def _free_call(self) -> _Call:
        try:
            return self._idle.get_nowait()
        except Empty:
            next(call := _call(self._farm, self._packed))
            return call


def _hang_up(calls: LifoQueue[_Call]) -> None:
    while not calls.empty():
        calls.get().close()


def _call(farm: Farm, packed: bytes) -> _Call:
    outbox: SimpleQueue[pb.Piece | None] = SimpleQueue()
    with farm.connected(bulk=True) as start:
        replies, request = start("Evaluate", iter(outbox.get, None)), packed
        try:
            while True:
                for piece in pieces_of(request):
                    outbox.put(piece)
                request = yield _outcome(replies)
        finally:
            outbox.put(None)
            replies.cancel()


def _outcome(replies: Iterator[pb.Evaluation]) -> pb.Outcome:
    pieces = []
    for reply in replies:
        if reply.waiting:
            logging.getLogger("bnfarm").warning("The farm is %s.", reply.waiting)
        pieces.append(reply.outcome.data)
        if reply.outcome.last:
            return pb.Outcome.FromString(b"".join(pieces))
    raise UnreachableError("the coordinator ended the call")
