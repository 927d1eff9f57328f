"""Audacity label tracks."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from subtone.clips.annotations.tiers import Recording, find_audio
from subtone.clips.paths import is_audio_name
from subtone.clips.sheet import Sheet, from_records, table_format
from subtone.clips.text import lines_of, read_text
from subtone.errors import TableError

_LABEL = re.compile(r"\s*(-?\d[\d.,]*)[ \t]+(-?\d[\d.,]*)(?:[ \t]+(.*))?\s*")

log = logging.getLogger(__name__)


def read(path: Path, column: str | None) -> Sheet | None:
    """Return ``None`` for a text file that is not a label track, and so may be a table."""
    if table_format(path) != "delimited":
        return None
    records, numbers, points = [], [], 0
    audio = ""
    for number, line in lines_of(read_text(path).content):
        found = _LABEL.fullmatch(line)
        if not audio and (not found or any(map(is_audio_name, line.split("\t")))):
            return None
        audio = audio or find_audio(path)
        if line.startswith("\\"):  # The frequency range of the label above.
            continue
        if not found:
            raise TableError(f"{path}, line {number}: expected a start, an end and a label.")
        if found[1] == found[2]:
            points += 1
        else:
            records.append({"file": audio, "start": found[1], "end": found[2], "label": found[3]})
            numbers.append(number)
    if points:
        log.warning("%s: left out %d labels that mark a point, not a stretch.", path, points)
    sheet = from_records(path, records, numbers=numbers, unit="line")
    return replace(sheet, decimal_comma_likely=True)


def render(recording: Recording, output: Path) -> str:
    spans = sorted(recording.spans, key=lambda span: span[:2])
    return "".join(f"{s.start:.6f}\t{s.end:.6f}\t{' '.join(s.label.split())}\n" for s in spans)
