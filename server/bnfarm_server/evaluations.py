"""Batches from a client that runs its own optimiser.

The client holds the population, so nothing is stored: its inputs go when its call ends.
"""

import asyncio
import io
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from bnfarm.errors import FarmError, InputError
from bnfarm.jobs.job import Job
from bnfarm.jobs.tasks import Batch
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.codec import answer_message, read_block
from bnfarm.wire.limits import MAX_EVALUATORS, check_job_size
from bnfarm.wire.link import pieces_of
from bnfarm.wire.status import error_name
from bnfarm_server.hub import Hub, Line
from bnfarm_server.scheduler import messages as m
from bnfarm_server.store import digest_of

Read = Callable[[], Awaitable[pb.Piece | None]]
Write = Callable[[pb.Evaluation], Awaitable[None]]

_LOOK_SECONDS = 1.0

log = structlog.get_logger()


class Evaluations:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self.inputs: dict[str, bytes] = {}
        """The bytes of each call's job, by the name under which the hub knows it."""

    async def serve(self, read: Read, write: Write) -> None:
        if len(self.inputs) >= MAX_EVALUATORS:
            raise FarmError(f"the farm serves {MAX_EVALUATORS} evaluators, which is its limit")
        name = f"evaluator-{secrets.token_hex(4)}"
        self.inputs[name] = b""
        try:
            if packed := await _whole(read):
                digest, plugins = await asyncio.to_thread(_examine, packed)
                # The threads of one optimiser share one copy.
                self.inputs[name] = self.inputs.get(self._hub.job_with(digest) or "", packed)
                del packed
                await self._answer_all(
                    name, self._hub.open_line(name, digest, plugins), read, write
                )
        finally:
            del self.inputs[name]

    async def _answer_all(self, name: str, line: Line, read: Read, write: Write) -> None:
        log.info("evaluator connected", job=name, bytes=len(self.inputs[name]))
        try:
            await _send(pb.Outcome(), write)
            while request := await _whole(read):
                self._hub.post(m.Opened(name, _batch(request), {}, line.plugins))
                await _send(await _outcome(line, write), write)
        finally:
            self._hub.close_line(name)
            log.info("evaluator left", job=name)


def _examine(packed: bytes) -> tuple[str, list[str]]:
    return digest_of(packed), list(map(str, Job.from_bytes(packed).spec.plugins()))


async def _whole(read: Read) -> bytes:
    """Nothing, once the client has finished."""
    whole = io.BytesIO()
    while piece := await read():
        whole.write(piece.data)
        check_job_size(whole.tell())
        if piece.last:
            return whole.getvalue()
    return b""


def _batch(request: bytes) -> Batch:
    try:
        batch = read_block(pb.Task.FromString(request))
    except Exception as error:
        raise InputError(f"the batch cannot be decoded ({error})") from None
    if not batch.rows.size:
        raise InputError("the batch is empty")
    return batch


async def _outcome(line: Line, write: Write) -> pb.Outcome:
    told = ""
    while line.endings.empty():
        line.ended.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(line.ended.wait(), _LOOK_SECONDS)
        if line.lack != told:
            await write(pb.Evaluation(waiting=(told := line.lack)))
    line.commits.clear()
    ending = line.endings.get()
    if isinstance(ending, m.Finish):
        return pb.Outcome(answer=answer_message(ending.round.answer()))
    fault = pb.InputError(type=error_name(ending.error), message=str(ending.error))
    return pb.Outcome(input_error=fault)


async def _send(outcome: pb.Outcome, write: Write) -> None:
    for piece in pieces_of(outcome.SerializeToString()):
        await write(pb.Evaluation(outcome=piece))
