import base64
import re
from html.parser import HTMLParser

import pytest

import subtone
from subtone.audio import RATE
from subtone.audio.decode import read

HOSTILE = ("<script>alert(1)</script>", "$\\frac{", "_x</svg><img src=y>")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_the_report_is_whole_self_contained_and_keeps_names_as_text(run, feature_table, tmp_path):
    table = feature_table(classes=HOSTILE)
    table.assign(file="private/" + table["file"]).to_csv(tmp_path / "t.csv", index=False)
    report = tmp_path / "report.html"
    result = run("evaluate", tmp_path / "t.csv", "--folds", 2, "--draws", 1, "--report", report)
    assert result.exit_code == 0
    page = Page(report)
    headings = {"Learning curve", "Confusion matrix", "Results by class", "Results by speaker"}
    assert {*headings, "Calibration", "Map of the clips", "Worst mistakes"} <= set(page.texts)
    assert page.tags.count("svg") == 4
    assert "guided, labels alone" in page.texts
    assert all(page.texts.count(name) >= 4 for name in HOSTILE)
    assert not {"script", "img", "audio", "link"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    assert not re.search("http:|https:|private/", report.read_text(encoding="utf-8"))


def test_voices_are_in_the_report_only_on_request(speech, model, tmp_path):
    clips = speech.head(4).assign(label=speech["label"][1])
    evaluation = subtone.evaluate(clips, model=model)
    evaluation.save_report(tmp_path / "silent.html")
    assert "base64" not in (tmp_path / "silent.html").read_text(encoding="utf-8")

    evaluation.save_report(tmp_path / "playable.html", audio=True)
    sounds = [link.split(",")[1] for link in Page(tmp_path / "playable.html").links if "," in link]
    wrong = evaluation.predictions.query("label != predicted")
    lengths = sorted(len(read(base64.b64decode(sound))) / RATE for sound in sounds)
    assert lengths
    assert lengths == pytest.approx(sorted(wrong["end"]), abs=0.03)
