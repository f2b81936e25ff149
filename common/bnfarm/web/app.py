"""The application behind a page. The caller adds its routes and opens the socket."""

from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic_core import to_json

from bnfarm.errors import BnfarmError
from bnfarm.web.guard import STATIC, Guard

MAX_BODY_BYTES = 4 * 2**20

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",  # The page's address holds the token.
    "X-Content-Type-Options": "nosniff",
}


def page_app(folder: Path, guard: Guard) -> web.Application:
    """Serves the folder's index.html at /, and the rest of it beside the shared files."""

    async def index(request: web.Request) -> web.FileResponse:
        return web.FileResponse(folder / "index.html")

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    app = web.Application(middlewares=[guard.check, _explain], client_max_size=MAX_BODY_BYTES)
    app.on_response_prepare.append(add_headers)
    app.router.add_get("/", index)
    app.router.add_static(f"{STATIC}/shared", Path(__file__).with_name("static"))
    app.router.add_static(f"{STATIC}/page", folder)
    return app


async def runner_for(app: web.Application) -> web.AppRunner:
    """Ready for a site to be added. There is no access log, as addresses hold the token."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    return runner


def json_reply(value: Any, status: int = 200) -> web.Response:
    """`value` may hold pydantic models and dataclasses."""
    body = to_json(value, inf_nan_mode="null")
    return web.Response(body=body, status=status, content_type="application/json")


def error_reply(error: BnfarmError, status: int = 400, **details: Any) -> web.Response:
    return json_reply({"error": str(error), **details}, status)


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except BnfarmError as error:
        return error_reply(error)
