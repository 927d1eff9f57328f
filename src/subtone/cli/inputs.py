"""Opening the clips that a command names, and keeping its outputs off them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from subtone.clips import annotations
from subtone.clips.read import Source, read_clips, read_unlabelled
from subtone.errors import UsageError
from subtone.features.tables import FeatureTable, is_feature_table
from subtone.files import check_output


def open_clips(
    sources: Sequence[Path],
    *,
    outputs: Iterable[Path | None],
    with_labels: bool = True,
    **reading: Any,
) -> Source:
    """Read the clip table, or pass a feature table on as it is. No output may be an input."""
    if is_feature_table(sources):
        if reading.get("split_channels") or reading.get("labels_from_folders"):
            raise UsageError(f"{sources[0]} is a feature table, with no channels or folders.")
        protect_inputs(sources, [], outputs=outputs)
        return FeatureTable(sources[0], reading.get("column"))
    clips = read_clips(sources, **reading) if with_labels else read_unlabelled(sources, **reading)
    protect_inputs(sources, clips["path"], outputs=outputs)
    return clips


def open_pools(
    pools: Sequence[Path] | None, *, outputs: Sequence[Path | None], split_channels: bool
) -> list[Source]:
    """Open each ``--unlabelled`` on its own, without reading its labels."""
    return [
        open_clips([pool], outputs=outputs, with_labels=False, split_channels=split_channels)
        for pool in pools or ()
    ]


def protect_inputs(
    sources: Sequence[Path], recordings: Iterable[str], *, outputs: Iterable[Path | None]
) -> None:
    kaldi_files = [file for source in sources for file in annotations.kaldi_files(source)]
    for output in filter(None, outputs):
        check_output(output, [*sources, *kaldi_files, *recordings])
        if annotations.is_beside(output, recordings):
            raise UsageError(
                f"{output} holds a recording's annotations. Remove it, or choose another name."
            )
