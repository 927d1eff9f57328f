"""What ``label`` and ``serve`` share. This must stay quick to import."""

import threading
from typing import Annotated

import typer

from subtone.imports import require

LOOPBACK = "127.0.0.1"

Port = Annotated[
    int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 takes any free port.")
]
Host = Annotated[
    str,
    typer.Option("--host", metavar="ADDRESS", help="Where to listen. Beyond loopback, by token."),
]
Token = Annotated[
    str | None,
    typer.Option(
        "--token",
        metavar="TEXT",
        envvar="SUBTONE_TOKEN",
        help="Ask for this token. One is made up where it is needed.",
    ),
]
AllowedHosts = Annotated[
    list[str] | None,
    typer.Option("--allow-host", metavar="NAME", help="Answer to this name too. Repeatable."),
]


def require_web() -> None:
    for module in ("fastapi", "uvicorn", "python_multipart"):
        require(module, extra="web")


def open_page(url: str) -> None:
    import webbrowser

    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
