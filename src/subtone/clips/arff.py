"""Weka's ARFF, in and out. SciPy's reader cannot take the text attributes that name clips."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa

from subtone.clips import delimited
from subtone.clips.columns import role_of
from subtone.clips.frames import as_strings, float_runs
from subtone.errors import TableError

_QUOTED = r"'(?:[^'\\\n]|\\.)*+'|\"(?:[^\"\\\n]|\\.)*+\""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S)", re.IGNORECASE)
_DATA = re.compile(r"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
# What CSV writes differently: quoted text, a missing value, a comment, a sparse row or a weight.
_SPECIAL = re.compile(rf"{_QUOTED}|\?(?![^,\s])|%[^\r\n]*|\{{")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPED = str.maketrans(
    {character: f"\\{letter}" for letter, character in _ESCAPES.items()}
    | {"\\": "\\\\", "'": "\\'"}
)


def to_csv(text: str, *, name: str) -> tuple[list[str], int, str]:
    """Return the attributes' names, the line number of ``@data``, and the data as CSV."""
    data = _DATA.search(text)
    header = text[: data.start()].split("\n") if data else []
    attributes = [found for line in header if (found := _ATTRIBUTE.match(line))]
    if not data or not attributes:
        raise TableError(f"{name} is not an ARFF file: it needs @attribute lines, then @data.")
    names = [_unquote(attribute[1]) for attribute in attributes]
    # Weka takes the last attribute for the class.
    if attributes[-1][2] == "{" and not role_of(names[-1]) and "label" not in map(role_of, names):
        names[-1] = "label"
    body = text[data.end() :]

    def translate(found: re.Match[str]) -> str:
        if found[0] == "{":
            row = len(header) + body.count("\n", 0, found.start()) + 1
            raise TableError(f"{name}, row {row}: sparse or weighted rows cannot be read.")
        return "" if found[0][0] in "?%" else '"' + _unquote(found[0]).replace('"', '""') + '"'

    return names, len(header), _SPECIAL.sub(translate, body)


def format_header(frame: pd.DataFrame, classes: Iterable[str]) -> Iterator[str]:
    yield "@relation subtone\n\n"
    nominal = ",".join(map(_quote, classes))
    for name, dtype in frame.dtypes.items():
        kind = "numeric" if dtype.kind in "fiu" else "string"
        if name == "label" and nominal:
            kind = f"{{{nominal}}}"
        yield f"@attribute {_quote(str(name))} {kind}\n"
    yield "\n@data\n"


def format_rows(frame: pd.DataFrame) -> str:
    parts = []
    for run in float_runs(frame):
        if isinstance(run, pd.DataFrame):
            parts.append(delimited.format_floats(run, ",", missing="?"))
        else:
            spell = str if run.dtype.kind in "iu" else _quote
            cells = as_strings(run).to_pylist()
            parts.append(
                pa.array(["?" if cell is None else spell(cell) for cell in cells], pa.string())
            )
    return delimited.join_rows(parts, ",")


def _quote(text: str) -> str:
    return f"'{text.translate(_ESCAPED)}'"


def _unquote(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"":
        return text
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text[1:-1])
