"""The encoder in PyTorch on many clips at once, which is how a GPU is kept busy."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from subtone.arrays import Floats
from subtone.features.whisper.network import load_encoder

FRAMES_PER_BATCH = 48_000


class BatchedEncoder:
    def __init__(self, checkpoint: Path, *, device: str, precision: str) -> None:
        self._device, self._dtype = device, getattr(torch, precision)
        self._encoder = load_encoder(checkpoint).to(device, self._dtype)
        self.weights = self._encoder.digest

    @torch.inference_mode()
    def __call__(self, spectrograms: Sequence[Floats]) -> Floats:
        pooled = []
        order = np.argsort([-len(spectrogram) for spectrogram in spectrograms], kind="stable")
        for batch in _batches([torch.from_numpy(spectrograms[index]) for index in order]):
            padded = pad_sequence(batch, batch_first=True).to(self._device, self._dtype)
            lengths = torch.tensor([len(spectrogram) for spectrogram in batch])
            valid = torch.arange(padded.shape[1]) < lengths[:, None]
            pooled.append(self._encoder(padded, valid.to(self._device)))
        return torch.cat(pooled).cpu().numpy()[np.argsort(order)]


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
