"""Opening the clips that a command names, and keeping its outputs off them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from subtone.clips.read import Clips, read_clips
from subtone.features.tables import FeatureTable, is_feature_table
from subtone.files import check_output


def open_clips(sources: Sequence[Path], *, outputs: Iterable[Path | None], **reading: Any) -> Clips:
    """Read the clip table, or pass a feature table on as it is. No output may be an input."""
    clips: Clips
    if len(sources) == 1 and is_feature_table(sources[0]):
        clips = FeatureTable(sources[0], reading.get("column"))
    else:
        clips = read_clips(list(sources), **reading)
    recordings = clips["path"] if isinstance(clips, pd.DataFrame) else []
    for output in filter(None, outputs):
        check_output(output, [*sources, *recordings])
    return clips
