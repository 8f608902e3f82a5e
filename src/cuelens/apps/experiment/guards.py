"""What keeps other web sites, open in the same browser, from reading or changing a study."""

import json
from typing import Any

from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from cuelens.errors import InputError

_LARGEST_REQUEST = 2048  # bytes; several times the longest that our pages send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # addresses hold secrets
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}

# A server on 0.0.0.0 cannot know the address by which a tablet reaches it, so any IPv4 address must pass. These
# patterns let no site's name through: a browser takes every host that ends in a number for an address.
_ANY_IPV4_ADDRESS = [f"*.{last_byte}" for last_byte in range(256)]


def guards(host: str) -> list[Middleware]:
    """The middleware that every request passes, outermost first.

    Another site shows itself by its origin or, if it has pointed its own name at this machine, by that name.

    Args:
        host: The name or address on which the server listens.
    """
    own_name = host.lower().replace("*", "")  # never a pattern, which would admit other names
    allowed_hosts = ["localhost", own_name, *_ANY_IPV4_ADDRESS]
    return [
        Middleware(BaseHTTPMiddleware, dispatch=_add_headers),
        Middleware(TrustedHostMiddleware, allowed_hosts=allowed_hosts, www_redirect=False),
        Middleware(BaseHTTPMiddleware, dispatch=_refuse_other_origins),
    ]


async def read_fields(request: Request, *names: str) -> dict[str, Any]:
    """The small JSON object in a request's body, which must have exactly these names. Its values are not checked."""
    # Another site cannot send this type without the browser asking first, which the server never grants.
    media_type = request.headers.get("content-type", "").split(";")[0]
    if media_type != "application/json":
        raise HTTPException(415, "Send JSON.")

    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_REQUEST:
            raise HTTPException(413, "The request is too large.")

    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or set(fields) != set(names):
        raise InputError(f"Send a JSON object with {', '.join(names)}.")
    return fields


async def _add_headers(request: Request, call_next: RequestResponseEndpoint) -> Response:
    response = await call_next(request)
    response.headers.update(_HEADERS)
    return response


async def _refuse_other_origins(request: Request, call_next: RequestResponseEndpoint) -> Response:
    origin = request.headers.get("origin")  # absent when a link is opened
    if origin is not None and origin != f"http://{request.headers.get('host')}":
        return PlainTextResponse("Requests from other sites are refused.", 403)
    return await call_next(request)
