"""The calls that the dashboard's page makes. Results are decoded and drawn in threads, so that the
coordinator's event loop keeps hearing heartbeats."""

import asyncio
from pathlib import Path
from typing import Any

from aiohttp import web

from bnfarm.drawing import network_svg
from bnfarm.errors import InputError, TooLargeError
from bnfarm.jobs.base import TimedResult
from bnfarm.jobs.explain.spec import ExplainResult
from bnfarm.jobs.learn.spec import LearnResult
from bnfarm.jobs.study.spec import StudyResult
from bnfarm.web.app import json_reply, page_app
from bnfarm.web.downloads import NETWORK_FORMATS, download, network_download
from bnfarm.web.guard import Guard
from bnfarm_server.overview import Overview

_MOST_EXPLANATIONS = 100


def dashboard_app(overview: Overview, guard: Guard) -> web.Application:
    def result_of(job: str) -> TimedResult:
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


def _shown(result: TimedResult) -> dict[str, Any]:
    """As much of a result as the page shows."""
    shown: dict[str, Any] = {"formats": ["json"], "stopped_early": result.stats.stopped_early}
    if isinstance(result, LearnResult):
        shown |= result.model_dump(include={"score", "rows", "proved"})
        shown |= {"formats": [*NETWORK_FORMATS, "json"], "arcs": len(result.arcs)}
        try:
            shown["svg"] = network_svg(result.network, strengths=result.strength_of_arcs)
        except TooLargeError as error:
            shown["not_drawn"] = str(error)
    elif isinstance(result, ExplainResult):
        shown |= result.model_dump(include={"proved", "log_p_evidence"})
        shown["explanations"] = result.explanations[:_MOST_EXPLANATIONS]
        shown["total"] = len(result.explanations)
    elif isinstance(result, StudyResult):
        shown["cells"] = [cell.model_dump(exclude={"curve"}) for cell in result.best_cells()]
    return shown


def _file(result: TimedResult, stem: str, format: str) -> web.Response:
    if format == "json":
        return download(f"{stem}.json", result.public_json())
    if not isinstance(result, LearnResult):
        raise InputError("this job's result is not a network", "Download it as JSON.")
    return network_download(result.network, stem, format, strengths=result.strength_of_arcs)
