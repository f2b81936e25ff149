"""The calls that the dashboard's page makes. Results are decoded and drawn in threads, so that the
coordinator's event loop keeps hearing heartbeats."""

import asyncio
from pathlib import Path
from typing import Any

from aiohttp import web

from bnfarm.errors import InputError
from bnfarm.jobs.base import JobResult
from bnfarm.web.app import json_reply, page_app
from bnfarm.web.downloads import NETWORK_FORMATS, download, network_download
from bnfarm.web.guard import Guard
from bnfarm_server.overview import Overview


def dashboard_app(overview: Overview, guard: Guard) -> web.Application:
    def result_of(job: str) -> JobResult:
        if (result := overview.result(job)) is None:
            raise InputError(f"the job {job} has no result")
        return result

    async def farm(request: web.Request) -> web.Response:
        return json_reply({"jobs": overview.jobs(), "workers": overview.workers()})

    async def curve(request: web.Request) -> web.Response:
        return json_reply(overview.curve(request.match_info["job"]))

    async def result(request: web.Request) -> web.Response:
        job = request.match_info["job"]
        return await asyncio.to_thread(lambda: json_reply(_shown(result_of(job))))

    async def file(request: web.Request) -> web.Response:
        job, format = request.match_info["job"], request.match_info["format"]
        return await asyncio.to_thread(lambda: _file(result_of(job), f"job-{job}", format))

    app = page_app(Path(__file__).with_name("page"), guard)
    app.router.add_get("/api/farm", farm)
    app.router.add_get("/api/jobs/{job}/curve", curve)
    app.router.add_get("/api/jobs/{job}/result", result)
    app.router.add_get("/api/jobs/{job}/download/{format}", file)
    return app


def _shown(result: JobResult) -> dict[str, Any]:
    formats = [*(NETWORK_FORMATS if result.found_network() else ()), "json"]
    return result.preview() | {"formats": formats, "stopped_early": result.stats.stopped_early}


def _file(result: JobResult, stem: str, format: str) -> web.Response:
    if format == "json":
        return download(f"{stem}.json", result.public_json())
    if (found := result.found_network()) is None:
        raise InputError("this job's result is not a network", "Download it as JSON.")
    network, marks = found
    return network_download(network, stem, format, **marks)
