"""From whatever the user has to a labelling session, with a table for its labels."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from subtone.clips import annotations
from subtone.clips.edit import edit_table
from subtone.clips.paths import relative_names
from subtone.clips.read import read_clips
from subtone.clips.sheet import TABLE_SUFFIXES
from subtone.clips.text import printable
from subtone.clips.write import choose_format, write_table
from subtone.errors import SubtoneError, UsageError
from subtone.features.extractor import Extractor
from subtone.files import check_output, unused_name
from subtone.labelling.pool import load_pool
from subtone.labelling.session import Session, clean_class_name
from subtone.labelling.table import LabelTable

EDITABLE_FORMATS = ("csv", "tsv", "xlsx", "parquet")
TABLE_IN_FOLDER = "labels.csv"
MODEL_SUFFIX = ".subtone"

log = logging.getLogger(__name__)


def open_session(
    source: Path,
    *,
    extractor: Extractor,
    table: Path | None = None,
    model_file: Path | None = None,
    classes: Iterable[str] = (),
    seed: int = 0,
    labels_from_folders: bool = False,
    split_channels: bool = False,
    column: str | None = None,
) -> Session:
    """Get ready to label ``source``, going on from any labels that are in the table already."""
    classes = [clean_class_name(name) for name in classes]
    clips = read_clips(
        source,
        labels_from_folders=labels_from_folders,
        split_channels=split_channels,
        column=column,
    )
    table = table or default_table(source, column=column)
    model_file = model_file or unused_name(table.with_suffix(MODEL_SUFFIX))
    if model_file.resolve() == table.resolve():
        raise UsageError("The table and the model each need a file of their own.")
    check_output(model_file, [source, table, *clips["path"]])
    check_output(table, clips["path"])
    if table.resolve() != source.resolve():
        include_clips(table, clips)
        clips, column = read_clips(table, split_channels=split_channels), None
    if not (os.access(table, os.W_OK) and os.access(table.resolve().parent, os.W_OK)):
        raise SubtoneError(f"Cannot write to {table}. Keep the labels elsewhere, with --table.")
    labels = LabelTable(table, column=column)  # Before the slow part, as it may refuse.
    pool = load_pool(clips, extractor=extractor, seed=seed)
    return Session(pool, labels, model_file, classes=classes)


def default_table(source: Path, *, column: str | None = None) -> Path:
    """Return ``source`` if labels can go into it, and otherwise a table within or beside it."""
    if source.is_dir():
        return source / TABLE_IN_FOLDER
    is_table = source.suffix.lower() in TABLE_SUFFIXES - {".arff"}
    if is_table and annotations.read(source, column) is None:
        return source
    return source.with_suffix(f".{TABLE_IN_FOLDER}")


def include_clips(table: Path, clips: pd.DataFrame) -> None:
    """Make ``table`` from ``clips``, or add to it the recordings that it does not have yet."""
    # Names that start from the table let the folder be moved.
    paths = clips["path"].tolist()
    files = relative_names(list(map(os.path.basename, paths)), paths, str(table.parent))
    clips = clips.assign(file=list(map(printable, files)))
    if not table.exists():
        choose_format(table, None, EDITABLE_FORMATS)
        write_table([clips], table)
        log.info("Made %s to hold the labels.", table)
        return
    new = clips[~clips["path"].isin(read_clips(table)["path"])]
    if new.empty:
        return
    cells = new.filter(["file", "label", "start", "end", "speaker", "channel"])
    with edit_table(table) as editor:
        for row in cells.to_dict("records"):
            editor.append(**{str(role): value for role, value in row.items()})
    log.info("Added %d clips to %s.", len(new), table)
