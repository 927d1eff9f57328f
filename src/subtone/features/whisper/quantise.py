"""Eight-bit matrix products for the ONNX export of the encoder."""

import numpy as np
import torch
from torch import Tensor, nn

from subtone.arrays import Samples
from subtone.audio import RATE
from subtone.features.whisper.network import Encoder
from subtone.features.whisper.spectrogram import log_mel

# Seven bits: with eight, processors that lack VNNI overflow, and give other results.
LARGEST_WEIGHT = 63
SMOOTHING = 0.4


def quantise(encoder: Encoder) -> None:
    """Replace all linear layers but the first, which is small and sees the raw spectrogram."""
    inputs: dict[nn.Module, Tensor] = {}
    layers = {
        name: layer
        for name, layer in encoder.named_modules()
        if isinstance(layer, nn.Linear) and layer is not encoder.first.linear
    }
    for layer in layers.values():
        layer.register_forward_pre_hook(lambda layer, args: inputs.__setitem__(layer, args[0][0]))
    encoder(torch.from_numpy(log_mel(_babble(), bands=encoder.bands))[None])
    for name, layer in layers.items():
        encoder.set_submodule(name, _Int8Linear(layer, inputs[layer]))


class _Int8Linear(nn.Module):
    """A linear layer for export only. ONNX Runtime scales the input anew for each clip.

    A few of Whisper's channels are far larger than the rest and would use up the eight bits, so
    part of their size moves into the weights (SmoothQuant; Xiao et al., 2023). The bias takes up
    the mean error of rounding. Together these halve the error.
    """

    def __init__(self, layer: nn.Linear, typical_input: Tensor) -> None:
        super().__init__()
        peaks = typical_input.abs().amax(dim=0)
        weight_sizes = layer.weight.square().mean(dim=0).sqrt() + 1e-6
        self.gain = weight_sizes ** (1 - SMOOTHING) / peaks.clamp(min=peaks.median()) ** SMOOTHING
        weight = (layer.weight / self.gain).T
        self.step = weight.abs().amax(dim=0).clamp(min=1e-12) / LARGEST_WEIGHT
        self.weight = (weight / self.step).round().to(torch.int8).contiguous()
        mean_input = typical_input.mean(dim=0) * self.gain
        self.bias = layer.bias + mean_input @ (weight - self.weight * self.step)

    def forward(self, x: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (x * self.gain, self.weight, self.step, None, self.bias),
            dtype=x.dtype,
            shape=(*x.shape[:-1], len(self.bias)),
            version=1,
        )


def _babble(syllables: int = 50) -> Samples:
    """Make speech-like sound: pulses or hiss through four formants. It favours no corpus."""
    random = np.random.RandomState(0)  # Unlike Generator, its stream is fixed for good.
    parts = []
    for _ in range(syllables):
        length = random.randint(1200, 5000)
        pitch = random.uniform(90, 320) * np.linspace(1, random.uniform(0.8, 1.2), length)
        pulses = np.diff(np.floor(np.cumsum(pitch) / RATE), prepend=0)
        source = pulses if random.rand() < 0.7 else random.normal(scale=0.03, size=length)
        formants = random.uniform([250, 900, 2200, 3300], [900, 2200, 3200, 6000])
        distances = (np.fft.rfftfreq(length, 1 / RATE)[:, None] - formants) / 100
        tract = (1 / (1 + distances**2) / formants).sum(axis=1)
        syllable = np.fft.irfft(np.fft.rfft(source) * tract, length)
        parts.append(syllable * np.hanning(length) * random.rand() ** 2)
    sound = np.concatenate(parts)
    return (sound * 0.05 / sound.std()).astype(np.float32)
