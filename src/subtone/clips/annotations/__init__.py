"""Annotation tools' formats: labelled spans in, and timed predictions out."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from subtone.clips.annotations.tiers import Record, split_recordings
from subtone.clips.frames import as_text
from subtone.clips.paths import Finder, find_audio
from subtone.clips.sheet import Sheet, from_frame
from subtone.clips.text import printable
from subtone.errors import SubtoneError, TableError
from subtone.files import atomic_write
from subtone.imports import resolve

_BESIDE_AUDIO = {".textgrid": "textgrid", ".eaf": "elan", ".txt": "audacity"}
_READERS = {**_BESIDE_AUDIO, ".json": "label_studio", ".scp": "kaldi"}
SUFFIXES = frozenset(_READERS)
WRITTEN_SUFFIXES = {
    "textgrid": ".TextGrid",
    "elan": ".eaf",
    "audacity": ".txt",
    "label-studio": ".json",
}

log = logging.getLogger(__name__)


def read(path: Path, column: str | None) -> Sheet | None:
    """Read an annotation file or a Kaldi folder; ``None`` if ``path`` is neither."""
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        path /= "wav.scp"
        if not path.is_file():
            return None
    if path.suffix.lower() not in _READERS:
        return None
    if (records := _read_records(path, column)) is None:
        return None
    if not records:
        raise TableError(f"{path} holds no annotations.")
    if path.suffix.lower() in _BESIDE_AUDIO:
        audio = find_audio(path, records[0].get("file", ()))
        records = [record | {"file": audio} for record in records]
    return _to_sheet(records, path.parent)


def read_beside(folder: Path, recordings: Sequence[str], column: str) -> Sheet:
    """Read each recording's namesake in Praat's, ELAN's or Audacity's format, if it has one."""
    finder = Finder(str(folder))
    records: list[Record] = []
    for recording in recordings:
        found = (finder.find(str(Path(recording).with_suffix(end))) for end in _BESIDE_AUDIO)
        paths = [(folder / recording).with_name(Path(path).name) for path in found if path]
        annotated = {path: spans for path in paths if (spans := _read_records(path, column))}
        if len(annotated) > 1:
            both = " and ".join(map(str, annotated))
            raise TableError(f"{both} annotate one recording. Keep one of them beside it.")
        spans = next(iter(annotated.values()), [{"origin": str(folder / recording)}])
        records += (span | {"file": recording} for span in spans)
    if not any(record.get("label") for record in records):
        raise TableError(
            f"No recording in {folder} has labels in a TextGrid, ELAN or Audacity file of the "
            "same name, so --column has nothing to choose."
        )
    return _to_sheet(records, folder)


def is_beside(path: Path, recordings: Iterable[str]) -> bool:
    """Whether ``path`` exists, and is a file that ``read_beside`` would read for a recording."""
    if path.suffix.lower() not in _BESIDE_AUDIO or not path.is_file():
        return False
    stem = str(path.parent.resolve() / path.stem).casefold()
    return any(recording.rpartition(".")[0].casefold() == stem for recording in recordings)


def kaldi_files(source: Path) -> list[Path]:
    """List what a Kaldi folder, or its ``wav.scp``, brings with it."""
    folder = source.parent if source.suffix == ".scp" else source
    if not os.path.isfile(folder / "wav.scp"):  # noqa: PTH113 (never raises)
        return []
    return [folder / "wav.scp", folder / "segments", *folder.glob("utt2*")]


def _read_records(path: Path, column: str | None) -> list[Record] | None:
    """A file about one recording gives, as ``file``, any links to it that it holds."""
    return resolve(f"{__name__}.{_READERS[path.suffix.lower()]}:read")(path, column)


def _to_sheet(records: list[Record], folder: Path) -> Sheet:
    frame = pd.DataFrame(records, dtype=object)
    origins = [printable(origin) for origin in frame.pop("origin")]
    unused = [name for name in frame if name != "file" and not any(map(as_text, frame[name]))]
    sheet = from_frame(frame.drop(columns=unused), name=printable(str(folder)))
    return replace(sheet, folder=str(folder), origins=origins, decimal_comma_likely=True)


def write(predictions: pd.DataFrame, output: Path, format: str) -> None:
    """Write one file for Label Studio, and one for each recording for the other tools."""
    render = resolve(f"{__name__}.{format.replace('-', '_')}:render")
    suffix = WRITTEN_SUFFIXES[format]
    names_a_file = output.suffix.lower() == suffix.lower() and not output.is_dir()
    recordings = split_recordings(predictions)
    if format == "label-studio":
        _save(output, render(recordings, output))
    elif names_a_file and len(recordings) == 1:
        _save(output, render(recordings[0], output))
    elif recordings:
        folder = output.with_suffix("") if names_a_file else output
        targets = [folder / (name + suffix) for name in _names([r.path for r in recordings])]
        # The user did not name these files, and they may be hours of someone's annotating.
        for taken in filter(os.path.lexists, targets):
            raise SubtoneError(f"{taken} exists already. Remove it, or write to another folder.")
        for recording, target in zip(recordings, targets, strict=True):
            _save(target, render(recording, target), durable=False)
        log.info("Wrote one %s file a recording into %s.", suffix, folder)


def _names(paths: list[str]) -> list[str]:
    """Name files after their recordings, with the folders and suffixes that tell those apart."""
    common = os.path.commonpath([Path(path).parent for path in paths])
    names = [os.path.relpath(path, common) for path in paths]
    stems = [name.removesuffix(Path(name).suffix) for name in names]
    uses = Counter(stem.casefold() for stem in stems)
    return [s if uses[s.casefold()] == 1 else name for s, name in zip(stems, names, strict=True)]


def _save(target: Path, text: str, *, durable: bool = True) -> None:
    with atomic_write(target, durable=durable) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
