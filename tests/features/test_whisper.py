import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

import subtone
from subtone.audio.decode import read
from subtone.errors import SubtoneError, UsageError
from subtone.features.base import EncoderOptions
from subtone.features.whisper.batched import BatchedEncoder
from subtone.features.whisper.checkpoints import Checkpoint
from subtone.features.whisper.features import Whisper
from subtone.features.whisper.spectrogram import log_mel

NAME = "whisper-tiny"


@pytest.fixture(scope="module")
def checkpoint():
    return Checkpoint(NAME).fetch()


@pytest.fixture
def spectrograms(speech):
    return [log_mel(read(file), bands=80) for file in speech["file"][:5]]


def open_whisper(**options):
    return Whisper(NAME, EncoderOptions(device="cpu", **options))


def test_the_spectrogram_is_that_of_transformers(speech):
    from transformers import WhisperFeatureExtractor

    samples = read(speech["file"][0])[:16000]
    theirs = WhisperFeatureExtractor()(samples, sampling_rate=16000, padding=False)
    np.testing.assert_allclose(log_mel(samples, bands=80).T, theirs.input_features[0], atol=1e-3)


def test_the_export_is_the_encoder_of_transformers_on_the_clips_own_length(
    checkpoint, spectrograms
):
    from transformers import WhisperModel

    reference = WhisperModel.from_pretrained(checkpoint).encoder
    spectrogram = torch.from_numpy(spectrograms[0]).T[None]
    gelu, expected = torch.nn.functional.gelu, []
    for layer in reference.layers[:2]:
        layer.fc2.register_forward_pre_hook(lambda _, args: expected.append(args[0][0].mean(dim=0)))
    with torch.inference_mode():
        x = gelu(reference.conv2(gelu(reference.conv1(spectrogram)))).mT
        x = x + reference.embed_positions.weight[: x.shape[1]]
        for layer, step in zip(reference.layers, (1, 1, 2, 2), strict=True):
            x = layer(x[:, ::step], None)
            frames = torch.nn.functional.layer_norm(x[0], x.shape[-1:])
            expected.append(frames.mean(dim=0))

    ours = open_whisper(precision="float32")._encoder(spectrograms[:1])
    np.testing.assert_allclose(ours[0], torch.cat(expected), atol=2e-3)


def test_a_padded_batch_gives_what_single_clips_do(checkpoint, spectrograms):
    clips = [*spectrograms, *(spectrograms[0][:-cut] for cut in (2, 4, 6, 8))]
    batched = BatchedEncoder(checkpoint, device="cpu", precision="float32")
    whisper = open_whisper(precision="float32")
    np.testing.assert_allclose(batched(clips), whisper._encoder(clips), atol=2e-3)
    assert batched.weights == whisper.weights


def test_int8_leaves_each_clip_nearest_to_itself(speech):
    clips = [read(file) for file in speech["file"][:12]]
    exact = open_whisper(precision="float32").describe_batch(clips)
    rounded = open_whisper().describe_batch(clips)
    assert np.std(rounded - exact) < 0.3 * np.std(exact - exact.mean(axis=0))


def test_a_clip_does_not_depend_on_its_neighbours(speech):
    together = subtone.extract(speech.head(5), features=NAME, cache=False)
    alone = subtone.extract(speech.iloc[[3]], features=NAME, cache=False)
    np.testing.assert_array_equal(
        together.filter(like="layer").iloc[3], alone.filter(like="layer").iloc[0]
    )


def test_a_lone_click_and_the_longest_window_have_features():
    click = np.zeros(8000, np.float32)
    click[0] = 1
    longest = np.random.default_rng(0).normal(size=30 * 16000).astype(np.float32)
    assert np.isfinite(open_whisper().describe_batch([click, longest])).all()


def test_the_export_holds_no_path_of_this_machine():
    graph = open_whisper().portable_encoder()
    assert sys.prefix.encode() not in graph
    assert b".py" + b'", line' not in graph


def test_a_damaged_export_is_made_again(speech):
    samples = read(speech["file"][0])
    before = open_whisper().describe(samples)
    Checkpoint(NAME).converted(version=Whisper.version, precision="int8").write_bytes(b"damage")
    np.testing.assert_array_equal(open_whisper().describe(samples), before)


def test_weights_from_a_folder_are_the_same_features(checkpoint, tmp_path):
    shutil.copytree(checkpoint, tmp_path / "weights")
    assert open_whisper(weights=tmp_path / "weights").definition == open_whisper().definition


def test_a_wrong_weights_folder_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"needs config\.json and model\.safetensors"):
        open_whisper(weights=tmp_path)
    (tmp_path / "model.safetensors").touch()
    (tmp_path / "config.json").write_text(json.dumps({"encoder_layers": 1}))
    with pytest.raises(UsageError, match="is not that of whisper-tiny"):
        open_whisper(weights=tmp_path)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has CUDA")
def test_asking_for_cuda_without_it_is_an_error(speech):
    with pytest.raises(SubtoneError, match="CUDA is not available"):
        subtone.extract(speech, device="cuda")


def test_with_no_network_only_a_model_that_carries_its_encoder_predicts(speech, tmp_path):
    model = subtone.train(speech.groupby("label").head(2), features=NAME, method="svm")
    model.save(tmp_path / "plain.subtone")
    model.with_encoder().save(tmp_path / "carrying.subtone")
    empty = str(tmp_path / "empty")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": empty, "SUBTONE_CACHE": empty}

    def predict(name):
        command = [sys.executable, "-m", "subtone", "predict", tmp_path / name, speech["file"][0]]
        return subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)

    refused, done = predict("plain.subtone"), predict("carrying.subtone")
    assert refused.returncode == 1
    assert "--weights" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert f",{model.predict(speech['file'][0])['label'][0]}," in done.stdout


def test_asking_for_int8_means_the_cpu_even_beside_a_gpu(monkeypatch):
    monkeypatch.setattr("subtone.runtime._cuda_works", lambda: True)
    assert Whisper(NAME, EncoderOptions()).precision == "float16"
    assert Whisper(NAME, EncoderOptions(precision="int8")).precision == "int8"
