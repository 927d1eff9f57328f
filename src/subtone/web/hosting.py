"""Listening on an address, with the access rules that the address calls for."""

import ipaddress
import secrets
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlencode

import uvicorn
from starlette.types import ASGIApp

from subtone.errors import SubtoneError, UsageError
from subtone.web.guard import Access, Guard

SECONDS_TO_FINISH_REQUESTS = 5


@dataclass(frozen=True)
class Listener:
    socket: socket.socket
    access: Access

    @property
    def url(self) -> str:
        """The address to open, with the token if there is one."""
        address, port = self.socket.getsockname()[:2]
        if ipaddress.ip_address(address).is_unspecified:
            address = socket.gethostname()
        query = f"?{urlencode({'token': self.access.token})}" if self.access.token else ""
        return f"http://{f'[{address}]' if ':' in address else address}:{port}/{query}"

    def make_server(self, app: ASGIApp) -> uvicorn.Server:
        config = uvicorn.Config(
            Guard(app, self.access),
            ws="none",
            log_config=None,
            log_level="warning",
            access_log=False,  # It would hold tokens and file names.
            server_header=False,
            timeout_graceful_shutdown=SECONDS_TO_FINISH_REQUESTS,
        )
        return uvicorn.Server(config)

    def serve(self, app: ASGIApp) -> None:
        """Answer requests until the process is told to stop."""
        with suppress(KeyboardInterrupt):  # Uvicorn raises it again once it has stopped.
            self.make_server(app).run([self.socket])


@contextmanager
def listen(
    host: str, port: int, *, token: str | None = None, names: Iterable[str] = ()
) -> Iterator[Listener]:
    """Take a port, or any free one for 0. Do it before slow work, so that it fails early."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        bound = socket.create_server((host, port), family=family)
    except (OSError, TypeError, UnicodeError) as error:
        raise SubtoneError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from error
    with bound:
        # asyncio does this only for its own sockets. Without it each answer waits 40 ms.
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield Listener(bound, choose_access(host, bound.getsockname()[0], token=token, names=names))


def choose_access(
    host: str, address: str, *, token: str | None = None, names: Iterable[str] = ()
) -> Access:
    """Make up a token, unless one is given, for any server that other machines may reach.

    ``address`` is what ``host`` resolved to. Further ``names`` imply a proxy, and so a token.
    """
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise UsageError("A token may hold only ASCII letters, digits and punctuation.")
    public = not ipaddress.ip_address(address).is_loopback
    names = list(names)
    if not token:
        token = secrets.token_urlsafe(24) if public or names else None
    own_names = [host, socket.gethostname()] if public else [host]
    return Access(token, frozenset(name.lower() for name in [*names, *own_names]), public)
