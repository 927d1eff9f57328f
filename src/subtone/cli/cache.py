"""``subtone cache``."""

import typer

app = typer.Typer(help="Show or clear the cache of features.", no_args_is_help=True)


@app.command()
def show() -> None:
    """Show where the cache is, how full, and its limit (SUBTONE_CACHE_GB)."""
    from subtone.features.cache import Cache

    cache = Cache()
    usage = cache.usage()
    typer.echo(f"folder   {cache.folder}")
    typer.echo(f"entries  {usage.entries}")
    typer.echo(f"size     {usage.size / 1e6:,.1f} MB of at most {cache.limit / 1e6:,.0f} MB")


@app.command()
def clear() -> None:
    """Delete the cached features. Converted encoders stay."""
    from subtone.features.cache import Cache

    cache = Cache()
    cache.clear()
    typer.echo(f"Cleared {cache.folder}", err=True)
