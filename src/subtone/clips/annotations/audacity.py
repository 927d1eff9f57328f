"""Audacity label tracks."""

import logging
import re
from pathlib import Path

from subtone.clips.annotations.tiers import Record, Recording
from subtone.clips.paths import is_audio_name
from subtone.clips.sheet import table_format
from subtone.clips.text import lines_of, read_text
from subtone.errors import TableError

_TIME = r"-?\d[\d.,]*(?:[eE][-+]?\d+)?"
_LABEL = re.compile(rf"\s*(?P<start>{_TIME})[ \t]+(?P<end>{_TIME})(?:[ \t](?P<label>.*))?")

log = logging.getLogger(__name__)


def read(path: Path, column: str | None) -> list[Record] | None:
    """Return ``None`` for a text file that is not a label track, and so may be a table."""
    if table_format(path) != "delimited":
        return None
    lines = list(lines_of(read_text(path).content))
    if lines and not _is_label(lines[0][1]):
        return None
    records, points = [], 0
    for number, line in lines:
        if line.startswith("\\"):  # The frequency range of the label above.
            continue
        origin = f"{path}, line {number}"
        if not (found := _LABEL.fullmatch(line)):
            raise TableError(f"{origin}: expected a start, an end and a label.")
        if found[1] == found[2]:
            points += 1
        else:
            records.append(found.groupdict() | {"origin": origin})
    if points:
        log.warning("%s: left out %d labels that mark a point, not a stretch.", path, points)
    return records


def _is_label(line: str) -> bool:
    return bool(_LABEL.fullmatch(line)) and not any(map(is_audio_name, line.split("\t")))


def render(recording: Recording, output: Path) -> str:
    spans = sorted(recording.spans, key=lambda span: span[:2])
    return "".join(f"{s.start:.6f}\t{s.end:.6f}\t{' '.join(s.label.split())}\n" for s in spans)
