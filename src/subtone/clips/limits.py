"""The largest tables that are read. Larger ones are refused before they fill the memory."""

from subtone.errors import TableError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 200_000
MAX_CELLS = 1_000_000_000
MAX_TEXT_BYTES = 2_000_000_000
MAX_PARQUET_BYTES = 8_000_000_000
MAX_MARKUP_BYTES = 250_000_000
"""For annotation files and unpacked workbooks, whose parsers need many times their size."""


def check_size(name: object, size: int, limit: int) -> None:
    if size > limit:
        raise TableError(
            f"{name} holds {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB. "
            "Split it into smaller files."
        )


def check_shape(name: object, *, rows: int = 1, columns: int = 1) -> None:
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TableError(f"{name} is over the limit of {limit:,} {unit}.")
