"""Keeping labels in the user's own clip table, which others may be changing too."""

import hashlib
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from filelock import FileLock

from subtone.audio.decode import probe
from subtone.clips.edit import Editor, open_editor, read_rows
from subtone.clips.labels import class_key
from subtone.errors import DataError, TableError
from subtone.files import atomic_write, cache_folder

SAME_TIME_SECONDS = 0.002
HEADER_ERROR_SECONDS = 0.25
"""How far the length in a lossy file's header may be from that of its samples."""


class ConflictError(DataError):
    """The table no longer says of a clip what the labeller thought that it did."""


class Clip(NamedTuple):
    """A row of a table, or an utterance within one."""

    file: str
    path: str
    start: float
    end: float
    speaker: str | None
    channel: int | None


@dataclass
class _Row:
    number: int
    start: float
    end: float
    channel: int | None
    votes: list[str]

    def is_just(self, clip: Clip) -> bool:
        if self.channel != clip.channel or abs(self.start - clip.start) > SAME_TIME_SECONDS:
            return False
        if self.end <= clip.end + SAME_TIME_SECONDS:
            return self.end >= clip.end - SAME_TIME_SECONDS
        return (probe(Path(clip.path)).seconds or math.inf) <= clip.end + HEADER_ERROR_SECONDS

    def holds(self, clip: Clip) -> bool:
        middle = (clip.start + clip.end) / 2
        return self.channel in (None, clip.channel) and self.start <= middle <= self.end


class LabelTable:
    """Writes one label at a time. Each is on disk when its call returns.

    Clips are found by what they are, never by their place, so the table may be sorted or edited
    meanwhile. An utterance of a long recording gets a row of its own, copied from the recording's.
    """

    def __init__(self, path: Path, *, column: str | None = None) -> None:
        self.path = path
        self._column = column
        name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]
        self._lock = FileLock(cache_folder() / "locks" / name)
        self._added: set[Clip] = set()
        self._stamp: tuple[int, ...] | None = None
        self._read()

    def label(self, clip: Clip, label: str) -> None:
        """Label a clip, unless someone else has given it another label."""
        with self._editing() as editor:
            rows = self._rows.get(clip.path, [])
            own = [row for row in rows if row.is_just(clip)]
            votes = [vote for row in own for vote in row.votes]
            leaders = pd.Series(map(class_key, votes), dtype="str").mode()
            if len(leaders) == 1:
                if leaders[0] == class_key(label):
                    return
                raise ConflictError(f"{clip.file} was labelled “{leaders[0]}” meanwhile. It stays.")
            if own and not votes:
                editor.set(own[0].number, label=label)
                own[0].votes.append(label)
            elif own:  # Its raters tie, and this is one more vote.
                number = editor.append(like=own[0].number, label=label)
                rows.append(replace(own[0], number=number, votes=[label]))
                self._added.add(clip)
            else:
                rows.append(_add_utterance(editor, clip, label, rows))
                self._added.add(clip)

    def unlabel(self, clip: Clip, label: str) -> None:
        """Take back a label, and any row that was added for it."""
        with self._editing() as editor:
            own = [row for row in self._rows.get(clip.path, []) if row.is_just(clip)]
            if not own or list(map(class_key, own[-1].votes)) != [class_key(label)]:
                raise ConflictError(f"{clip.file} no longer has the label “{label}” to take back.")
            if clip in self._added:
                self._added.remove(clip)
                self._remove(own[-1], clip)
            else:
                editor.set(own[-1].number, label=None)
                own[-1].votes.clear()

    def _remove(self, gone: _Row, clip: Clip) -> None:
        self._editor.remove(gone.number)
        self._rows[clip.path].remove(gone)
        for rows in self._rows.values():
            for row in rows:
                row.number -= row.number > gone.number

    @contextmanager
    def _editing(self) -> Iterator[Editor]:
        with self._lock:
            # Parsing a large table for each label would keep the labeller waiting.
            if self._stamp != self._find_stamp():
                self._read()
            self._stamp = None  # Until it is saved, what we hold differs from the file.
            yield self._editor
            with atomic_write(self.path) as draft:
                self._editor.save(draft)
            self._stamp = self._find_stamp()

    def _read(self) -> None:
        stamp = self._find_stamp()
        self._editor = open_editor(self.path, column=self._column)
        self._rows = _rows_by_path(read_rows(self.path, column=self._column))
        self._stamp = stamp

    def _find_stamp(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except OSError as error:
            raise TableError(f"Cannot open {self.path}: {error.strerror}.") from error
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def list_clips(clips: pd.DataFrame) -> list[Clip]:
    fields = clips.reindex(columns=Clip._fields).astype(object)
    return list(map(Clip._make, fields.where(fields.notna(), None).to_numpy()))


def _rows_by_path(table: pd.DataFrame) -> dict[str, list[_Row]]:
    by_path: dict[str, list[_Row]] = {}
    clips = list_clips(table.fillna({"start": 0, "end": math.inf}))
    labels = table["label"].fillna("")
    for number, clip, label in zip(table.index, clips, labels, strict=True):
        rows = by_path.setdefault(clip.path, [])
        if not rows or rows[-1].number != number:  # A row comes once for each of its raters.
            rows.append(_Row(number, clip.start, clip.end, clip.channel, []))
        if label:
            rows[-1].votes.append(label)
    return by_path


def _add_utterance(editor: Editor, clip: Clip, label: str, rows: list[_Row]) -> _Row:
    holders = [row for row in rows if row.holds(clip)]
    if not holders:
        raise ConflictError(f"{clip.file} has been taken out of the table.")
    recording = min(holders, key=lambda row: len(row.votes))
    number = editor.append(like=recording.number, label=label, start=clip.start, end=clip.end)
    if recording.channel != clip.channel:
        editor.set(number, channel=clip.channel, speaker=clip.speaker)
    return _Row(number, clip.start, clip.end, clip.channel, [label])
