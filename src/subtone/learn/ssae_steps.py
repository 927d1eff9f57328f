"""One step of Adam down ``Network.loss``, in two ways that a test holds equal.

For networks this small, autograd and the optimiser cost a CPU as much as the matrix products do.
``CompiledStep`` works the slopes out by hand, and updates each layer while it is still in cache.
"""

from typing import Any, cast

import torch
from torch import Tensor

from subtone.learn import ssae_kernels as kernels
from subtone.learn.ssae_network import Dense, Hidden, Network, Path, find_winners


class AutogradStep:
    """Works on any device."""

    def __init__(self, network: Network, learning_rate: float) -> None:
        self.network = network
        self.optimiser = torch.optim.Adam(network.parameters(), lr=learning_rate, fused=True)

    def __call__(self, corrupted: Tensor, x: Tensor, y: Tensor) -> None:
        self.network.train().loss(corrupted, x, y).backward()
        self.optimiser.step()
        self.optimiser.zero_grad()


class _Adam:
    def __init__(self, network: Network, learning_rate: float) -> None:
        self.learning_rate = float(learning_rate)
        self.step = 0
        self.scratch = torch.empty(max(each.numel() for each in network.parameters()))


class _Parameter:
    """Shares a parameter's memory. Write its slope to ``slope``, and then ``descend``."""

    def __init__(self, parameter: Tensor, adam: _Adam) -> None:
        self.adam = adam
        self.values = parameter.detach()
        # Matrices take turns in one buffer, which so stays in cache.
        buffer = adam.scratch if parameter.ndim == 2 else torch.empty(len(parameter))
        self.slope = buffer[: parameter.numel()].view_as(parameter)
        moments = torch.zeros(2, parameter.numel())
        self._flat = [each.view(-1).numpy() for each in (self.values, self.slope, *moments)]

    def descend(self) -> None:
        values, slope, first, second = self._flat
        kernels.adam(values, slope, first, second, self.adam.learning_rate, self.adam.step)


class _Dense:
    def __init__(self, layer: Dense, adam: _Adam) -> None:
        self.weight, self.bias = _Parameter(layer.weight, adam), _Parameter(layer.bias, adam)
        self.transposed = self.weight.values.T

    def forward(self, x: Tensor) -> Tensor:
        self.x = x
        return torch.addmm(self.bias.values, x, self.transposed)

    def backward(self, slope: Tensor) -> Tensor:
        """Update the layer, and return the slope at its input."""
        below = slope @ self.weight.values
        torch.sum(slope, dim=0, out=self.bias.slope)
        self._descend(slope)
        return below

    def _descend(self, slope: Tensor) -> None:
        torch.mm(slope.T, self.x, out=self.weight.slope)
        self.weight.descend()
        self.bias.descend()


class _Hidden(_Dense):
    def __init__(self, layer: Hidden, adam: _Adam) -> None:
        super().__init__(layer, adam)
        self.gain = _Parameter(layer.gain, adam)
        state = (self.gain.values, self.bias.values, layer.mean, layer.variance)
        self._state = [each.numpy() for each in state]
        self._slopes = [self.gain.slope.numpy(), self.bias.slope.numpy()]

    def forward(self, x: Tensor) -> Tensor:
        self.x, self.z = x, (x @ self.transposed).numpy()
        self.h, self.scale = kernels.normalise(self.z, *self._state)
        return torch.from_numpy(self.h)

    def backward(self, slope: Tensor, *, is_first: bool = False) -> Any:
        factor = self._state[0] * self.scale
        kernels.normalise_backward(slope.numpy(), self.h, self.z, factor, *self._slopes)
        slope = torch.from_numpy(self.h)
        below = None if is_first else slope @ self.weight.values
        self._descend(slope)
        self.gain.descend()
        return below


class _Path:
    def __init__(self, path: Path, adam: _Adam) -> None:
        self.skip = path.skip
        self.hidden = [_Hidden(cast(Hidden, layer), adam) for layer in path.hidden]
        self.output = _Dense(path.output, adam)

    def forward(self, encoded: list[Tensor]) -> Tensor:
        h = encoded[-1]
        for depth, layer in enumerate(self.hidden):
            h = layer.forward(h)
            if self.skip and depth < len(encoded):
                h = h + encoded[depth]
        return self.output.forward(h)

    def backward(self, slope: Tensor, at_encoded: list[Tensor]) -> None:
        """Update the path, and add to the slopes at the encoder's layers."""
        slope = self.output.backward(slope)
        for depth, layer in reversed(list(enumerate(self.hidden))):
            if self.skip and depth < len(at_encoded):
                at_encoded[depth] += slope
            slope = layer.backward(slope)
        at_encoded[-1] += slope


class CompiledStep:
    """Works on a CPU, in the network's own memory."""

    def __init__(self, network: Network, learning_rate: float) -> None:
        self.design = network.design
        self.adam = adam = _Adam(network, learning_rate)
        self.encoder = [_Hidden(cast(Hidden, layer), adam) for layer in network.encoder]
        self.supervised = network.supervised and _Path(network.supervised, adam)
        self.decoder = network.decoder and _Path(network.decoder, adam)
        self.targets = torch.eye(network.classes + 1)

    def __call__(self, corrupted: Tensor, x: Tensor, y: Tensor) -> None:
        self.adam.step += 1
        h = corrupted
        encoded = [h := layer.forward(h) for layer in self.encoder]
        at_encoded = [torch.zeros_like(h) for _ in encoded]
        if self.decoder:
            self._reconstruct(self.decoder, encoded, x, at_encoded)
        if self.supervised:
            probabilities = self.supervised.forward(encoded).softmax(dim=1)
            self.supervised.backward(probabilities.sub_(self.targets[y]), at_encoded)
        for depth in range(len(encoded) - 1, 0, -1):
            at_encoded[depth - 1] += self.encoder[depth].backward(at_encoded[depth])
        self.encoder[0].backward(at_encoded[0], is_first=True)

    def _reconstruct(
        self, decoder: _Path, encoded: list[Tensor], x: Tensor, at_encoded: list[Tensor]
    ) -> None:
        design, winners = self.design, None
        if design.autoencoder == "winner-take-all":
            winners = find_winners(encoded[-1], design.winner_share)
            encoded = [*encoded[:-1], encoded[-1] * winners]
        decoder.backward(decoder.forward(encoded).sub_(x).mul_(design.C), at_encoded)
        if winners is not None:
            at_encoded[-1] *= winners
        elif design.autoencoder == "sparse":
            at_encoded[-1] += design.sparsity_weight
