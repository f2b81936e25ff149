"""What the coordinator and the worker share as long-running processes, on any platform.

A child learns that its parent has gone from the end of its standard input. A process id would not
do: on Windows a venv's Python is a launcher, which stands between the two.
"""

import asyncio
import os
import signal
import subprocess
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable
from contextlib import suppress
from importlib.metadata import version
from typing import Any, BinaryIO

VERSION = version("bnfarm")

# A child has a process group of its own, so that Ctrl-C reaches only its parent.
if sys.platform == "win32":
    OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    KILL = signal.SIGTERM
else:
    OWN_GROUP: dict[str, Any] = {"start_new_session": True}
    KILL = signal.SIGKILL


def module_command(module: str, *arguments: str) -> list[str]:
    # -P keeps the working folder's modules out.
    return [sys.executable, "-P", "-m", module, *arguments]


async def start_child(module: str, *arguments: str, stdout: int | None = None) -> Process:
    command = module_command(module, *arguments)
    return await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=stdout, **OWN_GROUP)


def kill_child(child: Process) -> None:
    if child.returncode is None:
        with suppress(OSError):
            # Process.kill would reap a dead child behind asyncio's back, and lose its status.
            os.kill(child.pid, KILL)


def pipe_from_parent() -> BinaryIO:
    """Standard input, moved out of reach of other code.

    On Windows a thread that waits on standard input would hold up each library that is loaded.
    """
    pipe = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, sys.stdin.fileno())
    os.close(nothing)
    return pipe


def pipe_to_parent() -> BinaryIO:
    """Standard output, moved to where a stray print cannot corrupt it."""
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return pipe


def stop_signal() -> asyncio.Event:
    """Set by Ctrl-C or SIGTERM. A container's first process would ignore SIGTERM without this."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
    return stop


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
