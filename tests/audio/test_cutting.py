import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subtone.audio import RATE
from subtone.audio.cutting import cut, windows
from subtone.audio.degrade import add_noise
from subtone.audio.speech import has_speech


def spans(stretches):
    return np.array([(offset, offset + len(samples)) for offset, samples in stretches])


def share_kept(speech, found):
    return sum(np.sum(speech[start:stop] ** 2.0) for start, stop in found) / np.sum(speech**2.0)


def count_overlaps(clips, found):
    """Count the clips that each utterance holds more than 0.3 s of."""
    (starts, stops), (firsts, lasts) = found.T[:, :, None] / RATE, clips.T
    return np.sum(np.minimum(stops, lasts) - np.maximum(starts, firsts) > 0.3, axis=1)


@pytest.mark.parametrize(
    ("pause", "noise", "snr"),
    [
        (0.4, "white noise", 200),
        (3, "white noise", 200),
        (0.5, "white noise", 20),
        (1, "coloured noise", 10),
        (1, "rumble", 5),
        (1, "hum and hiss", 10),
        (1, "swelling noise", 15),
    ],
)
def test_joined_clips_come_apart(pause, noise, snr, voices, sounds, rng):
    clean, clips = sounds.join(voices, pause=pause)
    noisy = add_noise(clean, sounds.NOISES[noise](len(clean), rng), snr=snr)
    found = spans(each for each in cut([noisy]) if has_speech(each.samples))
    assert np.sum(count_overlaps(clips, found) > 1) <= 1
    assert len(found) <= 1.25 * len(clips)
    assert share_kept(clean, found) > 0.999
    assert np.diff(found).sum() / RATE < np.diff(clips).sum() + len(clips)


def test_a_far_quieter_speaker_is_kept(voices, sounds):
    turns = [voice * np.float32(0.01 ** (turn % 2)) for turn, voice in enumerate(voices)]
    found = spans(cut([sounds.join(turns, pause=0.5)[0]]))
    assert share_kept(sounds.join(voices, pause=0.5)[0], found) > 0.995


@pytest.mark.parametrize("longest", [1, 2.5, 30])
def test_speech_without_pauses_is_cut_to_length(longest, voices):
    talk = np.concatenate([voice[RATE // 4 : -RATE // 4] for voice in voices])
    found = spans(cut([talk], longest=longest))
    assert RATE / 4 <= np.diff(found).min() <= np.diff(found).max() <= longest * RATE
    assert share_kept(talk, found) > 0.999


def test_a_short_recording_is_cut_only_on_request(voices, sounds):
    joined, clips = sounds.join(voices[:3], pause=1)
    assert spans(cut([joined])).tolist() == [[0, len(joined)]]
    assert count_overlaps(clips, spans(cut([joined], always=True))).tolist() == [1, 1, 1]
    assert spans(cut([], always=True)).tolist() == [[0, 0]]


def test_featureless_sound_is_left_to_the_speech_check(rng):
    noise = rng.standard_normal(200 * RATE, np.float32)
    found = spans(cut([noise]))
    assert np.diff(found).sum() == len(noise)
    assert np.diff(found).max() <= 30 * RATE


def test_one_utterance_in_minutes_of_hiss_is_found(voices, rng):
    clean = np.pad(voices[0], (84 * RATE, 70 * RATE))
    noisy = clean + rng.normal(0, 0.003, len(clean)).astype(np.float32)
    (found,) = spans(each for each in cut([noisy]) if has_speech(each.samples))
    assert share_kept(clean, [found]) > 0.999
    assert found[1] - found[0] < len(voices[0]) + RATE / 2


@settings(max_examples=15)
@given(
    parts=st.lists(st.tuples(st.integers(0, 34), st.floats(0.02, 1), st.floats(0, 9)), min_size=1),
    longest=st.sampled_from([1, 3.3, 30]),
    blocks=st.integers(2, 300),
)
def test_stretches_are_in_order_whatever_the_blocks(voices, parts, longest, blocks):
    audio = np.concatenate(
        [
            np.pad(voices[index][: round(share * len(voices[index]))], (0, round(pause * RATE)))
            for index, share, pause in parts * 4
        ]
    )
    stretches = list(cut(np.array_split(audio, blocks), longest=longest, always=True))
    found = spans(stretches)
    np.testing.assert_array_equal(found, spans(cut([audio], longest=longest, always=True)))
    assert (np.diff(found.ravel()) >= 0).all()
    assert np.diff(found).max() <= longest * RATE
    assert share_kept(audio, found) > 0.99
    for offset, samples in stretches:
        np.testing.assert_array_equal(samples, audio[offset : offset + len(samples)])


def test_an_hour_is_cut_in_flat_memory(voices):
    block = np.pad(voices[0], (0, 6 * RATE - len(voices[0])))
    tracemalloc.start()
    count = sum(1 for _ in cut(itertools.repeat(block, 600)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 600
    assert peak < 80e6


@given(length=st.integers(0, 2000), blocks=st.integers(1, 20))
def test_windows_cover_everything_evenly(length, blocks):
    audio = np.arange(length, dtype=np.float32)
    stretches = list(windows(np.array_split(audio, blocks), seconds=0.01))
    np.testing.assert_array_equal(np.concatenate([each.samples for each in stretches]), audio)
    for offset, samples in stretches:
        assert min(length, 80) <= len(samples) <= 160
        assert not length or samples[0] == offset
