"""A worker's link to its coordinator: dial, say hello, take orders, and dial again when it breaks.

This process runs no kernel and imports neither Numba nor NumPy, so its heartbeats always flow.
"""

import asyncio
import hashlib
import os
import random
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any, NoReturn

import grpc
import structlog

from bnfarm.errors import FarmError
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.address import Address
from bnfarm.wire.channel import (
    UnreachableError,
    WrongTokenError,
    dialling,
    explained,
    metadata,
)
from bnfarm.wire.daemon import VERSION
from bnfarm.wire.discovery import locate
from bnfarm.wire.farm_pb2_grpc import FarmStub
from bnfarm.wire.limits import HEARTBEAT_SECONDS
from bnfarm.wire.outbox import Outbox, until_first_ends
from bnfarm.wire.token import Token
from bnfarm_worker.crew import Assignment, Crew

_FIRST_RETRY, _LAST_RETRY = 0.1, 1.0
# A coordinator that is starting may be about to replace a stale token.
_WRONG_TOKEN_SECONDS = 3.0
_GOODBYE_SECONDS = 1.0

log = structlog.get_logger()


class Worker:
    def __init__(self, address: str | None, token_file: str | None, slots: int) -> None:
        self.joined = False
        self._address, self._token_file = address, token_file
        self._id, self._crew = secrets.token_hex(4), Crew(slots)
        self._outbox: Outbox[pb.Report] = Outbox()
        self._hung_up = asyncio.Event()
        self._complaint = ""

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop` is set. Raises `FarmError` if the coordinator refuses this worker."""
        await until_first_ends(self._stay_connected(), self._crew.work(), self._leave(stop))

    async def _leave(self, stop: asyncio.Event) -> None:
        await stop.wait()
        if self.joined:
            self._hung_up.clear()
            self._outbox.put(pb.Report(leaving=True))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hung_up.wait(), _GOODBYE_SECONDS)

    async def _stay_connected(self) -> NoReturn:
        delay, doubted_since = _FIRST_RETRY, None
        while True:
            try:
                await self._session(*self._locate())
            except UnreachableError as error:
                doubted_since = None
                self._complain(error)
            except WrongTokenError:
                doubted_since = doubted_since or monotonic()
                if monotonic() - doubted_since > _WRONG_TOKEN_SECONDS:
                    raise
            delay = _FIRST_RETRY if self.joined else min(2 * delay, _LAST_RETRY)
            self.joined = False
            self._hung_up.set()
            # Spread out, so that a restarted coordinator does not meet all its workers at once.
            await asyncio.sleep(delay * random.uniform(0.5, 1))

    def _locate(self) -> tuple[Address, Token]:
        try:
            return locate(self._address, self._token_file)
        except FarmError as error:
            raise UnreachableError(error) from None

    def _complain(self, error: FarmError) -> None:
        if str(error) != self._complaint:
            self._complaint = str(error)
            log.warning("waiting for the coordinator", reason=self._complaint)

    async def _session(self, address: Address, token: Token) -> None:
        outbox = self._outbox = Outbox()
        outbox.put(pb.Report(hello=self._hello()))
        async with grpc.aio.secure_channel(**dialling(address, token)) as channel:
            stub = FarmStub(channel)
            call = stub.Work(metadata=metadata(token))
            assignment = partial(
                Assignment, report=outbox.put, fetch=partial(_fetch, stub, address, token)
            )
            try:
                await until_first_ends(
                    self._obey(call, address, assignment), _speak(call, outbox), beat(outbox)
                )
            except grpc.RpcError as error:
                raise explained(error, address) from None
            finally:
                self._crew.abort(lambda _: True)

    def _hello(self) -> pb.Hello:
        return pb.Hello(
            id=self._id,
            name=f"{socket.gethostname()}:{os.getpid()}",
            version=VERSION,
            slots=len(self._crew.slots),
            jobs=self._crew.jobs,
        )

    async def _obey(
        self, call: Any, address: Address, assignment: Callable[[pb.Task], Assignment]
    ) -> None:
        while (orders := await call.read()) is not grpc.aio.EOF:
            if not self.joined:
                # From now on it serves this coordinator, whichever others the user starts.
                self.joined, self._address, self._complaint = True, str(address), ""
                log.info("joined the farm", farm=str(address), slots=len(self._crew.slots))
            for digest in orders.forget:
                self._crew.forget(digest)
            for task in orders.tasks:
                self._crew.assign(assignment(task))
            if unwanted := set(orders.abort):
                self._crew.abort(lambda held: held.task.id in unwanted)
            if orders.set_aside:
                log.warning("set aside by the coordinator", reason=orders.set_aside)


async def _speak(call: Any, outbox: Outbox[pb.Report]) -> None:
    with suppress(grpc.RpcError, asyncio.InvalidStateError):
        await outbox.pump(call.write)
    # The call has ended, and the reader is about to learn why.
    await asyncio.Future()


async def beat(outbox: Outbox[pb.Report]) -> NoReturn:
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        outbox.put(pb.Report())


async def _fetch(stub: Any, address: Address, token: Token, digest: str) -> list[bytes]:
    chunks, seen = [], hashlib.sha256()
    try:
        async for chunk in stub.Fetch(pb.Digest(digest=digest), metadata=metadata(token)):
            chunks.append(chunk.data)
            seen.update(chunks[-1])
    except grpc.RpcError as error:
        raise explained(error, address) from None
    except grpc.aio.UsageError:
        raise UnreachableError("the session has ended") from None
    if seen.hexdigest() != digest:
        raise FarmError("its bytes are damaged")
    log.info("fetched a job", digest=digest[:12], bytes=sum(map(len, chunks)))
    return chunks
