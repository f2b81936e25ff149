"""What the coordinator and the worker share as long-running processes: logs and signals."""

import asyncio
import logging
import signal
import sys
from importlib.metadata import version

import structlog
from structlog.typing import Processor

VERSION = version("bnfarm")


def configure_logs(as_json: bool) -> None:
    """One line an event on standard error, for our own events and the libraries' alike."""
    fields: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso" if as_json else "%H:%M:%S", utc=as_json),
        structlog.processors.format_exc_info,
    ]
    renderer: Processor = (
        structlog.processors.JSONRenderer()
        if as_json
        else structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(), sort_keys=False, repr_native_str=True
        )
    )
    structlog.configure(
        [*fields, renderer], logger_factory=structlog.WriteLoggerFactory(sys.stderr)
    )
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=fields))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)


def stop_signal() -> asyncio.Event:
    """Set by Ctrl-C or SIGTERM. A container's first process would ignore SIGTERM without this."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop
