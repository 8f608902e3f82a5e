"""The server's addresses: the experimenter's page behind a secret, and each session behind a link of its own.

Starlette runs a plain endpoint in a thread. One that reads a request's body must be `async`, and so sends its own
call to the store to a thread, lest everyone wait for the disk.
"""

import io
import mimetypes
import secrets
import zipfile
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from cuelens.apps.experiment.guards import guards, read_fields
from cuelens.apps.experiment.store import Store, UnknownSession
from cuelens.errors import InputError
from cuelens.io.export import tidy_files

_PAGES = Path(__file__).parent / "page"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_NO_ENTRY = (
    "This address is not complete, or is out of date. Use the one that cuelens printed, or a participant's link."
)


def make_app(store: Store, secret: str, host: str = "127.0.0.1") -> Starlette:
    """The web application of one study.

    Args:
        store: The study's sessions.
        secret: What the experimenter's address must hold.
        host: The name or address on which the server listens.
    """
    # Python takes these from Windows' registry, where JavaScript may be plain text, which browsers refuse to run.
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)

    app = Starlette(
        routes=[
            Route("/", _front_page),
            Mount("/page", StaticFiles(directory=_PAGES)),
            Route("/experimenter/{secret}/", _experimenter_page),
            Route("/experimenter/{secret}/sessions", _list_sessions),
            Route("/experimenter/{secret}/sessions", _start_session, methods=["POST"]),
            Route("/experimenter/{secret}/download", _download),
            Route("/session/{token}/", _task_page),
            Route("/session/{token}/state", _state),
            Route("/session/{token}/answer", _answer, methods=["POST"]),
            Route("/session/{token}/rating", _rating, methods=["POST"]),
        ],
        middleware=guards(host),
        exception_handlers={InputError: _bad_request, UnknownSession: _unknown_link},
    )
    app.state.store = store
    app.state.secret = secret
    return app


def _front_page(request: Request) -> Response:
    return PlainTextResponse(_NO_ENTRY, 403)


# The experimenter


def _check_secret(request: Request) -> None:
    """Refuse a request without the experimenter's secret, in a time that does not tell how near it came."""
    given = request.path_params["secret"]
    if not secrets.compare_digest(given.encode(), request.app.state.secret.encode()):
        raise HTTPException(403, _NO_ENTRY)


def _experimenter_page(request: Request) -> Response:
    _check_secret(request)
    return FileResponse(_PAGES / "experimenter.html")


def _list_sessions(request: Request) -> Response:
    _check_secret(request)
    store = _store(request)
    return JSONResponse({"task": store.task.name, "file": store.path.name, "sessions": store.sessions()})


async def _start_session(request: Request) -> Response:
    _check_secret(request)
    fields = await read_fields(request, "participant", "group", "session")
    token = await run_in_threadpool(_store(request).start, **fields)
    return JSONResponse({"token": token}, 201)


def _download(request: Request) -> Response:
    """The files that `export` would write, as a zip."""
    _check_secret(request)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in tidy_files(_store(request).study(), Path()):
            if content:
                archive.writestr(path.name, content)
    headers = {"Content-Disposition": 'attachment; filename="study.zip"'}
    return Response(buffer.getvalue(), media_type="application/zip", headers=headers)


# A participant


def _task_page(request: Request) -> Response:
    _store(request).state(request.path_params["token"])  # so that a wrong link gets a message, not an empty page
    return FileResponse(_PAGES / "task.html")


def _state(request: Request) -> Response:
    store = _store(request)
    state = store.state(request.path_params["token"])
    return JSONResponse(state | {"settings": store.settings.for_page(store.task)})


async def _answer(request: Request) -> Response:
    fields = await read_fields(request, "trial", "response", "rt")
    return _receipt(await run_in_threadpool(_store(request).answer, request.path_params["token"], **fields))


async def _rating(request: Request) -> Response:
    fields = await read_fields(request, "block", "card", "scale", "value")
    return _receipt(await run_in_threadpool(_store(request).rate, request.path_params["token"], **fields))


def _receipt(reply: dict[str, Any]) -> Response:
    """A conflict (409) tells a page that is out of date, such as a second tab, to catch up with the reply's step."""
    return JSONResponse(reply, 200 if reply["stored"] else 409)


# Shared by both


def _store(request: Request) -> Store:
    return request.app.state.store


def _bad_request(request: Request, error: Exception) -> Response:
    # The message may quote the request, whose JSON can hold text that is not valid Unicode.
    return PlainTextResponse(str(error).encode("utf-8", "replace"), 400)


def _unknown_link(request: Request, error: Exception) -> Response:
    return PlainTextResponse(_NO_ENTRY, 404)
