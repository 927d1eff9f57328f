"""Kaldi data folders. A ``wav.scp`` entry may be a shell command, which is never run."""

from pathlib import Path
from typing import NamedTuple

from subtone.clips.annotations.tiers import Record
from subtone.clips.text import lines_of, quoted, read_text
from subtone.errors import TableError

LABEL_FILES = ("utt2label", "utt2emo", "utt2emotion", "utt2class")


class Entry(NamedTuple):
    line: int
    value: str


def read(path: Path, column: str | None) -> list[Record]:
    folder = path.parent
    recordings = _read_map(path)
    for line, value in recordings.values():
        if value.endswith("|"):
            raise TableError(
                f"{path}, line {line}: the recording is a shell command, which subtone does not "
                "run. Put the audio file's path there: any format can be read as it is."
            )
    if (folder / "segments").is_file():
        path = folder / "segments"
        utterances = _read_map(path)
        records = [_segment(path, entry, recordings) for entry in utterances.values()]
    else:
        utterances = recordings
        records = [{"file": entry.value} for entry in utterances.values()]
    for name, file in (("label", _label_file(folder, column)), ("speaker", folder / "utt2spk")):
        values = _read_map(file) if file and file.is_file() else {}
        for record, key in zip(records, utterances, strict=True):
            record[name] = values[key].value if key in values else ""
    return [
        record | {"utterance": key, "origin": f"{path}, line {entry.line}"}
        for record, (key, entry) in zip(records, utterances.items(), strict=True)
    ]


def _read_map(path: Path) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for number, line in lines_of(read_text(path).content):
        key, *value = line.split(maxsplit=1)
        if key in entries:
            raise TableError(
                f"{path}, line {number}: {quoted([key])} is also on line {entries[key].line}."
            )
        entries[key] = Entry(number, "".join(value).strip())
    return entries


def _segment(path: Path, entry: Entry, recordings: dict[str, Entry]) -> dict[str, str]:
    fields = entry.value.split()
    if len(fields) not in (3, 4):
        raise TableError(
            f"{path}, line {entry.line}: expected utterance, recording, start and end."
        )
    recording, start, end, *channel = fields
    if recording not in recordings:
        raise TableError(f"{path}, line {entry.line}: {quoted([recording])} is not in wav.scp.")
    end = "" if end in ("-1", "-1.0") else end
    return {
        "file": recordings[recording].value,
        "start": start,
        "end": end,
        "channel": "".join(channel),
    }


def _label_file(folder: Path, column: str | None) -> Path | None:
    names = LABEL_FILES if column is None else (f"utt2{column}", column)
    found = [name for name in names if (folder / name).is_file()]
    if column is not None and not found:
        raise TableError(f"{folder} has no file utt2{column} or {column}.")
    if column is None and len(found) > 1:
        raise TableError(
            f"{folder}: any of {quoted(found)} could hold the labels. Choose one with --column."
        )
    return folder / found[0] if found else None
