"""Clips, from whatever the user has: files, folders, tables, annotations or DataFrames."""

# There may be a million paths, and strings are many times quicker than Path.
# ruff: noqa: PTH112, PTH113, PTH118, PTH122, PTH206

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, islice
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from subtone.audio.decode import probe
from subtone.clips import annotations, limits
from subtone.clips.labels import settle_labels, unify_spellings
from subtone.clips.paths import Finder, is_audio_file, starts_like_audio, walk
from subtone.clips.sheet import TABLE_SUFFIXES, Sheet, from_frame, read_sheet
from subtone.clips.table import COLUMNS, OPTIONAL_COLUMNS, from_files, from_sheet
from subtone.clips.text import printable
from subtone.errors import AudioError, DataError, TableError, UsageError
from subtone.files import PathLike
from subtone.progress import track
from subtone.runtime import count_cores

Source: TypeAlias = PathLike | pd.DataFrame
Clips: TypeAlias = Source | Iterable[Source]

_DESCRIBING_SUFFIXES = TABLE_SUFFIXES | annotations.SUFFIXES


def read_clips(
    source: Clips,
    *,
    labels_from_folders: bool = False,
    split_channels: bool = False,
    column: str | None = None,
) -> pd.DataFrame:
    """Return the clip table of ``source``, in input order.

    Its columns are ``file`` (as the user wrote it), ``path`` (to open), ``origin`` (the table and
    row), ``label``, ``start`` and ``end``; ``speaker`` and ``channel`` where given; then any
    others, as text. A missing audio file is no error here, so that the other clips go on.

    ``labels_from_folders`` takes a folder's subfolders for classes. ``split_channels`` makes each
    channel a clip with its own speaker. ``column`` names the column or tier that holds the labels;
    for a folder, that of the annotation files beside its recordings.
    """
    sources = list_sources(source)
    parts: list[pd.DataFrame] = []
    for are_audio, run in groupby(sources, key=_is_audio):
        if are_audio:
            parts.append(_read_files([os.fspath(file) for file in run]))  # type: ignore[arg-type]
        else:
            parts += (_read_one(item, labels_from_folders, column) for item in run)
    clips = pd.concat(parts or [from_files([], [])], ignore_index=True)
    leading = [name for name in (*COLUMNS, *OPTIONAL_COLUMNS) if name in clips]
    clips = clips[leading + [name for name in clips if name not in leading]]
    if len(parts) > 1:
        clips = _tell_namesakes_apart(clips)
    if len(sources) == 1 and _is_clip_table(sources[0]):  # It has had its warnings.
        clips = clips.assign(label=unify_spellings(clips["label"]))
    else:
        clips = settle_labels(clips)
    return _split_channels(clips) if split_channels else clips


def list_sources(source: Clips) -> list[Source]:
    single = isinstance(source, str | os.PathLike | pd.DataFrame) or not isinstance(
        source, Iterable
    )
    sources = [source] if single else list(source)  # type: ignore[arg-type]
    for item in sources:
        if not isinstance(item, str | os.PathLike | pd.DataFrame):
            raise UsageError(
                "Clips are an audio file, a folder, a table, a DataFrame or a list of these, not "
                f"{type(item).__name__}. For samples, use predict_signal or extract_signal."
            )
    return sources  # type: ignore[return-value]


def _is_clip_table(source: Source) -> bool:
    return isinstance(source, pd.DataFrame) and set(COLUMNS) <= set(source.columns)


def _is_audio(source: Source) -> bool:
    if isinstance(source, pd.DataFrame) or os.path.isdir(source):
        return False
    suffix = os.path.splitext(source)[1].lower()
    return suffix not in _DESCRIBING_SUFFIXES or starts_like_audio(source)


def _read_files(files: list[str]) -> pd.DataFrame:
    finder = Finder(os.curdir)
    paths = [finder.locate(file) for file in files]
    for file, path in zip(files, paths, strict=True):
        if not os.path.splitext(file)[1] and not os.path.isfile(path):
            raise DataError(f"There is no file or folder named {printable(file)!r}.")
    return from_files(files, paths)


def _read_one(source: Source, labels_from_folders: bool, column: str | None) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        if _is_clip_table(source):
            labels = source["label"].astype("str").str.strip()
            return source.assign(label=labels.where(labels != ""))
        return _read_sheet(from_frame(source), column)
    path = Path(source)
    if (annotated := annotations.read(path, column)) is not None:
        return _read_sheet(annotated, None)
    if os.path.isdir(path):
        return _read_folder(path, labels_from_folders, column)
    clips = _read_sheet(read_sheet(path), column)
    if clips.empty:
        raise TableError(f"{path} has a header but no clips.")
    return clips


def _read_sheet(sheet: Sheet, column: str | None) -> pd.DataFrame:
    return from_sheet(sheet, sheet.columns(column))


def _read_folder(folder: Path, labels_from_folders: bool, column: str | None) -> pd.DataFrame:
    if labels_from_folders and column is not None:
        raise UsageError("Labels come from folders' names or from a tier (--column), not both.")
    names = list(islice(walk(str(folder), is_audio_file), limits.MAX_ROWS + 1))
    limits.check_shape(folder, rows=len(names))
    if not names:
        raise DataError(f"There are no audio files in {folder}.")
    shown = "" if folder == Path() else os.path.join(folder, "")
    if column is not None:
        clips = _read_sheet(annotations.read_beside(folder, names, column), None)
        return clips.assign(file=printable(shown) + clips["file"])
    real = os.path.join(folder.resolve(), "")
    clips = from_files([shown + name for name in names], [real + name for name in names])
    if labels_from_folders:
        labels = [name.split(os.sep)[0].strip() if os.sep in name else None for name in names]
        clips["label"] = pd.Series([label and printable(label) for label in labels], dtype="str")
    return clips


def _tell_namesakes_apart(clips: pd.DataFrame) -> pd.DataFrame:
    """Show the whole path of files to which tables in different folders give one name."""
    alike = clips.groupby("file")["path"].transform("nunique") > 1
    return clips.assign(file=clips["file"].mask(alike, clips.loc[alike, "path"].map(printable)))


def _split_channels(clips: pd.DataFrame) -> pd.DataFrame:
    """Give each channel of a clip its own row and speaker, unless the clip names a channel."""
    blank = pd.Series(index=clips.index, dtype="Int64")
    channels = clips.get("channel", blank)
    speakers = clips.get("speaker", blank.astype("str"))
    counts = dict(_count_channels(clips.loc[channels.isna(), "path"].unique().tolist()))
    copies = clips["path"].map(counts).where(channels.isna(), 1).astype(int)
    rows = clips.index.repeat(copies)
    split = clips.loc[rows]
    channel = channels[rows].fillna(split.groupby(level=0).cumcount()).astype("Int64")
    own = speakers.fillna(clips["file"])[rows] + " channel " + channel.astype("str")
    speaker = speakers[rows].where((copies[rows] == 1) & speakers[rows].notna(), own)
    others = split.drop(columns=[*COLUMNS, *OPTIONAL_COLUMNS], errors="ignore")
    leading = split[list(COLUMNS)].assign(speaker=speaker, channel=channel)
    return pd.concat([leading, others], axis=1).reset_index(drop=True)


def _count_channels(paths: list[str]) -> Iterator[tuple[str, int]]:
    def count(path: str) -> tuple[str, int]:
        try:
            return path, probe(Path(path)).channels
        except AudioError:
            return path, 1  # Decoding it will give the reason.

    pool = ThreadPoolExecutor(count_cores())
    try:
        yield from track(pool.map(count, paths), "Counting channels", total=len(paths))
    finally:
        pool.shutdown(cancel_futures=True)
