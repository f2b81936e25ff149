"""Keeping the threads of one process within a job's memory limit."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

T = TypeVar("T")


class _Shared:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.content: Any = None


_SHARED: WeakValueDictionary[Hashable, _Shared] = WeakValueDictionary()
_SHARED_LOCK = threading.Lock()


class Holder:
    """Holds one thing at a time, which all threads share that ask for the same key."""

    def __init__(self, job: Hashable) -> None:
        self._job = job
        self._key: Hashable = None
        self._shared: _Shared | None = None

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        if self._shared is None or key != self._key:
            with _SHARED_LOCK:
                self._key, self._shared = key, _SHARED.setdefault((self._job, key), _Shared())
        with self._shared.lock:
            if self._shared.content is None:
                self._shared.content = build()
        return cast(T, self._shared.content)


class Allowance:
    """Memory that tasks borrow. One that finds too little left waits for the others."""

    def __init__(self, megabytes: int) -> None:
        self._total = self._left = megabytes * 2**20
        self._returned = threading.Condition()

    @contextmanager
    def borrowed(self, size: float) -> Iterator[None]:
        """`size` is in bytes."""
        size = min(int(size), self._total)
        with self._returned:
            self._returned.wait_for(lambda: self._left >= size)
            self._left -= size
        try:
            yield
        finally:
            with self._returned:
                self._left += size
                self._returned.notify_all()
