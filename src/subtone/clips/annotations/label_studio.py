"""Label Studio's JSON tasks. Addresses in them are looked for on disk, and never fetched."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from subtone.clips.annotations.tiers import Record, Recording, Span, choose_names
from subtone.clips.columns import role_of
from subtone.clips.paths import Finder, is_audio_name, relative_names
from subtone.clips.text import read_text, reading
from subtone.errors import TableError

MODEL_VERSION = "subtone"
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")

Json = dict[str, Any]


def read(path: Path, column: str | None) -> list[Record]:
    text = read_text(path).content
    with reading(path, "JSON"):
        tasks = json.loads(text)
    finder = Finder(str(path.parent))
    parsed = []
    for number, task in enumerate(tasks if isinstance(tasks, list) else [tasks], start=1):
        try:
            about = _about(task["data"], finder) | {"origin": f"{path}, task {number}"}
            parsed.append((about, list(_labels(task))))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise TableError(
                f"{path}, task {number}: expected a Label Studio task, with its audio under "
                "'data'. Export the project as JSON, not JSON-MIN."
            ) from None
    controls = choose_names((name for _, labels in parsed for name, _ in labels), column, path)
    return [
        about | cells
        for about, labels in parsed
        for cells in [cells for name, cells in labels if name in controls] or [{}]
    ]


def _about(data: Json, finder: Finder) -> Json:
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    addresses = [value for value in texts.values() if is_audio_name(_local_name(value))]
    addresses += [value for key, value in texts.items() if role_of(key) == "file" or key == "url"]
    name = _local_name(addresses[0])
    base = name.rpartition("/")[2]
    names = (name, base, _UPLOAD_PREFIX.sub("", base))
    speaker = next((value for key, value in data.items() if role_of(key) == "speaker"), None)
    return {"file": next((n for n in names if n and finder.find(n)), name), "speaker": speaker}


def _local_name(address: str) -> str:
    if "://" not in address and not address.startswith("/data/"):
        return address
    parts = urlsplit(address)
    return parse_qs(parts.query).get("d", [unquote(parts.path)])[0]


def _labels(task: Json) -> Iterator[tuple[str, Json]]:
    """Yield each label with its control's name. A model's guesses are not people's labels."""
    ours = [p for p in task.get("predictions") or [] if isinstance(p, dict)]
    ours = [p for p in ours if p.get("model_version") == MODEL_VERSION]
    for annotation in task.get("annotations", task.get("completions", ours)) or []:
        for result in [] if annotation.get("was_cancelled") else annotation["result"]:
            value = result.get("value", {})
            cells = {"start": value.get("start"), "end": value.get("end"), **_ours(result)}
            labels = value.get("labels") or value.get("choices") or []
            for label in labels if isinstance(labels, list) else [labels]:
                yield str(result["from_name"]), cells | {"label": label}


def _ours(result: Json) -> Json:
    """Label Studio has no place for a region's speaker, and its own channel is only for show."""
    return {
        key: value
        for key, value in (result.get("meta") or {}).items()
        if key in ("speaker", "channel")
    }


def render(recordings: list[Recording], output: Path) -> str:
    files = relative_names(
        [r.file for r in recordings], [r.path for r in recordings], str(output.parent)
    )
    tasks = [
        {
            "data": {"audio": "/data/local-files/?d=" + quote(os.fsencode(file))},
            "predictions": [
                {
                    "model_version": MODEL_VERSION,
                    "result": [_region(i, s) for i, s in enumerate(r.spans)],
                }
            ],
        }
        for file, r in zip(files, recordings, strict=True)
    ]
    return json.dumps(tasks, ensure_ascii=False, indent=1) + "\n"


def _region(number: int, span: Span) -> Json:
    meta = {"speaker": span.speaker, "channel": span.channel}
    return {
        "id": f"region{number}",
        "from_name": "label",
        "to_name": "audio",
        "type": "labels",
        "value": {"start": span.start, "end": span.end, "labels": [span.label]},
        "score": span.confidence,
        "meta": {key: value for key, value in meta.items() if value is not None},
    }
