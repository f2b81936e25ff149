"""A worker's link to its coordinator: dial, say hello, take orders, and dial again when it breaks.

This process runs no kernel and imports neither Numba nor NumPy, so its heartbeats always flow.
"""

import asyncio
import hashlib
import os
import random
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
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
from bnfarm.wire.daemon import VERSION, until_first_ends
from bnfarm.wire.discovery import locate
from bnfarm.wire.farm_pb2_grpc import FarmStub
from bnfarm.wire.limits import HEARTBEATS, WORKER_TIMEOUT
from bnfarm.wire.link import Link
from bnfarm.wire.token import Token
from bnfarm_worker.crew import Assignment, Crew
from bnfarm_worker.inventory import plugin_names

_FIRST_RETRY, _LAST_RETRY = 0.1, 1.0
# A coordinator that is starting may be about to replace a stale token.
_WRONG_TOKEN_SECONDS = 3.0
_GOODBYE_SECONDS = 1.0

log = structlog.get_logger()


@dataclass
class _Connection:
    stub: Any
    address: Address
    token: Token
    silent_beats: int = 0
    """Counted, not timed, so that a pause of this machine is no silence of the coordinator."""


class Worker:
    def __init__(
        self, address: str | None, token_file: str | None, slots: int, plugins: Sequence[str] = ()
    ) -> None:
        """`plugins` are files and modules."""
        self._plugin_names = plugin_names(plugins)
        self._address, self._token_file = address, token_file
        self._id, self._crew = secrets.token_hex(4), Crew(slots, self._fetch, plugins)
        self._session = ""
        self._link: Link[pb.Report, pb.Orders] = Link(pb.Report)
        self._connection: _Connection | None = None
        self._hung_up = asyncio.Event()
        self._complaint = ""

    @property
    def joined(self) -> bool:
        return self._connection is not None

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop` is set. Raises `FarmError` if the coordinator refuses this worker."""
        await until_first_ends(self._stay_connected(), self._crew.work(), self._leave(stop))

    async def _leave(self, stop: asyncio.Event) -> None:
        await stop.wait()
        if self.joined:
            self._hung_up.clear()
            self._link.put(pb.Report(leaving=True))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hung_up.wait(), _GOODBYE_SECONDS)

    async def _stay_connected(self) -> NoReturn:
        delay, doubted_since = _FIRST_RETRY, None
        while True:
            try:
                await self._connect(*self._locate())
            except UnreachableError as error:
                doubted_since = None
                self._complain(error)
            except WrongTokenError:
                doubted_since = doubted_since or monotonic()
                if monotonic() - doubted_since > _WRONG_TOKEN_SECONDS:
                    raise
            delay = _FIRST_RETRY if self.joined else min(2 * delay, _LAST_RETRY)
            self._connection = None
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

    async def _connect(self, address: Address, token: Token) -> None:
        """One connection, until it breaks. The tasks run on, and the next one reports them."""
        async with grpc.aio.secure_channel(**dialling(address, token, bulk=True)) as channel:
            stub = FarmStub(channel)
            call = stub.Work(metadata=metadata(token))
            try:
                welcome = await self._greet(call, address)
                connection = self._join(welcome, _Connection(stub, address, token))
                await until_first_ends(
                    self._obey(call, connection),
                    self._speak(call, welcome),
                    _until_silent(connection, welcome.timeout),
                )
            except grpc.RpcError as error:
                raise explained(error, address) from None

    async def _greet(self, call: Any, address: Address) -> pb.Welcome:
        hello = pb.Hello(
            id=self._id,
            name=f"{socket.gethostname()}:{os.getpid()}",
            version=VERSION,
            slots=len(self._crew.slots),
            plugins=self._plugin_names,
            jobs=self._crew.jobs,
            session=self._session,
            received=self._link.received,
        )
        with suppress(TimeoutError):
            async with asyncio.timeout(WORKER_TIMEOUT):
                # If the call has ended, the read says why.
                with suppress(grpc.RpcError, asyncio.InvalidStateError):
                    await call.write(pb.Report(hello=hello))
                if isinstance(first := await call.read(), pb.Orders):
                    return first.welcome
        raise UnreachableError(f"the coordinator at {address} does not answer")

    def _join(self, welcome: pb.Welcome, connection: _Connection) -> _Connection:
        if welcome.session != self._session:
            self._crew.abort(lambda _: True)
            self._session, self._link = welcome.session, Link(pb.Report)
        # From now on it serves this coordinator, whichever others the user starts.
        self._connection, self._address, self._complaint = connection, str(connection.address), ""
        log.info("joined the farm", farm=self._address, slots=len(self._crew.slots))
        return connection

    async def _obey(self, call: Any, connection: _Connection) -> None:
        while (message := await call.read()) is not grpc.aio.EOF:
            connection.silent_beats = 0
            orders = self._link.take(message)
            for digest in orders.forget:
                self._crew.forget(digest)
            for task in orders.tasks:
                self._crew.assign(Assignment(task, self._link.put))
            if orders.hurry:
                self._crew.hurry(orders.hurry)
            if unwanted := set(orders.abort):
                self._crew.abort(lambda held: held.task.id in unwanted)
            if orders.set_aside:
                log.warning("set aside by the coordinator", reason=orders.set_aside)

    async def _speak(self, call: Any, welcome: pb.Welcome) -> None:
        with suppress(grpc.RpcError, asyncio.InvalidStateError):
            await self._link.speak(call.write, welcome.received, welcome.timeout)
        # The call has ended, and the reader is about to learn why.
        await asyncio.Future()

    async def _fetch(self, digest: str) -> list[bytes]:
        """It goes on from where a broken connection left it."""
        chunks: list[bytes] = []
        seen = hashlib.sha256()
        while True:
            if self._connection is not None:
                # A task of its own, because gRPC cancels whichever reads from a closed channel.
                reading = asyncio.create_task(_read_job(self._connection, digest, chunks, seen))
                try:
                    await asyncio.wait([reading])
                finally:
                    reading.cancel()
                if not reading.cancelled() and reading.result():
                    break
            await asyncio.sleep(_FIRST_RETRY)
        if seen.hexdigest() != digest:
            raise FarmError("its bytes are damaged")
        log.info("fetched a job", digest=digest[:12], bytes=sum(map(len, chunks)))
        return chunks


async def _read_job(connection: _Connection, digest: str, chunks: list[bytes], seen: Any) -> bool:
    """Add to `chunks` and to their hash. False if the connection broke first."""
    request = pb.JobBytes(digest=digest, start=sum(map(len, chunks)))
    try:
        async for chunk in connection.stub.Fetch(request, metadata=metadata(connection.token)):
            # The coordinator's heartbeats wait behind these.
            connection.silent_beats = 0
            chunks.append(chunk.data)
            seen.update(chunks[-1])
    except grpc.RpcError as error:
        if isinstance(fault := explained(error, connection.address), UnreachableError):
            return False
        raise fault from None
    except grpc.aio.UsageError:
        return False
    return True


async def _until_silent(connection: _Connection, timeout: float) -> NoReturn:
    while connection.silent_beats <= HEARTBEATS:
        await asyncio.sleep(timeout / HEARTBEATS)
        connection.silent_beats += 1
    raise UnreachableError(f"the coordinator at {connection.address} has gone silent")
