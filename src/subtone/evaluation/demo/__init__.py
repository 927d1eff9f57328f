"""The speech that is embedded in the package, and the tour of subtone that runs on it."""

from pathlib import Path

CREDIT = (
    "Berlin EMO-DB, by Burkhardt, Paeschke, Rolfes, Sendlmeier and Weiss (2005), "
    "CC BY 4.0, compressed"
)


def demo_clips() -> Path:
    """Return the clip table of the embedded EMO-DB: 535 clips, 10 speakers and 7 classes."""
    return Path(__file__).with_name("emodb") / "clips.csv"
