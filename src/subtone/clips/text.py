"""Text on its way in from files, and out to spreadsheets."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from subtone.clips import limits
from subtone.errors import SubtoneError, TableError

# What Excel, Notepad and Praat save. Rarer encodings would only win wrongly on short tables.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030", "big5hkscs"),
)
PADDING = " \t\r\n\u00a0\u202f\u3000\u200b\u200e\u200f\ufeff"

# Apostrophes already there count as part of the formula, so that escaping can always be undone.
_FORMULA = r"('*(?:\s*[=+\-@]|[\t\r]))"
_SURROGATE = re.compile("[\ud800-\udfff]")


class Text(NamedTuple):
    content: str
    encoding: str


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a missing or damaged file into an error that names it."""
    try:
        yield
    except SubtoneError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise TableError(f"Cannot read {path}: {error.strerror}.") from error
        raise TableError(f"Cannot read {path} as {kind}: {error}") from error


def read_text(path: Path, *, limit: int = limits.MAX_MARKUP_BYTES) -> Text:
    import chardet

    with reading(path, "text"):
        limits.check_size(path, path.stat().st_size, limit)
        data = path.read_bytes()
        detected = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)
        encoding = detected["encoding"]
        if encoding is None or "\0" in (content := data.decode(encoding)):
            raise TableError(f"{path} is not a text file.")
    return Text(content, encoding)


def lines_of(text: str) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, with their numbers."""
    lines = enumerate(re.split(r"\r\n?|\n", text), start=1)
    return ((number, line) for number, line in lines if line.strip(PADDING))


def printable(name: str) -> str:
    """Replace the bytes of a file name that are not text, which no table could hold."""
    return name if name.isascii() else _SURROGATE.sub("\ufffd", name)


def escape(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return pc.replace_substring_regex(cells, f"^{_FORMULA}", r"'\1")


def unescape(cells: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'{_FORMULA}", r"\1")


def quoted(names: Iterable[str], *, most: int = 8) -> str:
    """List some of the user's names in a message."""
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")
