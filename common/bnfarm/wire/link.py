"""One end of a worker's session: each message arrives once and in order, over any connections.

Both ends count the messages that they receive, and tell each other the count. A message is kept
until it is counted, so a new connection goes on where the last one broke. A long message travels
in pieces, so that a slow link is not taken for a silent one.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from typing import Generic, NoReturn, TypeVar

from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.daemon import until_first_ends
from bnfarm.wire.limits import HEARTBEATS, PIECE_BYTES

Out = TypeVar("Out", pb.Report, pb.Orders)
In = TypeVar("In", pb.Report, pb.Orders)


def pieces_of(whole: bytes) -> Iterator[pb.Piece]:
    """At least one."""
    for start in range(0, len(whole) or 1, PIECE_BYTES):
        stop = start + PIECE_BYTES
        yield pb.Piece(data=whole[start:stop], last=stop >= len(whole))


class Link(Generic[Out, In]):
    def __init__(self, kind: type[Out]) -> None:
        self.received = 0
        self._kind: type[Out] = kind
        self._unconfirmed: deque[Out] = deque()
        self._confirmed = 0
        self._last_is_open = False
        self._filled = asyncio.Event()
        self._pieces: list[bytes] = []

    def put(self, message: Out) -> None:
        """Messages that wait are merged, since a write costs far more than its bytes."""
        size = message.ByteSize()
        if size > PIECE_BYTES:
            for piece in pieces_of(message.SerializeToString()):
                self._unconfirmed.append(self._kind(piece=piece))
        elif self._last_is_open and self._unconfirmed[-1].ByteSize() + size <= PIECE_BYTES:
            self._unconfirmed[-1].MergeFrom(message)
        else:
            self._unconfirmed.append(message)
        self._last_is_open = size <= PIECE_BYTES
        self._filled.set()

    def take(self, message: In) -> In:
        """What the other end has said. A piece says nothing, unless it is the last."""
        self.received += 1
        while self._confirmed < message.received:
            self._unconfirmed.popleft()
            self._confirmed += 1
        if message.HasField("piece"):
            self._pieces.append(message.piece.data)
            if message.piece.last:
                whole, self._pieces = b"".join(self._pieces), []
                return type(message).FromString(whole)
        return message

    async def speak(
        self, write: Callable[[Out], Awaitable[None]], delivered: int, timeout: float
    ) -> None:
        """Be the one writer of a connection, from the first message that was not delivered."""
        await until_first_ends(self._pump(write, delivered), self._beat(timeout / HEARTBEATS))

    async def _pump(self, write: Callable[[Out], Awaitable[None]], sent: int) -> NoReturn:
        while True:
            while sent < self._confirmed + len(self._unconfirmed):
                message = self._unconfirmed[sent - self._confirmed]
                if message is self._unconfirmed[-1]:
                    self._last_is_open = False
                message.received, sent = self.received, sent + 1
                await write(message)
            self._filled.clear()
            await self._filled.wait()

    async def _beat(self, seconds: float) -> NoReturn:
        while True:
            await asyncio.sleep(seconds)
            self.put(self._kind())
