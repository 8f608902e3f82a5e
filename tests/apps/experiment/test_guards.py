"""The server's protections, through the application alone: no request here touches a network."""

import asyncio
import mimetypes

import httpx
import pytest

from cuelens.apps.experiment.routes import make_app
from cuelens.apps.experiment.store import Store

LIST = "/experimenter/secret/sessions"


@pytest.fixture
def get(tmp_path):
    store = Store(tmp_path / "s.sqlite")

    async def request(path, headers, host):
        transport = httpx.ASGITransport(make_app(store, "secret", host))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1:8765") as client:
            return await client.get(path, headers=headers)

    def get(path, headers=None, listening="127.0.0.1"):
        return asyncio.run(request(path, headers, listening))

    return get


@pytest.mark.parametrize(
    ("listening", "asked", "status"),
    [
        ("127.0.0.1", "127.0.0.1:8765", 200),
        ("127.0.0.1", "localhost:8765", 200),
        ("0.0.0.0", "192.0.2.20:8765", 200),
        ("0.0.0.0", "192.0.2.255", 200),
        ("LAB-PC", "lab-pc:8765", 200),
        ("127.0.0.1", "lab-pc:8765", 400),
        ("0.0.0.0", "other.example:8765", 400),
        ("0.0.0.0", "127.0.0.1.other.example:8765", 400),
        ("0.0.0.0", "other.example1:8765", 400),
        ("0.0.0.0", "[::1]:8765", 400),
        ("0.0.0.0", "[::ffff:127.0.0.1]:8765", 400),
        ("*", "other.example:8765", 400),
    ],
)
def test_only_an_ipv4_address_or_the_servers_own_name_is_answered(get, listening, asked, status):
    assert get(LIST, {"Host": asked}, listening).status_code == status


@pytest.mark.parametrize(
    ("origin", "status"),
    [("http://127.0.0.1:8765", 200), ("http://127.0.0.1:8000", 403), ("null", 403), ("", 403)],
)
def test_only_the_servers_own_origin_is_answered(get, origin, status):
    assert get(LIST, {"Origin": origin}).status_code == status


def test_every_reply_has_the_protective_headers(get):
    replies = [get(path) for path in (LIST, "/experimenter/secret/", "/page/task.js", "/", "/page/x", "/session/x/")]
    replies += [get(LIST, {name: "other.example"}) for name in ("Host", "Origin")]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 403, 404, 404, 400, 403]
    for reply in replies:
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'self'")
        assert reply.headers["Cache-Control"] == "no-store"
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        for policy in ("Referrer-Policy", "Cross-Origin-Resource-Policy", "Cross-Origin-Opener-Policy"):
            assert reply.headers[policy] == "same-origin"


@pytest.mark.parametrize(
    ("path", "suffix", "media_type"),
    [
        ("/page/task.js", ".js", "text/javascript"),
        ("/page/task.css", ".css", "text/css"),
        ("/experimenter/secret/", ".html", "text/html"),
    ],
)
def test_pages_keep_their_types_whatever_the_registry_of_windows_says(get, monkeypatch, path, suffix, media_type):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert get(path).headers["Content-Type"] == f"{media_type}; charset=utf-8"
