"""Serving the viewer until the user stops it."""

import asyncio
import secrets
import signal
import threading
import webbrowser
from collections.abc import Callable

from aiohttp import web

from bnfarm.errors import InputError
from bnfarm.model.named_graph import GraphLike
from bnfarm.web.app import runner_for
from bnfarm.web.guard import Guard
from bnfarm.wire.address import Address
from bnfarm_cli.viewer.app import viewer_app
from bnfarm_cli.viewer.document import Document


async def serve(
    document: Document,
    reference: GraphLike | None,
    listen: Address,
    open_browser: bool,
    announce: Callable[[str], None],
    tell: Callable[[str], None],
) -> None:
    """`announce` gets the page's address once it answers, and `tell` all other messages."""
    guard = Guard(secrets.token_urlsafe(24), [listen.host])
    runner = await runner_for(viewer_app(document, reference, guard))
    try:
        try:
            await web.TCPSite(runner, *listen).start()
        except OSError as error:
            problem = f"cannot listen on {listen}: {error.strerror}"
            raise InputError(problem, "Choose another address with --listen.") from None
        address = listen._replace(port=runner.addresses[0][1])
        stop = _stop_on_signals(document, guard.url(address), tell)
        announce(guard.url(address))
        if open_browser:
            # In a thread, as a browser that runs in the terminal returns only when it ends.
            url = guard.url_for_one_use(address)
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        await stop.wait()
    finally:
        await runner.cleanup()
    if document.unsaved:
        tell("Stopped with unsaved changes. A page that is still open can download them.")


def _stop_on_signals(document: Document, url: str, tell: Callable[[str], None]) -> asyncio.Event:
    stop = asyncio.Event()
    warned_at = None

    def on_signal(number: int) -> None:
        nonlocal warned_at
        if number == signal.SIGINT and document.unsaved and warned_at != document.revision:
            warned_at = document.revision
            tell(f"There are unsaved changes. Save or download them at {url}")
            tell("Press Ctrl-C again to discard them.")
        else:
            stop.set()

    # Not add_signal_handler, which Windows lacks.
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: loop.call_soon_threadsafe(on_signal, number))
    return stop
