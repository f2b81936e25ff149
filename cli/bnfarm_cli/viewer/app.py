"""The calls that the page makes."""

from pathlib import Path
from typing import Any, TypeVar

from aiohttp import web
from pydantic import BaseModel, NonNegativeInt, ValidationError

from bnfarm.drawing import network_svg
from bnfarm.errors import InputError
from bnfarm.model.comparison import check_comparable, compare, unshared
from bnfarm.model.equivalence import reversible_parents
from bnfarm.model.graph import named_arcs
from bnfarm.model.named_graph import GraphLike
from bnfarm.model.network import BadRowError, Network
from bnfarm.web.app import error_reply, json_reply, page_app
from bnfarm.web.downloads import NETWORK_FORMATS, network_download
from bnfarm.web.guard import Guard
from bnfarm_cli.viewer.answers import Answers
from bnfarm_cli.viewer.document import Document, OverwriteError
from bnfarm_cli.viewer.edits import Edit, table_rows

_CELLS_A_PAGE = 600


class _Call(BaseModel):
    revision: int
    """Of the network that the page shows. Another tab may have changed it since."""


class _EditCall(_Call):
    change: Edit


class _SaveCall(_Call):
    overwrite: bool = False


class _TableCall(_Call):
    variable: NonNegativeInt
    page: NonNegativeInt = 0


class _PosteriorCall(_Call):
    evidence: dict[str, str]


class _ExplainCall(_PosteriorCall):
    over: list[str]
    k: int


C = TypeVar("C", bound=_Call)


def viewer_app(document: Document, reference: GraphLike | None, guard: Guard) -> web.Application:
    viewer = _Viewer(document, reference)
    app = page_app(Path(__file__).with_name("page"), guard)
    app.router.add_get("/api/document", viewer.describe)
    app.router.add_get("/api/download/{format}", viewer.download)
    for post in (viewer.edit, viewer.undo, viewer.redo, viewer.save, viewer.table):
        app.router.add_post(f"/api/{post.__name__}", post)
    app.router.add_post("/api/posterior", viewer.posterior)
    app.router.add_post("/api/explain", viewer.explain)
    app.on_shutdown.append(viewer.abandon)
    return app


class _Viewer:
    """No handler awaits between checking the revision and changing the document."""

    def __init__(self, document: Document, reference: GraphLike | None) -> None:
        if reference is not None:
            check_comparable(document.network, reference)
        self._document, self._reference, self._answers = document, reference, Answers()
        self._drawn: tuple[Network, dict[str, Any]] | None = None
        self._picture(document.network)  # One too large to draw is refused before a page opens.

    async def describe(self, request: web.Request) -> web.Response:
        document, network = self._document, self._document.network
        variables = zip(network.names, network.labels, network.graph, strict=True)
        description = {
            "revision": document.revision,
            "title": document.title,
            "file": document.file and str(document.file.path),
            "unsaved": document.unsaved,
            "can_undo": bool(document.earlier),
            "can_redo": bool(document.later),
            "formats": NETWORK_FORMATS,
            "variables": [
                {"name": name, "states": states, "parents": parents}
                for name, states, parents in variables
            ],
        }
        return json_reply(description | self._picture(network))

    async def edit(self, request: web.Request) -> web.Response:
        call = await self._read(request, _EditCall)
        try:
            network = call.change.apply(self._document.network)
        except BadRowError as error:
            return error_reply(error, row=error.row)
        self._picture(network)
        self._document.change(network)
        return await self.describe(request)

    async def undo(self, request: web.Request) -> web.Response:
        await self._read(request, _Call)
        self._document.undo()
        return await self.describe(request)

    async def redo(self, request: web.Request) -> web.Response:
        await self._read(request, _Call)
        self._document.redo()
        return await self.describe(request)

    async def save(self, request: web.Request) -> web.Response:
        call = await self._read(request, _SaveCall)
        try:
            self._document.save(call.overwrite)
        except OverwriteError as error:
            return error_reply(error, 409, may_overwrite=True)
        return await self.describe(request)

    async def download(self, request: web.Request) -> web.Response:
        document = self._document
        name = document.file.path.name if document.file else "network"
        stem = Path(name.removesuffix(".gz")).stem
        picture, format = self._picture(document.network), request.match_info["format"]
        reference = self._reference if picture["comparison"] else None
        marks = {"reference": reference, "undirected": picture["undirected"]}
        return network_download(document.network, stem, format, **marks)

    async def table(self, request: web.Request) -> web.Response:
        call = await self._read(request, _TableCall)
        if call.variable >= len(self._document.network.names):
            raise InputError("there is no such variable", "Reload.")
        rows = table_rows(self._document.network, call.variable)
        size = max(_CELLS_A_PAGE // rows.shape[1], 1)
        shown = rows[call.page * size :][:size].tolist()
        return json_reply({"rows": shown, "page_size": size, "total": len(rows)})

    async def posterior(self, request: web.Request) -> web.Response:
        call = await self._read(request, _PosteriorCall)
        return json_reply(await self._answers.posterior(self._document.network, call.evidence))

    async def explain(self, request: web.Request) -> web.Response:
        options = (await self._read(request, _ExplainCall)).model_dump(exclude={"revision"})
        return json_reply(await self._answers.explain(self._document.network, options))

    async def abandon(self, app: web.Application) -> None:
        self._answers.abandon()

    async def _read(self, request: web.Request, kind: type[C]) -> C:
        try:
            call = kind.model_validate_json(await request.read())
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error")
            raise InputError(str(cause or first["msg"])) from None
        if call.revision != self._document.revision:
            raise web.HTTPConflict(text="The network was changed in another tab. Try again.")
        return call

    def _picture(self, network: Network) -> dict[str, Any]:
        if self._drawn is None or self._drawn[0] is not network:
            reference = self._reference
            if reference is not None and any(unshared(network, reference)):
                reference = None
            undirected = named_arcs(reversible_parents(network.graph), network.names)
            picture = {
                "svg": network_svg(network, reference=reference, undirected=undirected, bars=True),
                "undirected": undirected,
                "has_reference": self._reference is not None,
                "comparison": reference and compare(network, reference),
            }
            self._drawn = network, picture
        return self._drawn[1]
