"""Clips, from whatever the user has: files, folders, tables, annotations or DataFrames."""

# There may be a million paths, and strings are many times quicker than Path.
# ruff: noqa: PTH112, PTH113, PTH118, PTH122, PTH206

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from subtone.arguments import ArgumentError, as_path, require
from subtone.audio.decode import probe
from subtone.clips import annotations, limits
from subtone.clips.labels import blank_unlabelled, number_clips, settle_labels, unify_spellings
from subtone.clips.paths import Finder, is_audio_file, starts_like_audio, walk
from subtone.clips.sheet import TABLE_SUFFIXES, Sheet, from_frame, read_sheet
from subtone.clips.table import (
    COLUMNS,
    OPTIONAL_COLUMNS,
    from_files,
    from_sheet,
    is_clip_table,
    restore_types,
)
from subtone.clips.text import printable
from subtone.errors import AudioError, DataError, TableError, UsageError
from subtone.files import PathLike
from subtone.progress import track
from subtone.runtime import count_cores

Source: TypeAlias = PathLike | pd.DataFrame
Clips: TypeAlias = Source | Iterable[Source]

_DESCRIBING_SUFFIXES = TABLE_SUFFIXES | annotations.SUFFIXES
_SOURCES = (str, os.PathLike, pd.DataFrame)


class _Labels(NamedTuple):
    """Where the labels are."""

    from_folders: bool = False
    column: str | None = None
    are_wanted: bool = True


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
    require(bool, labels_from_folders=labels_from_folders, split_channels=split_channels)
    require(str, optional=True, column=column)
    sources = list_sources(source)
    if labels_from_folders and not any(map(_is_folder, sources)):
        raise UsageError("To take labels from folders' names, give the folder that holds them.")
    if column is not None and sources and all(map(_is_audio, sources)):
        raise UsageError(
            f"Audio files have no column or tier {column!r}. Give their table, their annotation "
            "files, or the folder that holds both."
        )
    clips = _read_all(sources, _Labels(labels_from_folders, column))
    if len(sources) == 1 and is_clip_table(sources[0]):  # It has had its warnings.
        clips = clips.assign(label=unify_spellings(clips["label"]))
    else:
        clips = settle_labels(clips)
    return _split_channels(clips) if split_channels else clips


def read_unlabelled(
    source: Clips, *, split_channels: bool = False, column: str | None = None
) -> pd.DataFrame:
    """Read clips whose labels do not matter, so that no fault in those can get in the way.

    Each row of a table stays a row. ``column`` names the tier whose spans are the clips.
    """
    clips = _read_all(list_sources(source), _Labels(column=column, are_wanted=False))
    clips["label"] = pd.Series(dtype="str")
    return _split_channels(clips) if split_channels else clips


def list_sources(source: Clips) -> list[Source]:
    is_many = isinstance(source, Iterable) and not isinstance(source, (*_SOURCES, bytes, Mapping))
    sources: list[Any] = list(source) if is_many else [source]  # type: ignore[arg-type]
    for item in sources:
        if not isinstance(item, _SOURCES):
            raise ArgumentError(
                "Clips are an audio file, a folder, a table, a DataFrame or a list of these, not "
                f"{type(item).__name__}. For audio in memory, use predict_signal, predict_bytes "
                "or extract_signal."
            )
    return [as_path(item) if _starts_at_home(item) else item for item in sources]


def _starts_at_home(source: Source) -> bool:
    return not isinstance(source, pd.DataFrame) and os.fspath(source).startswith(("~/", "~\\"))


def _read_all(sources: list[Source], labels: _Labels) -> pd.DataFrame:
    parts: list[pd.DataFrame] = []
    for are_audio, run in groupby(sources, key=_is_audio):
        if are_audio:
            parts.append(_read_files([os.fspath(file) for file in run]))  # type: ignore[arg-type]
        else:
            parts += (_read_one(item, labels) for item in run)
    clips = pd.concat(parts or [from_files([], [])], ignore_index=True)
    leading = [name for name in (*COLUMNS, *OPTIONAL_COLUMNS) if name in clips]
    clips = clips[leading + [name for name in clips if name not in leading]]
    return _tell_namesakes_apart(clips) if len(parts) > 1 else clips


def _is_folder(source: Source) -> bool:
    return not isinstance(source, pd.DataFrame) and os.path.isdir(source)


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


def _read_one(source: Source, labels: _Labels) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        if is_clip_table(source):
            return restore_types(source)
        return _read_table(from_frame(source), labels)
    path = Path(source)
    if (annotated := annotations.read(path, labels.column)) is not None:
        return _read_annotations(annotated, labels)
    if os.path.isdir(path):
        return _read_folder(path, labels)
    clips = _read_table(read_sheet(path), labels)
    if clips.empty:
        raise TableError(f"{path} has a header but no clips.")
    return clips


def _read_table(sheet: Sheet, labels: _Labels) -> pd.DataFrame:
    clips = from_sheet(sheet, sheet.columns(labels.column, with_labels=labels.are_wanted))
    return _hand_down_speakers(clips) if "speaker" in clips and clips["speaker"].hasnans else clips


def _hand_down_speakers(clips: pd.DataFrame) -> pd.DataFrame:
    """Give a span with no speaker the one on its whole recording's row."""
    is_whole = clips["start"].isna() & clips["end"].isna()
    keys = [clips[name] for name in ("path", "channel") if name in clips]
    named = clips["speaker"].where(is_whole).groupby(keys, dropna=False, sort=False)
    inherits = clips["speaker"].isna() & ~is_whole & (named.transform("nunique") == 1)
    return clips.assign(speaker=clips["speaker"].mask(inherits, named.transform("first")))


def _read_annotations(sheet: Sheet, labels: _Labels) -> pd.DataFrame:
    clips = from_sheet(sheet, sheet.columns())
    return clips if labels.are_wanted else clips[~number_clips(clips).duplicated()]


def _read_folder(folder: Path, labels: _Labels) -> pd.DataFrame:
    if labels.from_folders and labels.column is not None:
        raise UsageError("Labels come from folders' names or from a tier (--column), not both.")
    names = list(islice(walk(str(folder), is_audio_file), limits.MAX_ROWS + 1))
    limits.check_shape(folder, rows=len(names))
    if not names:
        raise DataError(f"There are no audio files in {folder}.")
    shown = "" if folder == Path() else os.path.join(folder, "")
    if labels.column is not None:
        clips = _read_annotations(annotations.read_beside(folder, names, labels.column), labels)
        return clips.assign(file=printable(shown) + clips["file"])
    real = os.path.join(folder.resolve(), "")
    clips = from_files([shown + name for name in names], [real + name for name in names])
    if labels.from_folders:
        tops = [printable(name.split(os.sep)[0]) if os.sep in name else None for name in names]
        clips["label"] = blank_unlabelled(pd.Series(tops, dtype="str").str.strip())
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
