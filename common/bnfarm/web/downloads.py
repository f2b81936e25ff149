"""Files that a page hands to the browser. Nothing is written on the server's side."""

from typing import Any
from urllib.parse import quote

from aiohttp import web

from bnfarm.drawing import network_svg
from bnfarm.formats.networks import FORMATS, network_text
from bnfarm.model.network import Network

NETWORK_FORMATS = (*FORMATS, "svg")


def download(name: str, text: str) -> web.Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return web.Response(text=text, content_type="application/octet-stream", headers=headers)


def network_download(network: Network, stem: str, format: str, **drawing: Any) -> web.Response:
    """`drawing` is for `network_svg`, if the format is svg. DOT takes its `undirected` too."""
    if format == "svg":
        text = network_svg(network, **drawing)
    else:
        text = network_text(network, format, drawing.get("undirected", ()))
    return download(f"{stem}.{format}", text)
