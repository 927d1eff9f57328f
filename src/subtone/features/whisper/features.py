"""The ``whisper-*`` feature sets."""

import hashlib
import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.audio.signal import level, trim
from subtone.errors import ModelError, UsageError
from subtone.features.base import EncoderOptions, FeatureSet
from subtone.features.whisper.checkpoints import SIZES, Checkpoint
from subtone.features.whisper.columns import count_word_columns, name_columns
from subtone.features.whisper.spectrogram import log_mel
from subtone.runtime import open_session, resolve_device

if TYPE_CHECKING:
    from subtone.features.whisper.batched import BatchedEncoder

PRECISIONS = {"cpu": ("int8", "float32"), "cuda": ("float16", "float32")}  # The default first.
CLIPS_PER_GPU_BATCH = 128

log = logging.getLogger(__name__)


class Whisper(FeatureSet):
    """Every layer of the encoder, run on the clip's own length and pooled over time."""

    version = 4
    window_seconds = 30.0

    def __init__(self, name: str, options: EncoderOptions) -> None:
        super().__init__(name, options)
        self._size = size = SIZES[name]
        self.columns = name_columns(size)
        self.teacher_columns = range(len(self.columns) - count_word_columns(size))

        self._checkpoint = Checkpoint(name, Path(options.weights) if options.weights else None)
        needs_cpu = options.precision == "int8" or bool(options.graph)
        self._device = resolve_device(
            "cpu" if options.device == "auto" and needs_cpu else options.device
        )
        self.precision = options.precision or PRECISIONS[self._device][0]
        if self.precision not in PRECISIONS[self._device]:
            choices = " or ".join(PRECISIONS[self._device])
            raise UsageError(f"On the device {self._device}, the precision is {choices}.")
        self._carried = options.graph
        if self._carried:
            if self.precision != "int8":
                log.warning("The encoder that the model carries always runs on the CPU, in int8.")
            # Whatever the graph says of itself, its vectors must not pass for ours in the cache.
            self.precision = f"carried-{hashlib.sha256(self._carried).hexdigest()}"
        elif self._device == "cuda":
            self.batch_size = CLIPS_PER_GPU_BATCH

    @property
    def weights(self) -> str:
        return self._encoder.weights

    def describe(self, samples: Samples) -> Floats:
        return self.describe_batch([samples])[0]

    def describe_batch(self, clips: Sequence[Samples]) -> Floats:
        return self._encoder([log_mel(level(trim(clip)), bands=self._size.bands) for clip in clips])

    def portable_encoder(self) -> bytes:
        return self._carried or self._convert("int8").read_bytes()

    @cached_property
    def _encoder(self) -> "_ExportedEncoder | BatchedEncoder":
        if self._carried:
            try:
                return _ExportedEncoder(self._carried)
            except Exception as error:  # ONNX Runtime's errors share no base class.
                raise ModelError(
                    f"The encoder that the model carries is damaged: {error}"
                ) from error
        if self._device == "cuda":
            from subtone.features.whisper.batched import BatchedEncoder

            return BatchedEncoder(self._checkpoint.fetch(), device="cuda", precision=self.precision)
        path = self._convert(self.precision)
        try:
            return _ExportedEncoder(path)
        except Exception:  # The file is damaged, so make it again.
            path.unlink(missing_ok=True)
            return _ExportedEncoder(self._convert(self.precision))

    def _convert(self, precision: str) -> Path:
        return self._checkpoint.converted(version=self.version, precision=precision)


class _ExportedEncoder:
    def __init__(self, graph: bytes | Path) -> None:
        self._session = open_session(graph)
        self.weights: str = self._session.get_modelmeta().custom_metadata_map["weights"]

    def __call__(self, spectrograms: Sequence[Floats]) -> Floats:
        # One at a time: clips in an int8 batch would share a scale, and sway each other.
        runs = (self._session.run(None, {"spectrogram": each[None]}) for each in spectrograms)
        return np.concatenate([pooled for (pooled,) in runs])
