"""The encoder's forward pass and its pooling. A GPU runs this; a CPU runs its ONNX export."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional as F

from subtone.features.whisper.columns import voice_layers


def load_encoder(folder: Path) -> "Encoder":
    """Read the encoder's share of a checkpoint in the layout of ``transformers``."""
    heads = json.loads((folder / "config.json").read_bytes())["encoder_attention_heads"]
    with safe_open(folder / "model.safetensors", framework="pt") as checkpoint:
        tensors = {
            name.partition("encoder.")[2]: checkpoint.get_tensor(name).float()
            for name in sorted(checkpoint.keys())
            if "encoder." in name
        }
    return Encoder(tensors, heads=heads).eval().requires_grad_(False)


class Encoder(nn.Module):
    """Maps spectrograms to means over time, in the order of ``columns.name_columns``."""

    positions: Tensor

    def __init__(self, tensors: Mapping[str, Tensor], *, heads: int) -> None:
        super().__init__()
        self.digest = _digest(tensors)
        self.bands = tensors["conv1.weight"].shape[1]
        self.first = _Convolution(tensors["conv1.weight"], tensors["conv1.bias"], stride=1)
        self.second = _Convolution(tensors["conv2.weight"], tensors["conv2.bias"], stride=2)
        self.register_buffer("positions", tensors["embed_positions.weight"])
        depth = sum(name.endswith("fc1.weight") for name in tensors)
        self.layers = nn.ModuleList(
            _Layer(_under(f"layers.{index}.", tensors), heads=heads) for index in range(depth)
        )
        # The high layers follow words, which change slowly, so they get fewer frames.
        self.halvings = (depth // 2, depth // 2 + -(-depth // 6))

    def forward(self, spectrogram: Tensor, valid: Tensor | None = None) -> Tensor:
        """Map (clips, frames, bands) to (clips, columns).

        In a batch padded with zeros, ``valid`` (clips, frames) marks each clip's own frames.
        """
        x = self.first(spectrogram)
        if valid is not None:
            x = x * valid[..., None]
            valid = valid[:, ::2]
        x = self.second(x)
        x = x + self.positions[: x.shape[1]]
        normalised = _normalise(x)
        means = []
        for index, layer in enumerate(self.layers):
            if index in self.halvings:
                x, normalised = x[:, ::2], normalised[:, ::2]
                valid = None if valid is None else valid[:, ::2]
            x, hidden = layer(x, normalised, valid)
            normalised = _normalise(x)
            if index + 1 in voice_layers(len(self.layers)):
                means.append(_pool(hidden.float(), valid))
            means.append(_pool(normalised.float(), valid))
        return torch.cat(means, dim=1)


class Attention(nn.Module):
    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, projected: Tensor, valid: Tensor | None) -> Tensor:
        query, key, value = projected.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mask = None if valid is None else valid[:, None, None, :]
        return F.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)


class _Convolution(nn.Module):
    """A width-3 convolution and GELU, written as a matrix product so that it can be quantised."""

    def __init__(self, weight: Tensor, bias: Tensor, *, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.linear = _linear(weight.transpose(1, 2).flatten(1), bias)

    def forward(self, x: Tensor) -> Tensor:
        padded = F.pad(x, (0, 0, 1, 1))
        taps = [padded[:, tap : tap + x.shape[1] : self.stride] for tap in range(3)]
        return F.gelu(self.linear(torch.cat(taps, dim=2)))


class _Layer(nn.Module):
    def __init__(self, tensors: Mapping[str, Tensor], *, heads: int) -> None:
        super().__init__()

        def stacked(*names: str) -> tuple[Tensor, Tensor]:
            weights = [tensors[f"{name}.weight"] for name in names]
            no_bias = torch.zeros(len(weights[0]))
            biases = [tensors.get(f"{name}.bias", no_bias) for name in names]
            return torch.cat(weights), torch.cat(biases)

        def after_norm(norm: str, weight: Tensor, bias: Tensor) -> nn.Linear:
            # With the norm's gain and shift folded in, pooling can share its output.
            gain, shift = stacked(norm)
            return _linear(weight * gain, bias + weight @ shift)

        projections = stacked("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
        self.project = after_norm("self_attn_layer_norm", *projections)
        self.attention = Attention(heads)
        self.mix = _linear(*stacked("self_attn.out_proj"))
        self.expand = after_norm("final_layer_norm", *stacked("fc1"))
        self.contract = _linear(*stacked("fc2"))

    def forward(self, x: Tensor, normalised: Tensor, valid: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the output, and the feed-forward units."""
        x = x + self.mix(self.attention(self.project(normalised), valid))
        hidden = F.gelu(self.expand(_normalise(x)))
        return x + self.contract(hidden), hidden


def _pool(x: Tensor, valid: Tensor | None) -> Tensor:
    # ONNX Runtime multiplies by a row of weights much faster than it takes a mean.
    weights = torch.ones_like(x[..., 0]) if valid is None else valid.to(x.dtype)
    return (weights[:, None] @ x)[:, 0] / weights.sum(dim=1, keepdim=True)


def _normalise(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)
    return layer


def _under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name.removeprefix(prefix): tensor
        for name, tensor in tensors.items()
        if name.startswith(prefix)
    }


def _digest(tensors: Mapping[str, Tensor]) -> str:
    """Name the weights by their values, wherever they came from."""
    digest = hashlib.sha256()
    for tensor in tensors.values():
        digest.update(tensor.numpy().data)
    return digest.hexdigest()[:16]
