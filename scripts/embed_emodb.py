"""Compress EMO-DB into the package, for ``subtone demo`` and the tests.

    python scripts/embed_emodb.py CLIPS

CLIPS is the corpus's clip table, as ``subtone corpus get emodb`` writes it. Each speaker's clips
are joined into one file, since 535 small files would take a quarter more room on disk.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from subtone.audio import RATE
from subtone.audio.decode import read
from subtone.audio.encode import to_opus
from subtone.clips.read import read_clips
from subtone.evaluation.demo import demo_clips

BIT_RATE = 19_000
OPUS_FRAME = RATE // 50
PAUSE_FRAMES = 3
"""Enough that no clip rings on into the next."""


def join(clips: pd.DataFrame, target: Path) -> pd.DataFrame:
    """Write the clips as one Opus file, and return their rows for the table."""
    parts, rows, position = [], [], 0
    for clip in clips.itertuples():
        samples = read(Path(clip.path))
        span = {"start": position / RATE, "end": (position + len(samples)) / RATE}
        names = {"label": clip.label, "speaker": clip.speaker, "original": Path(clip.path).stem}
        rows.append({"file": target.name, **span, **names})
        parts.append(np.pad(samples, (0, -len(samples) % OPUS_FRAME + PAUSE_FRAMES * OPUS_FRAME)))
        position += len(parts[-1])
    target.write_bytes(to_opus(np.concatenate(parts), bit_rate=BIT_RATE))
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips")
    by_speaker = read_clips(parser.parse_args().clips).groupby("speaker")
    table = demo_clips()
    rows = [join(clips, table.with_name(f"{speaker}.opus")) for speaker, clips in by_speaker]
    pd.concat(rows).to_csv(table, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
