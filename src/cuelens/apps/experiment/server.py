"""The web server: the experimenter's page behind a secret, and each session behind a link of its own."""

import io
import ipaddress
import json
import secrets
import socket
import zipfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from cuelens.apps.experiment.store import Store, UnknownSession
from cuelens.data.task import Task
from cuelens.errors import InputError, check_count
from cuelens.io.export import tidy_files
from cuelens.io.task_file import load_task

LARGEST_REQUEST = 2048  # bytes
# Named here because Windows' registry can give the wrong type for JavaScript.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FILES = {path.name: path for path in (Path(__file__).parent / "page").iterdir() if path.suffix in _TYPES}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; "
    "form-action 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_NO_ENTRY = (
    "This address is not complete, or is out of date. Use the one that cuelens printed, or a participant's link."
)


def serve(
    database: str | Path = "sessions.sqlite",
    *,
    task: Task | str | Path | None = None,
    port: int = 8765,
    host: str = "127.0.0.1",
    ready: Callable[[str], object] = print,
) -> None:
    """Run the task until interrupted. `ready` is given the address of the experimenter's page."""
    deck, secret = None if task is None else load_task(task), secrets.token_urlsafe(24)
    try:
        listener = socket.create_server((host, check_count("port", port, 0, 65535)), backlog=256)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Is cuelens running already? Try another --port."
        ) from None
    with listener:
        app = make_app(Store(Path(database), deck), secret, host)
        ready(f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{listener.getsockname()[1]}/experimenter/{secret}/")
        options: dict[str, Any] = {
            "access_log": False,
            "log_level": "error",
            "server_header": False,
            "ws": "none",
            "timeout_graceful_shutdown": 3,
        }
        uvicorn.Server(uvicorn.Config(app, **options)).run([listener])


def make_app(store: Store, secret: str, host: str = "127.0.0.1") -> Starlette:
    def check_secret(request: Request) -> None:
        if not secrets.compare_digest(request.path_params["secret"].encode(), secret.encode()):
            raise HTTPException(403, _NO_ENTRY)

    def experimenter_page(request: Request) -> Response:
        check_secret(request)
        return _file("experimenter.html")

    async def sessions(request: Request) -> Response:
        check_secret(request)
        if request.method == "POST":
            token = await run_in_threadpool(store.start, *await _fields(request, "participant", "group", "session"))
            return JSONResponse({"token": token}, 201)
        return JSONResponse(
            {"task": store.task.name, "file": store.path.name, "sessions": await run_in_threadpool(store.sessions)}
        )

    def download(request: Request) -> Response:
        check_secret(request)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, data in tidy_files(store.study(), Path()):
                if data:
                    archive.writestr(path.name, data)
        return Response(
            packed.getvalue(),
            media_type="application/zip",
            headers={"Content-Disposition": 'attachment; filename="study.zip"'},
        )

    def task_page(request: Request) -> Response:
        store.state(request.path_params["token"])
        return _file("task.html")

    def state(request: Request) -> Response:
        return JSONResponse(
            store.state(request.path_params["token"]) | {"settings": store.settings.for_page(store.task)}
        )

    def recording(record: Callable[..., dict[str, Any]], *names: str) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            reply = await run_in_threadpool(record, request.path_params["token"], *await _fields(request, *names))
            return JSONResponse(reply, 200 if reply["stored"] else 409)

        return endpoint

    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        response = (
            await proceed(request)
            if _is_from_own_page(request, host)
            else Response("Requests from other sites are refused.", 403)
        )
        response.headers.update(_HEADERS)
        return response

    routes = [
        Route("/", lambda request: Response(_NO_ENTRY, 403)),
        Route("/page/{name}", lambda request: _file(request.path_params["name"])),
        Route("/experimenter/{secret}/", experimenter_page),
        Route("/experimenter/{secret}/sessions", sessions, methods=["GET", "POST"]),
        Route("/experimenter/{secret}/download", download),
        Route("/session/{token}/", task_page),
        Route("/session/{token}/state", state),
        Route("/session/{token}/answer", recording(store.answer, "trial", "response", "rt"), methods=["POST"]),
        Route("/session/{token}/rating", recording(store.rate, "block", "card", "scale", "value"), methods=["POST"]),
    ]
    handlers: dict[Any, Any] = {
        InputError: lambda request, error: Response(
            str(error).encode("utf-8", "replace"), 400, media_type="text/plain"
        ),
        UnknownSession: lambda request, error: Response(_NO_ENTRY, 404, media_type="text/plain"),
    }
    return Starlette(
        routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)], exception_handlers=handlers
    )


def _is_from_own_page(request: Request, host: str) -> bool:
    """Another site shows itself by its origin or, if it has pointed its own name at this machine, by that name."""
    address = request.headers.get("host", "")
    if (name := address.rpartition(":")[0] or address) not in ("localhost", host):
        try:
            ipaddress.IPv4Address(name)
        except ValueError:
            return False
    return request.headers.get("origin", f"http://{address}") == f"http://{address}"


def _file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    return Response(_FILES[name].read_bytes(), media_type=_TYPES[_FILES[name].suffix])


async def _fields(request: Request, *names: str) -> list[Any]:
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "Send JSON.")
    body = b""
    async for piece in request.stream():
        if len(body := body + piece) > LARGEST_REQUEST:
            raise HTTPException(413, "The request is too large.")
    try:
        sent = json.loads(body)
    except (ValueError, RecursionError):
        sent = None
    if not isinstance(sent, dict) or set(sent) != set(names):
        raise InputError(f"Send a JSON object with {', '.join(names)}.")
    return [sent[name] for name in names]
