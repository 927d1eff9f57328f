import re

import subtone
from subtone.evaluation.demo import demo_clips, tour


def test_the_embedded_corpus_is_whole_small_and_credited():
    clips, folder = subtone.read_clips(demo_clips()), demo_clips().parent
    assert (len(clips), clips["speaker"].nunique(), clips["label"].nunique()) == (535, 10, 7)
    assert sum(file.stat().st_size for file in folder.iterdir()) < 4_000_000
    assert "Burkhardt" in (folder / "README.md").read_text()


def test_the_demo_scores_saves_and_predicts_and_overwrites_nothing(run, monkeypatch, tmp_path):
    clips = subtone.read_clips(demo_clips())
    monkeypatch.setattr(tour, "demo_clips", lambda: clips.groupby(["speaker", "label"]).head(1))
    monkeypatch.setattr(tour, "LABELS_PER_CLASS", 3)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo.subtone").write_text("mine")
    result = run("demo", "--features", "is09")
    assert result.exit_code == 0
    scores = dict(re.findall(r"^(\S+).* ([\d.]+) +[\d.]+ to [\d.]+$", result.stdout, re.MULTILINE))
    assert set(scores) == {"SS-AE", "labels", "guided,"}
    assert float(scores["guided,"]) > 100 / 7
    assert (tmp_path / "demo.subtone").read_text() == "mine"
    assert subtone.load(tmp_path / "demo-2.subtone").info()["labelled"]["anger"] == 3
