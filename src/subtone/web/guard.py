"""Who may talk to a server, and what a browser may do with its answers."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PAGES = ("/", "/docs")
HEADERS = {
    # Trusted types make a browser refuse any string as markup, so that names stay text.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    """The names that a server answers to, and the token that it asks for."""

    token: str | None = None
    names: frozenset[str] = frozenset()
    """Host names besides ``localhost``, in lower case."""
    public: bool = False
    """Whether the server listens beyond loopback, and so answers to any IP address."""

    def answers_to(self, host: str) -> bool:
        """Judge a ``Host`` header: another site can point its own name at this machine."""
        try:
            parts = urlsplit(f"//{host}")
            if parts.netloc != host or parts.username is not None or parts.port == 0:
                return False
            if parts.hostname in {"localhost", *self.names}:
                return True
            return ipaddress.ip_address(parts.hostname or "").is_loopback or self.public
        except ValueError:
            return False

    def accepts(self, token: str) -> bool:
        return self.token is None or secrets.compare_digest(token.encode(), self.token.encode())


class Guard:
    """Middleware that refuses foreign hosts, other sites' requests and a missing token."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        if not self._access.answers_to(request.headers.get("host", "")):
            return _refuse(403, "This server does not answer to that name. See --allow-host.")
        if _is_from_another_site(request):
            return _refuse(403, "Requests from other sites are refused.")
        if self._access.token is None:
            return None

        # Browsers share cookies between ports, so two servers need two names.
        cookie = f"subtone-{request.url.port}"
        if _is_for_a_page(request) and self._access.accepts(request.query_params.get("token", "")):
            redirect = RedirectResponse(request.url.path, status_code=303)
            redirect.set_cookie(cookie, self._access.token, httponly=True)
            return redirect
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        token = bearer if scheme.lower() == "bearer" else request.cookies.get(cookie, "")
        if self._access.accepts(token):
            return None
        return _refuse(
            401,
            "A token is needed. Open the address that the server printed, or send the header "
            "'Authorization: Bearer TOKEN'.",
            {"WWW-Authenticate": "Bearer"},
        )


def _is_for_a_page(request: Request) -> bool:
    return request.method == "GET" and request.scope["path"] in PAGES


def _is_from_another_site(request: Request) -> bool:
    headers = request.headers
    if "origin" in headers and headers["origin"].partition("://")[2] != headers["host"]:
        return True
    if headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        return False
    is_followed_link = _is_for_a_page(request) and headers.get("sec-fetch-dest") == "document"
    return not is_followed_link


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
