"""Annotation tools' formats: labelled spans in, and timed predictions out."""

import logging
import os
from collections import Counter
from pathlib import Path

import pandas as pd

from subtone.clips.sheet import Sheet
from subtone.errors import SubtoneError
from subtone.files import atomic_write
from subtone.imports import resolve

_READERS = {
    ".textgrid": "textgrid",
    ".eaf": "elan",
    ".txt": "audacity",
    ".json": "label_studio",
    ".scp": "kaldi",
}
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
    if os.path.isdir(path):
        path /= "wav.scp"
        if not os.path.isfile(path):
            return None
    module = _READERS.get(path.suffix.lower())
    return resolve(f"{__name__}.{module}:read")(path, column) if module else None


def write(predictions: pd.DataFrame, output: Path, format: str) -> None:
    """Write one file for Label Studio, and one for each recording for the other tools."""
    from subtone.clips.annotations.tiers import split_recordings

    render = resolve(f"{__name__}.{format.replace('-', '_')}:render")
    suffix = WRITTEN_SUFFIXES[format]
    names_a_file = output.suffix.lower() == suffix.lower() and not output.is_dir()
    recordings = split_recordings(predictions)
    if format == "label-studio":
        _save(output, render(recordings, output))
    elif names_a_file and len(recordings) == 1:
        _save(output, render(recordings[0], output))
    else:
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
    common = os.path.commonpath([os.path.dirname(path) for path in paths]) if paths else ""
    names = [os.path.relpath(path, common) for path in paths]
    stems = [os.path.splitext(name)[0] for name in names]
    uses = Counter(stem.casefold() for stem in stems)
    return [s if uses[s.casefold()] == 1 else name for s, name in zip(stems, names, strict=True)]


def _save(target: Path, text: str, *, durable: bool = True) -> None:
    with atomic_write(target, durable=durable) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
