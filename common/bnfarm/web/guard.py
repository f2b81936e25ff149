"""Who may talk to a page's server.

The token travels in the page's address and in a header, never in a cookie: browsers send a cookie
to every port of a host, and so to every other local server. The Host check stops DNS rebinding. It
ignores the port, which a container or an SSH tunnel changes.
"""

import secrets
from collections.abc import Iterable

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from bnfarm.wire.address import Address

STATIC = "/static"
"""Scripts and style sheets are the same for everyone, and need no token."""

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Guard:
    def __init__(self, token: str, hosts: Iterable[str] = ()) -> None:
        """`hosts` are the names, besides loopback's, under which users reach the server."""
        if not token:
            raise ValueError("the token must not be empty")
        self._token = token
        self._hosts = {host.lower() for host in (*_LOOPBACK_NAMES, *hosts)}
        self._ticket: str | None = None

    def url(self, address: Address) -> str:
        """The address to print for a server that listens at `address`."""
        return str(URL(f"http://{address.dialled}/").with_query(token=self._token))

    def url_for_one_use(self, address: Address) -> str:
        """The address to start a browser with, as other users can read a command line."""
        self._ticket = secrets.token_urlsafe()
        return str(URL(f"http://{address.dialled}/").with_query(ticket=self._ticket))

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._is_own_host(request):
            raise web.HTTPForbidden(text="This server does not answer to that host name.")
        origin = request.headers.get("Origin")
        if origin not in (None, f"http://{request.host}", f"https://{request.host}"):
            raise web.HTTPForbidden(text="This server answers only its own page.")
        if self._ticket and _same(request.query.get("ticket", ""), self._ticket):
            self._ticket = None
            raise web.HTTPSeeOther(URL("/").with_query(token=self._token))
        resource = request.match_info.route.resource
        if not (isinstance(resource, web.StaticResource) or self._has_token(request)):
            raise web.HTTPForbidden(
                text="The token is missing or wrong. Open the whole address that bnfarm printed."
            )
        return await handler(request)

    def _is_own_host(self, request: web.Request) -> bool:
        try:
            host = URL(f"http://{request.headers.get('Host', '')}").host
        except ValueError:
            return False
        arrived_at = request.get_extra_info("sockname", ("",))[0]
        return host is not None and (host in self._hosts or host == arrived_at)

    def _has_token(self, request: web.Request) -> bool:
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return _same(request.query.get("token", bearer), self._token)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
