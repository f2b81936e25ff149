"""The log of a coordinator or a worker. Lines may be lost, but writing one never stops work."""

import atexit
import logging
import queue
import sys
import threading
from contextlib import suppress
from typing import TextIO, cast

import structlog
from structlog.typing import Processor

_MOST_WAITING_LINES = 10_000
_LAST_LINES_SECONDS = 1.0


class _LossyStream:
    """Standard error, which may be a closed terminal, a full disk or a pipe that nobody reads."""

    def __init__(self) -> None:
        # Not `sys.stderr` itself: Python cannot exit while a blocked write holds its buffer.
        self._file = open(sys.stderr.fileno(), "wb", buffering=0, closefd=False)  # noqa: SIM115
        self._lines: queue.Queue[str | None] = queue.Queue(_MOST_WAITING_LINES)
        self._writer = threading.Thread(target=self._write_lines, daemon=True)
        self._writer.start()
        atexit.register(self._finish)

    def write(self, line: str | None) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(line)

    def flush(self) -> None:
        """Each line is written as soon as it can be."""

    def _write_lines(self) -> None:
        while (line := self._lines.get()) is not None:
            with suppress(OSError):
                self._file.write(line.encode(errors="backslashreplace"))

    def _finish(self) -> None:
        self.write(None)
        self._writer.join(_LAST_LINES_SECONDS)


def configure_logs(as_json: bool) -> None:
    """One line an event on standard error, for our own events and the libraries' alike."""
    fields: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso" if as_json else "%H:%M:%S", utc=as_json),
        structlog.processors.format_exc_info,
    ]
    # On Windows, structlog's colours need another library.
    colours = sys.stderr.isatty() and sys.platform != "win32"
    renderer: Processor = (
        structlog.processors.JSONRenderer()
        if as_json
        else structlog.dev.ConsoleRenderer(colors=colours, sort_keys=False, repr_native_str=True)
    )
    stream = cast(TextIO, _LossyStream())
    structlog.configure([*fields, renderer], logger_factory=structlog.WriteLoggerFactory(stream))
    handler = logging.StreamHandler(stream)
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=fields))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
