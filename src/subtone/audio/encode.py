"""Samples to files that a browser can play."""

import io
import wave

import numpy as np

from subtone.arrays import Samples
from subtone.audio import RATE


def to_wav(samples: Samples) -> bytes:
    """Encode as 16-bit WAV."""
    integers = np.clip(np.rint(_within_full_scale(samples) * 2**15), -(2**15), 2**15 - 1)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, len(samples), "NONE", ""))
        writer.writeframes(integers.astype(np.int16).tobytes())
    return file.getvalue()


def to_opus(samples: Samples, *, bit_rate: int = 24_000) -> bytes:
    """Encode as Opus in Ogg. The same samples give the same bytes."""
    import av

    # An Ogg stream cannot be empty.
    samples = _within_full_scale(samples) if len(samples) else np.zeros(1, np.float32)
    frame = av.AudioFrame.from_ndarray(np.array([samples], np.float32), "flt", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    file = io.BytesIO()
    with av.open(file, "w", "ogg", container_options={"fflags": "+bitexact"}) as container:
        track = container.add_stream(
            "libopus", RATE, layout="mono", format="flt", bit_rate=bit_rate
        )
        container.mux([*track.encode(frame), *track.encode(None)])
    return file.getvalue()


def _within_full_scale(samples: Samples) -> Samples:
    return samples / np.abs(samples).max(initial=1.0)
