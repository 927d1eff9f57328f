from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from subtone.web import labelling, serving
from subtone.web.limits import Limits

MARKUP = "<img src=x onerror=alert(1)>"


def clip_on(page):
    return page.wait_for_selector("#desk[aria-busy=false][data-clip]").get_attribute("data-clip")


def press(page, key):
    """Press a key that leads to another clip, and return the one that was on show."""
    clip = clip_on(page)
    page.keyboard.press(key)
    expect(page.locator("#desk")).not_to_have_attribute("data-clip", clip)
    return clip


def name_class(page, name):
    clip_on(page)
    page.keyboard.press("n")
    page.keyboard.type(name)
    press(page, "Enter")
    expect(page.locator("#classes")).to_contain_text(name)


def test_labelling_by_keyboard_alone(host, visit, start_session, table, labels_in):
    session = start_session(table)
    page = visit(host(labelling.create_app(session)))
    expect(page.locator("#waveform svg").first).to_be_visible()
    name_class(page, "sunny")  # Its letters are command keys too.
    name_class(page, MARKUP)
    labelled = press(page, "1")
    assert sorted(labels_in(table)) == [MARKUP, "sunny", "sunny"]
    assert page.locator("main img").count() == 0

    skipped = press(page, "s")
    page.reload()
    press(page, "u")
    assert press(page, "u") == skipped
    assert clip_on(page) == labelled
    assert sorted(labels_in(table)) == [MARKUP, "sunny"]

    page.keyboard.press("r")
    page.wait_for_function("() => document.querySelector('audio').currentTime > 0")
    session.wait()
    expect(page.locator("#guess")).to_be_empty()
    page.keyboard.press("g")
    expect(page.locator("#guess")).to_contain_text("sunny")
    press(page, "2")
    expect(page.locator("#guess")).to_be_empty()
    expect(page.locator("#total")).to_have_text("3 of 12 clips")
    page.keyboard.press("m")
    expect(page.locator("#training")).to_contain_text("clips.subtone with 3 labels")
    assert pd.read_csv(table)["note"].tolist() == [f"take {n}" for n in range(12)]


def test_two_tabs_label_every_clip_between_them(host, visit, start_session, table, labels_in):
    client = host(labelling.create_app(start_session(table, classes=["calm"])))
    first, second = visit(client), visit(client)
    assert press(first, "1") != press(second, "1")
    while clip_on(first):
        press(first, "1")
    expect(first.locator("#title")).to_contain_text("Every clip")
    assert labels_in(table) == ["calm"] * 12


def test_the_page_stays_on_a_clip_whose_label_is_not_on_disk(host, visit, start_session, table):
    page = visit(host(labelling.create_app(start_session(table, classes=["calm"]))))
    clip = clip_on(page)
    moved = table.rename(table.with_name("moved.csv"))
    page.keyboard.press("1")
    expect(page.locator("#problem")).to_contain_text("clips.csv")
    assert clip_on(page) == clip
    moved.rename(table)
    press(page, "1")
    expect(page.locator("#problem")).to_be_hidden()


@pytest.fixture
def server(host, model):
    classifier = replace(model.classifier, classes=(*model.classes[:-1], MARKUP))
    return host(serving.create_app(replace(model, classifier=classifier), Limits()))


def test_a_chosen_file_gets_a_timeline(visit, server, interview):
    page = visit(server)
    expect(page.locator("#classes")).to_contain_text(MARKUP)
    upload = {"name": f"{MARKUP}.wav", "mimeType": "audio/wav", "buffer": interview.read_bytes()}
    with page.expect_file_chooser() as chooser:
        page.locator("#choose").press("Enter")
    chooser.value.set_files(upload)
    expect(page.locator("#title")).to_have_text(upload["name"])
    rows = server.post("/predict", content=upload["buffer"]).json()
    expect(page.locator(".stretch")).to_have_text([row["label"] for row in rows])
    assert page.locator("main img").count() == 0
    page.locator("#rows button").last.press("Enter")
    assert page.evaluate("() => document.querySelector('audio').currentTime") >= rows[-1]["start"]


def test_dropped_files_and_the_microphone(visit, server, speech):
    page = visit(server, "?token=none-needed")
    drop = """([name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    expect(page.locator("#classes")).not_to_be_empty()
    page.evaluate(drop, ["notes.txt", list(b"These are notes." * 9)])
    expect(page.locator("#problem")).to_contain_text("Cannot read the audio")
    page.evaluate(drop, ["a.wav", list(Path(speech["file"][0]).read_bytes()[:40_000])])
    expect(page.locator("#title")).to_have_text("a.wav")

    page.locator("#record").press("Enter")
    expect(page.locator("#record")).to_have_text("Stop recording")
    page.wait_for_timeout(1000)
    page.locator("#record").press("Enter")
    expect(page.locator("#title")).to_have_text("Microphone")
    expect(page.locator("#problem")).to_be_hidden()


def test_the_reference_opens_behind_a_token(host, visit, model):
    client = host(serving.create_app(model, Limits()), token="open-sesame")
    page = visit(client, "docs?token=open-sesame")
    expect(page.locator("#reference")).to_contain_text("POST /predict")
    assert "token" not in page.url
