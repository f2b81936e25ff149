"""A clock for jobs that stands still while kernels are compiled or loaded.

Otherwise the first run after installing would spend its whole `--time` in the compiler.
"""

import threading
from collections.abc import Callable
from time import perf_counter


class _WorkClock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pauses = 0
        self._paused_at = 0.0
        self._lost = 0.0

    def now(self) -> float:
        with self._lock:
            return (self._paused_at if self._pauses else perf_counter()) - self._lost

    def pause(self) -> None:
        with self._lock:
            if not self._pauses:
                self._paused_at = perf_counter()
            self._pauses += 1

    def resume(self) -> None:
        with self._lock:
            self._pauses -= 1
            if not self._pauses:
                self._lost += perf_counter() - self._paused_at


work_clock = _WorkClock()


def stopwatch() -> Callable[[], float]:
    """A function that gives the seconds of work since this call."""
    start = work_clock.now()
    return lambda: work_clock.now() - start
