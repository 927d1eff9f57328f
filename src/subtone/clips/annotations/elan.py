"""ELAN annotation files."""

import mimetypes
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from pympi import Elan

from subtone.clips import limits
from subtone.clips.annotations.tiers import Record, Recording, Span, Tier, arrange_tiers, to_records
from subtone.clips.paths import relative_names
from subtone.clips.text import printable, reading

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read(path: Path, column: str | None) -> list[Record]:
    with reading(path, "an ELAN file"):
        limits.check_size(path, path.stat().st_size, limits.MAX_MARKUP_BYTES)
        document = Elan.Eaf(str(path.absolute()), suppress_version_warning=True)
        media = sorted(
            document.media_descriptors, key=lambda m: "audio" not in m.get("MIME_TYPE", "")
        )
        first = media[0] if media else {}
        links = [first[key] for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL") if first.get(key)]
        origin = int(first.get("TIME_ORIGIN") or 0)
        tiers = [_read_tier(document, name, origin) for name in document.tiers]
    links = list(dict.fromkeys([*links, *map(unquote, links)]))
    return [record | {"file": links} for record in to_records(path, tiers, column, "annotation")]


def _read_tier(document: Any, name: str, origin: int) -> Tier:
    aligned, referring, attributes, _ = document.tiers[name]
    labels = {key: entry[2] for key, entry in aligned.items()}
    labels |= {key: entry[1] for key, entry in referring.items()}
    spans = []
    for key, label in labels.items():
        # A slot that is not aligned has no time; infinity gets it refused if its tier is chosen.
        times = [document.timeslots[slot] for slot in _slots(document, key)]
        start, end = (float("inf") if time is None else (time + origin) / 1000 for time in times)
        spans.append(Span(start, end, label or ""))
    return Tier(name, spans, attributes.get("PARTICIPANT") or None)


def _slots(document: Any, key: str) -> tuple[str, str]:
    """Follow references up to the annotation that has times."""
    for _ in document.tiers:
        aligned, referring, *_ = document.tiers[document.annotations[key]]
        if key in aligned:
            return aligned[key][:2]
        key = referring[key][0]
    raise ValueError("its annotations refer to each other in a circle")


def render(recording: Recording, output: Path) -> str:
    document = Elan.Eaf(author="subtone")
    document.remove_tier("default")
    (relative,) = relative_names([Path(recording.path).name], [recording.path], str(output.parent))
    is_wav = recording.path.lower().endswith(".wav")
    document.add_linked_file(
        Path(recording.path).as_uri(),
        relpath=printable(relative if relative.startswith("..") else f"./{relative}"),
        mimetype="audio/x-wav" if is_wav else mimetypes.guess_type(relative)[0] or "audio/*",
    )
    for name, spans, speaker in arrange_tiers(recording.spans):
        document.add_tier(name, part=speaker)
        for span in spans:
            start = round(span.start * 1000)
            document.add_annotation(name, start, max(round(span.end * 1000), start + 1), span.label)
    markup = ElementTree.tostring(Elan.to_adocument(document, True), encoding="unicode")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_XML.sub("\ufffd", markup)
