import tracemalloc
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from subtone.errors import UsageError
from subtone.evaluation.summary import summarise
from subtone.evaluation.timeline import plot_timeline


def predictions(*rows):
    table = pd.DataFrame(rows, columns=["file", "speaker", "start", "end", "label"])
    status = np.where(table["label"].notna(), "ok", "unreadable")
    return table.assign(confidence=0.8, status=status, **{"p_$a$": 0.8, "p__b": 0.2})


def test_shares_are_of_labelled_time_by_file_and_then_by_speaker():
    summary = summarise(
        predictions(
            ("one.wav", "x", 0, 6, "$a$"),
            ("one.wav", "x", 6, 7, "_b"),
            ("one.wav", "x", 8, 9, "_b"),
            ("two.wav", "x", 0, 12, "_b"),
            ("bad.wav", None, 0, None, None),
        )
    )
    assert summary["by"].tolist() == ["file", "file", "file", "speaker"]
    assert summary["seconds"].tolist() == [8, 12, 0, 20]
    assert summary["no_label"].tolist() == [0, 0, 1, 0]
    assert summary["label"].fillna("").tolist() == ["$a$", "_b", "", "_b"]
    np.testing.assert_array_equal(summary["share_$a$"], [0.75, 0, np.nan, 0.3])


def test_a_long_recording_is_drawn_in_little_memory_with_names_as_text(write_wav, tmp_path):
    seconds = 1200
    long = str(write_wav(tmp_path / "long.wav", np.tile([0.5, -0.5], seconds * 4000), rate=8000))
    missing = str(tmp_path / "missing.wav")
    rows = [(long, "x", 0, 600, "$a$"), (long, "x", 700, 900, "_b"), (missing, "y", 0, None, None)]
    tracemalloc.start()
    plot_timeline(predictions(*rows), [long, missing], tmp_path / "plot.svg")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < seconds * 16000 * 4 / 3
    texts = [each.text for each in ElementTree.parse(tmp_path / "plot.svg").iterfind(".//{*}text")]
    assert texts.count("$a$") == texts.count("_b") == 2
    assert "20:00" in texts
    assert any(text.endswith("unreadable") for text in texts)


def test_an_unknown_image_format_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"\.png"):
        plot_timeline(predictions(), [], tmp_path / "plot.docx")
