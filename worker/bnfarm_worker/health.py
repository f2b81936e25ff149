"""A worker has no port, so a probe reads a file that the worker keeps fresh."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from bnfarm.errors import FarmError, InputError

_REFRESH_SECONDS, _STALE_SECONDS = 1.0, 15.0
_JOINED, _WAITING = "joined", "waiting"


async def keep_fresh(path: Path, joined: Callable[[], bool]) -> NoReturn:
    partial = path.with_name(f"{path.name}.partial")
    if path.exists() and path.read_bytes() not in (b"", _JOINED.encode(), _WAITING.encode()):
        raise InputError("this file is not a worker's", "Give another --health-file.", str(path))
    partial.touch()
    try:
        while True:
            # On Windows a probe that has the file open is in the way, and a disk may be full.
            with suppress(OSError):
                partial.write_text(_JOINED if joined() else _WAITING)
                partial.replace(path)
            await asyncio.sleep(_REFRESH_SECONDS)
    finally:
        path.unlink(missing_ok=True)


def check_worker(path: Path, must_have_joined: bool) -> None:
    if not path.exists() or time.time() - path.stat().st_mtime > _STALE_SECONDS:
        raise FarmError(f"no running worker keeps {path} fresh")
    if must_have_joined and path.read_text() != _JOINED:
        raise FarmError("the worker is waiting for its coordinator")
