"""Pitch as in the INTERSPEECH 2009 set: voicing by autocorrelation, F0 from the cepstrum."""

import numpy as np

from subtone.arrays import Floats
from subtone.audio import RATE
from subtone.features.acoustics.frames import Frames, to_lags

HIGHEST_PITCH = 500
VOICED_FROM = 0.55
PEAK_SHARE = 0.6
LARGEST_JUMP = 0.4
# How fast the running mean follows a plausible pitch, and one that jumped.
FOLLOW, FOLLOW_JUMP = 0.3, 0.1

_SHORTEST_LAG = RATE // HIGHEST_PITCH


def voicing_probability(frames: Frames) -> Floats:
    """Return each frame's strongest autocorrelation at a possible period, over its energy."""
    lags = to_lags(frames.power)
    correlation = np.abs(lags[:, _SHORTEST_LAG - 2 :])
    # Only lags on a rise count, so that the slope down from lag 0 does not pass for a period.
    flat = correlation.ravel()
    flat[1:] *= flat[1:] > flat[:-1]
    return correlation[:, 1:].max(axis=1) / np.maximum(lags[:, 0], np.finfo(np.float32).tiny)


def raw_pitch(frames: Frames, voicing: Floats) -> Floats:
    """Return the pitch in Hz of each frame's first strong cepstral peak, and 0 where unvoiced."""
    voiced = np.flatnonzero(voicing >= VOICED_FROM)
    cepstrum = to_lags(_log1p(frames.power[voiced]))
    in_range = cepstrum[:, _SHORTEST_LAG:].copy()
    strong = PEAK_SHARE * (in_range.max(axis=1) + np.abs(cepstrum).mean(axis=1))
    # Neighbours are compared along one long row, which is quicker than along many short ones.
    is_peak, flat = in_range > strong[:, None], in_range.ravel()
    is_peak.ravel()[1:-1] &= (flat[1:-1] > flat[:-2]) & (flat[1:-1] > flat[2:])
    is_peak[:, 0] = is_peak[:, -1] = False
    pitch = np.zeros(len(frames), np.float32)
    pitch[voiced] = RATE / (_SHORTEST_LAG + is_peak.argmax(axis=1)) * is_peak.any(axis=1)
    return pitch


def track_pitch(raw: Floats) -> Floats:
    """Clean a whole clip's raw pitch of jumps and lone frames. The result is one frame late."""
    pitch = np.zeros(len(raw) + 2, np.float32)
    voiced = np.flatnonzero(raw)
    pitch[voiced + 2] = _hold_jumps(raw[voiced].tolist())
    earlier, latest, following = pitch[:-2], pitch[1:-1], pitch[2:]
    return np.where(earlier > 0, (earlier + latest) / 2 * (latest > 0), latest * (following > 0))


def _log1p(values: Floats) -> Floats:
    """NumPy's own is not vectorised on most processors. This overwrites ``values``."""
    rounded = values + 1
    values -= rounded - 1  # What rounding lost, which is all of a faint spectrum.
    values /= rounded
    values += np.log(rounded, out=rounded)
    return values


def _hold_jumps(pitches: list[float]) -> list[float]:
    """Put the running mean in place of each pitch that is far from it, as octave errors are."""
    held = []
    mean = pitches[0] if pitches else 0.0
    for pitch in pitches:
        step = pitch - mean
        if abs(step) < LARGEST_JUMP * mean:
            held.append(pitch)
            mean += FOLLOW * step
        else:
            held.append(mean)
            mean += FOLLOW_JUMP * step
    return held
