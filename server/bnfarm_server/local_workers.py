"""The workers of `serve --workers`, which start again if they end, and end with the coordinator."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

import structlog

from bnfarm.wire.daemon import kill_child, start_child

# One that keeps ending within the longest wait is started less and less often.
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 30.0
_GOODBYE_SECONDS = 3.0

log = structlog.get_logger()


@asynccontextmanager
async def local_workers(count: int, flags: list[str]) -> AsyncIterator[None]:
    keepers = [asyncio.create_task(_keep_running(flags)) for _ in range(count)]
    try:
        yield
    finally:
        for keeper in keepers:
            keeper.cancel()
        await asyncio.gather(*keepers, return_exceptions=True)


async def _keep_running(flags: list[str]) -> NoReturn:
    wait, clock = _FIRST_WAIT, asyncio.get_running_loop().time
    while True:
        started = clock()
        try:
            reason = f"it ended with the status {await _run_worker(flags)}"
        except OSError as error:
            reason = f"it cannot be started ({error.strerror})"
        wait = _FIRST_WAIT if clock() - started > _LONGEST_WAIT else min(2 * wait, _LONGEST_WAIT)
        log.warning("a local worker will be started again", reason=reason, seconds=wait)
        await asyncio.sleep(wait)


async def _run_worker(flags: list[str]) -> int:
    worker = await start_child("bnfarm", "worker", "--supervised", *flags)
    assert worker.stdin is not None
    try:
        return await worker.wait()
    finally:
        worker.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(worker.wait(), _GOODBYE_SECONDS)
        kill_child(worker)
