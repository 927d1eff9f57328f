import numpy as np
import pytest

from subtone.audio import RATE, degrade


def tone(hertz):
    return np.sin(2 * np.pi * hertz * np.arange(RATE) / RATE).astype(np.float32)


def decibels(samples, reference):
    return 20 * np.log10(samples.std() / reference.std())


def test_noise_is_added_at_the_ratio_asked_for():
    clean, rng = tone(200), np.random.default_rng(0)
    for noise in (degrade.make_noise(RATE, rng), degrade.make_crowd(clean, RATE, rng)):
        added = degrade.add_noise(clean, noise, snr=15) - clean
        assert decibels(added, clean) == pytest.approx(-15, abs=0.01)


def test_an_echo_has_its_strength_and_its_decay():
    click = np.eye(1, RATE, dtype=np.float32)[0]
    response = degrade.reverberate(click, np.random.default_rng(0), seconds=0.5, direct=6)
    assert np.linalg.norm(response[1:]) == pytest.approx(0.5, abs=0.01)
    assert decibels(response[4001:4801], response[1:801]) == pytest.approx(-30, abs=2)


@pytest.mark.parametrize(("hertz", "passes"), [(80, False), (1000, True), (5000, False)])
def test_a_band_passes_only_its_own_frequencies(hertz, passes):
    change = decibels(degrade.limit_band(tone(hertz), low=300, high=3400), tone(hertz))
    assert change > -0.1 if passes else change < -25


def test_compression_is_clear_at_a_fine_step_and_rough_at_a_coarse_one():
    clean = degrade.make_noise(RATE + 7, np.random.default_rng(0))
    fine, coarse = (degrade.compress(clean, step=step) - clean for step in (0.001, 2))
    assert decibels(fine, clean) < -25 < -15 < decibels(coarse, clean) < 0


def test_speed_moves_pitch_and_length_together():
    faster = degrade.change_speed(tone(200), 1.25)
    assert len(faster) == RATE / 1.25
    assert np.abs(np.fft.rfft(faster, RATE)).argmax() == 250
