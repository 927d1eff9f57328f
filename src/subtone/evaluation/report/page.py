"""Filling in the report's template."""

import base64
import logging
import math
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from subtone import __version__
from subtone.audio.decode import read
from subtone.audio.encode import to_opus
from subtone.errors import AudioError
from subtone.evaluation import plots, scores, text
from subtone.evaluation.findings import Evaluation, Result
from subtone.evaluation.report import figures
from subtone.features.records import Request, make_requests
from subtone.files import PathLike, atomic_write, check_output

MOST_MISTAKES = 15
MOST_SPEAKERS = 30
LONGEST_PLAYED_SECONDS = 30
CLIPS_PER_CALIBRATION_BIN = 20

log = logging.getLogger(__name__)


def write_report(evaluation: Evaluation, path: PathLike, *, audio: bool = False) -> None:
    check_output(path, evaluation.dataset.clips["path"])
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"figure": _figure, "interval": text.interval, "counted": text.counted}
    main = evaluation.main
    bins, speakers = _calibration(main), main.by_speaker.sort_values("uar", kind="stable")
    page = templates.get_template("report.html").render(
        version=__version__,
        evaluation=evaluation,
        main=main,
        title=text.title(main),
        accuracy=main.summary()["accuracy"],
        colours={name: plots.look(index)["color"] for index, name in enumerate(main.classes)},
        classes=main.by_class.itertuples(),
        speakers=list(speakers.head(MOST_SPEAKERS).itertuples()),
        speaker_count=len(speakers),
        confusion=figures.confusion(main),
        curve=figures.learning_curve(evaluation.results),
        calibration=figures.calibration(bins),
        calibration_error=scores.calibration_error(bins),
        map=figures.clip_map(evaluation),
        most_on_map=figures.MOST_CLIPS_ON_MAP,
        mistakes=_worst_mistakes(main, audio=audio),
        audio=audio,
    )
    with atomic_write(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _figure(value: float) -> str:
    return "\N{EN DASH}" if math.isnan(value) else f"{value:.1f}"


def _calibration(result: Result) -> pd.DataFrame:
    right = result.predicted == result.clips["label"].to_numpy(dtype=object)
    bins = int(np.clip(len(result.clips) // CLIPS_PER_CALIBRATION_BIN, 2, 10))
    return scores.calibration(result.probabilities.max(axis=-1).ravel(), right.ravel(), bins=bins)


def _worst_mistakes(result: Result, *, audio: bool) -> list[dict[str, Any]]:
    """List the clips on which a wrong class leads the true one by most, over all draws."""
    clips, probabilities = result.clips, result.probabilities.mean(axis=0)
    truth = pd.Index(result.classes).get_indexer(pd.Index(clips["label"]))
    for_truth = probabilities[np.arange(len(clips)), truth]
    lead = probabilities.max(axis=1) - for_truth
    rows = [row for row in np.argsort(-lead, kind="stable")[:MOST_MISTAKES] if lead[row] > 0]
    return [
        {
            # A report is for sharing, and folders' names are often people's.
            "file": PureWindowsPath(clips["file"].iloc[row]).name,
            "start": request.start,
            "end": request.end,
            "voice": clips["voice"].iloc[row],
            "label": clips["label"].iloc[row],
            "for_label": 100 * for_truth[row],
            "predicted": result.classes[probabilities[row].argmax()],
            "confidence": 100 * probabilities[row].max(),
            "sound": _sound(request) if audio else None,
        }
        for row, request in zip(rows, make_requests(clips.iloc[rows]), strict=True)
    ]


def _sound(request: Request) -> str | None:
    assert isinstance(request.source, Path)
    start = request.start or 0
    end = request.end and min(request.end, start + LONGEST_PLAYED_SECONDS)
    try:
        samples = read(request.source, start=start, end=end, channel=request.channel)
    except AudioError as error:
        log.warning("The report cannot play %s: %s", request.source, error)
        return None
    return base64.b64encode(to_opus(samples)).decode()
