"""The process behind one slot. It alone runs kernels, so it can be killed when one hangs."""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from bnfarm.clock import work_clock
from bnfarm.errors import InputError
from bnfarm.executors.local import Timed, perform
from bnfarm.jobs.job import Job
from bnfarm.jobs.tasks import Operations
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.check import run_check
from bnfarm.wire.codec import answer_message, read_block
from bnfarm.wire.limits import WARMING_SECONDS, check_message_size
from bnfarm_worker.frames import DIGEST_BYTES, HEADER, Frame, frame


class _Computer:
    def __init__(self) -> None:
        # The pipe gets a descriptor of its own, so that a stray print cannot corrupt it.
        self._replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._reply_lock = threading.Lock()
        self._jobs: dict[str, bytes | Operations] = {}

    def serve(self) -> None:
        orders = sys.stdin.buffer
        while header := orders.read(HEADER.size):
            kind, length = HEADER.unpack(header)
            if kind == Frame.TASK:
                outcome = self._outcome(pb.Task.FromString(orders.read(length)))
                self._reply(frame(Frame.OUTCOME, outcome.SerializeToString()))
            elif kind == Frame.JOB:
                digest = orders.read(DIGEST_BYTES).decode()
                self._jobs[digest] = orders.read(length - DIGEST_BYTES)
            else:
                del self._jobs[orders.read(length).decode()]

    def watch(self, parent: int) -> NoReturn:
        """Say when the work clock stands still, and end with the worker even in mid-task."""
        while os.getppid() == parent:
            before = work_clock.now()
            time.sleep(WARMING_SECONDS)
            if work_clock.now() - before < WARMING_SECONDS / 2:
                self._reply(frame(Frame.WARMING))
        os._exit(1)

    def _reply(self, reply: bytes) -> None:
        try:
            with self._reply_lock:
                self._replies.write(reply)
                self._replies.flush()
        except BrokenPipeError:
            os._exit(1)

    def _outcome(self, task: pb.Task) -> pb.Outcome:
        try:
            answer, seconds = self._perform(task)
            outcome = pb.Outcome(task=task.id, answer=answer_message(answer), seconds=seconds)
            check_message_size(outcome.ByteSize())
        except InputError as error:
            fault = pb.InputError(type=type(error).__name__, message=str(error))
            return pb.Outcome(task=task.id, input_error=fault)
        except Exception as error:
            return pb.Outcome(task=task.id, failure=f"it raised {error!r}")
        return outcome

    def _perform(self, task: pb.Task) -> Timed:
        if not task.job:
            return run_check(), 0.0
        operations = self._jobs[task.job]
        if isinstance(operations, bytes):
            with _warming():
                operations = self._jobs[task.job] = Job.from_bytes(operations).operations()
        return perform(operations, read_block(task))


@contextmanager
def _warming() -> Iterator[None]:
    work_clock.pause()
    try:
        yield
    finally:
        work_clock.resume()


def main() -> None:
    # The worker writes the log.
    logging.disable()
    computer = _Computer()
    threading.Thread(target=computer.watch, args=(int(sys.argv[1]),), daemon=True).start()
    computer.serve()


if __name__ == "__main__":
    main()
