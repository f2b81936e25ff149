"""How a long computation hears that its job is being stopped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_stop_check: ContextVar[Callable[[], bool]] = ContextVar("stop_check", default=lambda: False)


def should_stop() -> bool:
    """Whether time is up or the user wants the best so far. A long operation may then end early.

    Ask in the thread that the operation was called in. A farm tells its workers. On Dask, or in a
    pool of processes, the answer is always no.
    """
    return _stop_check.get()()


@contextmanager
def stopping_when(check: Callable[[], bool]) -> Iterator[None]:
    """Make `should_stop` ask `check`, in this context and in its copies."""
    token = _stop_check.set(check)
    try:
        yield
    finally:
        _stop_check.reset(token)


class StoppedError(Exception):
    """Work that has no partial result was dropped, because `should_stop` said so."""
