"""Starting the web server."""

import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from cuelens.apps.experiment.enrolment import SECRET_BYTES
from cuelens.apps.experiment.routes import make_app
from cuelens.apps.experiment.settings import Settings
from cuelens.apps.experiment.store import Store
from cuelens.data.task import Task
from cuelens.errors import InputError, check_count
from cuelens.io.task_file import load_task, naming_file

_THIS_COMPUTER = "127.0.0.1"
_EVERY_NETWORK = "0.0.0.0"
_LAST_PORT = 65535
_WAITING_CONNECTIONS = 256  # room for a classroom's pages, which all retry together after a restart
_SHUTDOWN_SECONDS = 3  # after Ctrl+C, for the answers that are being stored


def serve(
    database: str | Path = "sessions.sqlite",
    *,
    task: Task | str | Path | None = None,
    port: int = 8765,
    host: str = _THIS_COMPUTER,
    ready: Callable[[str], object] = print,
) -> None:
    """Run the task in a browser, until interrupted.

    Args:
        database: The file that stores the sessions. It is made if there is none.
        task: A preset's name, a task file or a `Task`. None is the database's own or, for a new one, "weather".
        port: The port to listen on. 0 picks a free one.
        host: This computer's IPv4 address or name on a network, to test on a tablet.
        ready: Is given the address of the experimenter's page, once that can be opened.

    Raises:
        InputError: If the task, the database or the port cannot be used.
    """
    checked_task = None if task is None else _load_runnable_task(task)
    secret = secrets.token_urlsafe(SECRET_BYTES)

    # The port is taken first, so that a second `serve` is refused before it makes a database.
    with _listen(host, port) as listener:
        store = Store(Path(database), checked_task)
        config = uvicorn.Config(
            make_app(store, secret, host),
            access_log=False,  # it would show secrets and people's IP addresses
            log_level="error",
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        address = _THIS_COMPUTER if host == _EVERY_NETWORK else host
        _, chosen_port = listener.getsockname()
        ready(f"http://{address}:{chosen_port}/experimenter/{secret}/")
        uvicorn.Server(config).run([listener])


def _load_runnable_task(source: Task | str | Path) -> Task:
    """Load a task, and check its [experiment] table while the file's name is at hand."""
    task = load_task(source)
    with naming_file(source):
        Settings.of(task)
    return task


def _listen(host: str, port: int) -> socket.socket:
    port = check_count("port", port, 0, _LAST_PORT)
    try:
        return socket.create_server((host, port), backlog=_WAITING_CONNECTIONS)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Is cuelens running already? Try another --port."
        ) from None
