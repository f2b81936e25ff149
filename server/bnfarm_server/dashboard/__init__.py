"""The coordinator's read-only web page."""

import os
from dataclasses import dataclass

from aiohttp import web

from bnfarm.web.app import runner_for
from bnfarm.web.guard import Guard
from bnfarm.wire.address import DASHBOARD_PORT, Address
from bnfarm_server.dashboard.app import dashboard_app
from bnfarm_server.overview import Overview

PUBLIC_ADDRESS = "BNFARM_DASHBOARD_ADDRESS"
"""Holds the HOST:PORT that browsers use, where a container or a proxy stands in between."""


@dataclass(frozen=True)
class Dashboard:
    url: str
    """With the token."""
    _runner: web.AppRunner

    async def close(self) -> None:
        await self._runner.cleanup()


async def start_dashboard(overview: Overview, host: str, port: int, token: str) -> Dashboard:
    """Port 0 takes a free one. A port that is in use raises `OSError`."""
    text = os.environ.get(PUBLIC_ADDRESS)
    public = Address.parse(text, DASHBOARD_PORT) if text else None
    guard = Guard(token, [host, public.host] if public else [host])
    runner = await runner_for(dashboard_app(overview, guard))
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError:
        await runner.cleanup()
        raise
    return Dashboard(guard.url(public or Address(host, runner.addresses[0][1])), runner)
