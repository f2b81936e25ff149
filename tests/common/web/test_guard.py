import io

import pytest
from aiohttp.test_utils import TestClient, TestServer
from yarl import URL

from bnfarm.errors import InputError
from bnfarm.web.app import MAX_BODY_BYTES, json_reply, page_app
from bnfarm.web.guard import Guard
from bnfarm.wire.address import Address

TOKEN = {"Authorization": "Bearer secret"}


@pytest.fixture
def guard():
    return Guard("secret", ["Farm.example"])


@pytest.fixture
async def client(guard, tmp_path):
    async def size(request):
        return json_reply(len(await request.read()))

    async def refuse(request):
        raise InputError("no", "Do this.")

    (tmp_path / "page").mkdir()
    (tmp_path / "page" / "index.html").write_text("the page")
    (tmp_path / "beside.txt").write_text("private")
    app = page_app(tmp_path / "page", guard)
    app.router.add_post("/api/size", size)
    app.router.add_get("/api/refuse", refuse)
    async with TestClient(TestServer(app, host="127.0.0.1")) as started:
        yield started


@pytest.mark.parametrize("query", ["", "?token=", "?token=secre", "?token=sécret", "?ticket="])
async def test_nothing_but_the_static_files_is_served_without_the_token(client, query):
    assert (await client.get(f"/{query}")).status == 403
    assert (await client.post(f"/api/size{query}")).status == 403
    assert (await client.get(f"/static/shared/api.js{query}")).status == 200


async def test_the_token_opens_the_page_and_sets_no_cookie(client):
    response = await client.get("/?token=secret")
    assert await response.text() == "the page"
    assert "Set-Cookie" not in response.headers
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert "unsafe" not in response.headers["Content-Security-Policy"]
    assert response.headers["Referrer-Policy"] == "no-referrer"


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:9", "127.0.0.1:8080", "[::1]:1", "farm.example")),
        *((host, 403) for host in ("other.example", "localhost.other.example:80", "192.0.2.1")),
        *((host, 403) for host in ("[", "localhost:x")),
    ],
)
async def test_only_its_own_host_names_are_answered_on_any_port(client, host, status):
    assert (await client.get("/", headers=TOKEN | {"Host": host})).status == status


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://localhost:80", 200),
        ("http://localhost:81", 403),
        ("https://other.example", 403),
        ("null", 403),
    ],
)
async def test_only_its_own_page_may_call(client, origin, status):
    headers = TOKEN | {"Host": "localhost:80", "Origin": origin}
    assert (await client.post("/api/size", headers=headers)).status == status


async def test_the_address_for_a_browsers_command_line_works_once(client, guard):
    url = URL(guard.url_for_one_use(Address("127.0.0.1", client.port)))
    assert "secret" not in str(url)
    assert await (await client.get(url.path_qs)).text() == "the page"
    assert (await client.get(url.path_qs)).status == 403


async def test_a_large_body_is_refused(client):
    body = io.BytesIO(bytes(MAX_BODY_BYTES + 1))
    assert (await client.post("/api/size", headers=TOKEN, data=body)).status == 413


async def test_no_file_outside_the_page_is_served(client):
    response = await client.get(URL("/static/page/..%2Fbeside.txt", encoded=True))
    assert response.status in (403, 404)


async def test_an_input_error_reaches_the_page(client):
    response = await client.get("/api/refuse", headers=TOKEN)
    assert (response.status, await response.json()) == (400, {"error": "no. Do this."})


def test_a_server_on_every_interface_prints_an_address_that_can_be_opened(guard):
    assert guard.url(Address("0.0.0.0", 7440)) == "http://127.0.0.1:7440/?token=secret"
    assert guard.url(Address("::", 7440)) == "http://[::1]:7440/?token=secret"
