"""The one writer of a stream: concurrent writes end a call, and one to a frozen peer blocks."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Generic, NoReturn, TypeVar

from google.protobuf.message import Message

from bnfarm.wire.limits import CHUNK_BYTES

M = TypeVar("M", bound=Message)


class Outbox(Generic[M]):
    """Messages that wait are merged, since a write costs far more than its bytes."""

    def __init__(self) -> None:
        self._waiting: deque[M] = deque()
        self._filled = asyncio.Event()

    def put(self, message: M) -> None:
        if self._waiting and self._waiting[-1].ByteSize() + message.ByteSize() < CHUNK_BYTES:
            self._waiting[-1].MergeFrom(message)
        else:
            self._waiting.append(message)
        self._filled.set()

    async def pump(self, write: Callable[[M], Awaitable[None]]) -> NoReturn:
        while True:
            await self._filled.wait()
            while self._waiting:
                await write(self._waiting.popleft())
            self._filled.clear()


async def until_first_ends(*parts: Awaitable[object]) -> None:
    """Run the parts together. The first to end cancels the others, and its error is raised."""
    tasks = [asyncio.ensure_future(part) for part in parts]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    next(task for task in tasks if task in done).result()
