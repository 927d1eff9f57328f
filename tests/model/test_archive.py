import json
import sys
import zipfile
from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import subtone
from subtone.errors import ModelError
from subtone.features.is09 import IS09
from subtone.model import archive


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "my.subtone"
    model.save(path)
    return path


def rewrite(source, target, **members):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            change = members.get(name.partition(".")[0], lambda content: content)
            new.writestr(name, change(old.read(name)))
    return target


def test_a_loaded_model_predicts_the_same(model, saved, speech):
    loaded = subtone.load(saved)
    assert loaded.info() == model.info()
    for adapt in (False, True):
        pd.testing.assert_frame_equal(
            loaded.predict(speech, adapt=adapt), model.predict(speech, adapt=adapt)
        )


@settings(max_examples=25)
@given(classes=st.lists(st.text(min_size=1), min_size=7, max_size=7, unique=True).map(tuple))
def test_any_class_names_survive(model, saved, classes):
    path = saved.with_name("renamed.subtone")
    replace(model, classifier=replace(model.classifier, classes=classes)).save(path)
    assert subtone.load(path).classes == list(classes)


@settings(max_examples=150)
@given(place=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255), cut=st.booleans())
def test_damage_is_refused_or_harmless(model, saved, place, flip, cut):
    content = bytearray(saved.read_bytes())
    position = int(place * len(content))
    content[position] ^= flip
    path = saved.with_name("damaged.subtone")
    path.write_bytes(content[:position] if cut else content)
    try:
        loaded = subtone.load(path)
    except ModelError:
        return
    assert (loaded.classifier.graph, loaded.info()) == (model.classifier.graph, model.info())


def test_a_newer_format_is_refused(saved, tmp_path):
    def newer(content):
        return json.dumps(json.loads(content) | {"format_version": archive.FORMAT_VERSION + 1})

    with pytest.raises(ModelError, match="Upgrade subtone"):
        subtone.load(rewrite(saved, tmp_path / "new.subtone", model=newer))


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_UNPACKED_BYTES", 5_000_000)
    path = rewrite(saved, tmp_path / "big.subtone", arrays=lambda _: bytes(6_000_000))
    with pytest.raises(ModelError, match="unpacks to more"):
        subtone.load(path)


def test_a_graph_cannot_read_another_file(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def with_outside_tensors(content):
        graph = onnx.load_from_string(content)
        onnx.save(graph, "graph.onnx", save_as_external_data=True, location="outside.bin")
        return (tmp_path / "graph.onnx").read_bytes()

    path = rewrite(saved, tmp_path / "reaching.subtone", classifier=with_outside_tensors)
    assert (tmp_path / "outside.bin").stat().st_size > 0
    with pytest.raises(ModelError, match="damaged"):
        subtone.load(path)


def test_a_damaged_carried_encoder_is_a_clear_error(model):
    features = replace(model.features, definition="whisper-tiny/1/0")
    with pytest.raises(ModelError, match="encoder that the model carries is damaged"):
        replace(model, features=features, encoder=b"junk").predict_signal(np.ones(8000), 16000)


def test_changed_features_are_never_given_to_an_old_model(saved, speech, monkeypatch):
    monkeypatch.setattr(IS09, "version", IS09.version + 1)
    with pytest.raises(ModelError, match="Train it again"):
        subtone.load(saved).predict(speech)


def test_the_file_names_nothing_on_this_machine(saved, speech):
    content = saved.read_bytes()
    assert sys.prefix.encode() not in content
    assert speech["file"][0].rpartition("/")[0].encode() not in content


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"none\.subtone: No such file"):
        subtone.load(tmp_path / "none.subtone")
