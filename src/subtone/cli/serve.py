"""``subtone serve``."""

import logging
from typing import Annotated, Any

import typer

from subtone.cli import options, servers
from subtone.web.limits import Limits

DEFAULTS = Limits()

log = logging.getLogger(__name__)


@options.extraction(cluster=False)
def serve(
    model_file: options.ModelFile,
    port: servers.Port = 8000,
    host: servers.Host = servers.LOOPBACK,
    token: servers.Token = None,
    names: servers.AllowedHosts = None,
    max_megabytes: Annotated[
        float, typer.Option(metavar="N", min=0.001, help="The largest upload.")
    ] = DEFAULTS.megabytes,
    max_seconds: Annotated[
        float, typer.Option(metavar="N", min=1, help="The longest audio.")
    ] = DEFAULTS.seconds,
    max_requests: Annotated[
        int, typer.Option(metavar="N", min=1, help="Uploads in hand at once; more get a 503.")
    ] = DEFAULTS.requests,
    **extraction: Any,
) -> None:
    """Serve a model over HTTP, with a page to try it on."""
    servers.require_web()

    from subtone.model.model import load
    from subtone.web.hosting import listen
    from subtone.web.serving import create_app

    with listen(host, port, token=token, names=names or ()) as listener:
        app = create_app(
            load(model_file),
            Limits(max_megabytes, max_seconds, max_requests),
            **extraction,
        )
        log.info("Serving %s at %s (Ctrl-C stops it)", model_file, listener.url)
        listener.serve(app)
