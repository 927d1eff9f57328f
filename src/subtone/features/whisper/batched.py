"""The encoder in PyTorch on many clips at once, which is how a GPU is kept busy."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from subtone.arrays import Floats
from subtone.errors import SubtoneError
from subtone.features.whisper.network import load_encoder

FRAMES_PER_BATCH = 48_000


class BatchedEncoder:
    def __init__(self, checkpoint: Path, *, device: str, precision: str) -> None:
        self._device, self._dtype = device, getattr(torch, precision)
        self._turn = threading.Lock()  # One batch at a time, so memory does not follow the cores.
        with _room_on_gpu():
            self._encoder = load_encoder(checkpoint).to(device, self._dtype)
        self.weights = self._encoder.digest

    def __call__(self, spectrograms: Sequence[Floats]) -> Floats:
        order = np.argsort([-len(spectrogram) for spectrogram in spectrograms], kind="stable")
        batches = _batches([torch.from_numpy(spectrograms[index]) for index in order])
        return np.concatenate([self._encode(batch) for batch in batches])[np.argsort(order)]

    @torch.inference_mode()
    def _encode(self, batch: list[torch.Tensor]) -> Floats:
        padded = pad_sequence(batch, batch_first=True)
        lengths = torch.tensor([len(spectrogram) for spectrogram in batch])
        valid = torch.arange(padded.shape[1]) < lengths[:, None]
        with self._turn, _room_on_gpu():
            pooled = self._encoder(padded.to(self._device, self._dtype), valid.to(self._device))
            return pooled.numpy(force=True)


@contextmanager
def _room_on_gpu() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise SubtoneError("The GPU is out of memory. Free it, or use the device 'cpu'.") from error


def _batches(longest_first: list[torch.Tensor]) -> Iterator[list[torch.Tensor]]:
    """Group clips of like length, so that little of a batch is padding."""
    batch: list[torch.Tensor] = []
    for clip in longest_first:
        longest = len(batch[0]) if batch else 0
        if len(clip) < 0.7 * longest or longest * (len(batch) + 1) > FRAMES_PER_BATCH:
            yield batch
            batch = []
        batch.append(clip)
    yield batch
