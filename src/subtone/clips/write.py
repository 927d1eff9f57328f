"""Tables and predictions, out to files or standard output."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

import pandas as pd
import pyarrow as pa

from subtone.clips import annotations, arff, delimited
from subtone.clips.frames import to_arrow
from subtone.clips.paths import relative_names
from subtone.clips.text import printable
from subtone.errors import UsageError
from subtone.files import atomic_write

TABLE_FORMATS = ("csv", "tsv", "parquet", "xlsx", "arff")
PREDICTION_FORMATS = (*TABLE_FORMATS, *annotations.WRITTEN_SUFFIXES)

CELLS_IN_TEXT_BLOCK = 1_000_000
CELLS_IN_ROW_GROUP = 20_000_000

Frames = Iterable[pd.DataFrame]


def write_table(frames: Frames, output: Path | None, *, format: str | None = None) -> None:
    """Stream frames with the same columns to a file, or as CSV to standard output.

    Frames that have a ``path`` column lose it and ``origin``; in a file, their ``file`` is then
    made relative to it where needed, so that the table reads back as clips.
    """
    format = choose_format(output, format, TABLE_FORMATS)
    frames = (_for_output(frame, output) for frame in frames)
    if output is not None:
        with atomic_write(output) as draft:
            _WRITERS[format](frames, draft)
    elif format in _DELIMITERS:
        _write_delimited(frames, sys.stdout, _DELIMITERS[format])
    else:
        raise UsageError(f"The format {format} needs an output file.")


def write_predictions(
    frames: Frames, output: Path | None, *, format: str | None = None, clips: object = None
) -> None:
    """Write predictions as a table, or as annotations that open beside their recordings.

    ``clips``, if it is their clip table, says where those recordings are.
    """
    format = choose_format(output, format, PREDICTION_FORMATS)
    if format in TABLE_FORMATS:
        write_table(frames, output, format=format)
    elif output is None:
        raise UsageError(f"The format {format} needs an output file or folder.")
    else:
        predictions = pd.concat(frames, ignore_index=True)
        if isinstance(clips, pd.DataFrame):
            paths = dict(zip(clips["file"], clips["path"], strict=True))
            predictions["path"] = pd.Series([paths[f] for f in predictions["file"]], dtype=object)
        annotations.write(predictions, output, format)


def choose_format(output: Path | None, format: str | None, formats: tuple[str, ...]) -> str:
    """Check ``format``, or tell it from the output's suffix. Cheap enough to call before work."""
    if format is not None:
        if format.lower() not in formats:
            raise UsageError(f"Unknown format {format!r}. Choose from: {', '.join(formats)}.")
        return format.lower()
    if output is None:
        return "csv"
    suffixes = {name: annotations.WRITTEN_SUFFIXES.get(name, f".{name}") for name in formats}
    for name, suffix in suffixes.items():
        if output.suffix.lower() == suffix.lower():
            return name
    known = ", ".join(suffixes.values())
    raise UsageError(f"Cannot tell the format of {output}. End its name in one of: {known}.")


def _for_output(frame: pd.DataFrame, output: Path | None) -> pd.DataFrame:
    if "path" not in frame or "file" not in frame:
        return frame
    if output is not None:
        names = relative_names(frame["file"].tolist(), frame["path"].tolist(), str(output.parent))
        frame = frame.assign(file=pd.array([printable(name) for name in names], dtype="str"))
    return frame.drop(columns=["path", "origin"], errors="ignore")


def _in_blocks(frames: Frames, cells: int) -> Iterator[pd.DataFrame]:
    """Regroup frames into blocks of about ``cells``, neither too small to be quick nor too big."""
    waiting: list[pd.DataFrame] = []
    count = 0
    for frame in frames:
        step = cells // max(frame.shape[1], 1) + 1
        for start in range(0, len(frame) or 1, step):
            waiting.append(frame.iloc[start : start + step])
            count += waiting[-1].size
            if count >= cells:
                yield pd.concat(waiting)
                waiting, count = [], 0
    if waiting:
        yield pd.concat(waiting)


def _write_delimited(frames: Frames, file: TextIO, delimiter: str) -> None:
    for position, frame in enumerate(frames):
        if position == 0:
            file.write(delimited.format_row([str(name) for name in frame], delimiter) + "\n")
        for block in _in_blocks([frame], CELLS_IN_TEXT_BLOCK):
            file.write(delimited.format_rows(block, delimiter))
        file.flush()


def _delimited_writer(delimiter: str) -> Callable[[Frames, Path], None]:
    def write(frames: Frames, draft: Path) -> None:
        with draft.open("w", encoding="utf-8", newline="") as file:
            _write_delimited(frames, file, delimiter)

    return write


def _write_parquet(frames: Frames, draft: Path) -> None:
    from pyarrow import parquet

    with draft.open("wb") as file, ExitStack() as stack:
        writer = None
        for block in _in_blocks(frames, CELLS_IN_ROW_GROUP):
            table = to_arrow(block)
            if writer is None:
                text = [
                    field.name for field in table.schema if not pa.types.is_floating(field.type)
                ]
                writer = stack.enter_context(
                    parquet.ParquetWriter(
                        file, table.schema, use_dictionary=text, write_statistics=text
                    )
                )
            writer.write_table(
                table.cast(writer.schema) if table.schema != writer.schema else table
            )
        if writer is None:
            parquet.write_table(pa.table({}), file)


def _write_workbook(frames: Frames, draft: Path) -> None:
    from subtone.clips.workbook import write_workbook

    write_workbook(frames, draft)


def _write_arff(frames: Frames, draft: Path) -> None:
    """The header lists the classes, so the rows wait in a file until all of them are known."""
    classes: set[str] = set()
    block = pd.DataFrame()
    with tempfile.TemporaryFile(dir=draft.parent) as rows:
        for block in _in_blocks(frames, CELLS_IN_TEXT_BLOCK):
            if "label" in block:
                classes.update(block["label"].dropna().astype("str"))
            rows.write(arff.format_rows(block).encode())
        rows.seek(0)
        with draft.open("wb") as file:
            file.write("".join(arff.format_header(block, sorted(classes))).encode())
            shutil.copyfileobj(rows, file)


_DELIMITERS = {"csv": ",", "tsv": "\t"}
_WRITERS = {name: _delimited_writer(delimiter) for name, delimiter in _DELIMITERS.items()} | {
    "parquet": _write_parquet,
    "xlsx": _write_workbook,
    "arff": _write_arff,
}
