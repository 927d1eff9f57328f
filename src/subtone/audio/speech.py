"""Whether a clip holds speech."""

import functools
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.audio.signal import is_silent, level, trim
from subtone.errors import SubtoneError
from subtone.runtime import open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_FRAME = 512
_CONTEXT = 64


def has_speech(samples: Samples) -> bool:
    """Tell whether anyone speaks."""
    if is_silent(samples):
        return False
    return any(chunk.max() > 0.3 for chunk in _probabilities(level(trim(samples))))


def _probabilities(samples: Samples, step: int = 16) -> Iterator[Floats]:
    padded = np.pad(samples, (_CONTEXT, -len(samples) % _FRAME))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _CONTEXT + _FRAME)[::_FRAME]
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    for first in range(0, len(frames), step):
        inputs = {"input": frames[first : first + step].copy(), "h": hidden, "c": cell}
        probabilities, hidden, cell = _detector().run(["speech_probs", "hn", "cn"], inputs)
        yield probabilities.ravel()


@functools.cache
def _detector() -> "InferenceSession":
    package = find_spec("silero_vad")  # Importing it would import PyTorch.
    if package is None or package.origin is None:
        raise SubtoneError("Finding speech needs silero-vad. Run: pip install silero-vad")
    return open_session(Path(package.origin).parent / "data" / "silero_vad_16k_sequence.onnx")
