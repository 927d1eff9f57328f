"""The network and objective of Deng et al. (2018), section III. Equation numbers are theirs."""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True, kw_only=True)
class Design:
    """A network's parts. The baselines leave out the decoder or the supervised path."""

    units: int
    encoder_layers: int = 2
    decoder_layers: int | None = 2
    supervised_layers: int | None = 1
    skip: bool = False
    autoencoder: str = "denoising"
    noise_variance: float = 0.3
    sparsity_weight: float = 1.0
    winner_share: float = 0.05
    C: float = 1.0


class Dense(nn.Module):
    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        bound = inputs**-0.5
        weight = torch.empty(outputs, inputs).uniform_(-bound, bound, generator=generator)
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.weight, self.bias)


class Hidden(Dense):
    """Weights, batch normalisation, ReLU. The bias comes after normalising, which would undo it."""

    mean: Tensor
    variance: Tensor

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__(inputs, outputs, generator)
        self.gain = nn.Parameter(torch.ones(outputs))
        self.register_buffer("mean", torch.zeros(outputs))
        self.register_buffer("variance", torch.ones(outputs))

    def forward(self, x: Tensor) -> Tensor:
        z = functional.linear(x, self.weight)
        z = functional.batch_norm(z, self.mean, self.variance, self.gain, self.bias, self.training)
        return torch.relu(z)


class Path(nn.Module):
    """Hidden layers and a linear output: the decoder (5 to 8) or the supervised path (10 to 13)."""

    def __init__(
        self, layers: int, outputs: int, design: Design, generator: torch.Generator
    ) -> None:
        super().__init__()
        units = design.units
        self.skip = design.skip
        self.hidden = nn.ModuleList(Hidden(units, units, generator) for _ in range(layers))
        self.output = Dense(units, outputs, generator)

    def forward(self, encoded: list[Tensor]) -> Tensor:
        h = encoded[-1]
        for depth, layer in enumerate(self.hidden):
            h = layer(h)
            if self.skip and depth < len(encoded):
                h = h + encoded[depth]  # Equations 18 and 19.
        return self.output(h)


class Network(nn.Module):
    """Takes standardised rows. Its last class, number ``classes``, is the dustbin."""

    def __init__(
        self, columns: int, classes: int, design: Design, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.design = design
        self.classes = classes
        widths = [columns] + [design.units] * design.encoder_layers
        self.encoder = nn.ModuleList(Hidden(*pair, generator) for pair in pairwise(widths))
        self.supervised = self.decoder = None
        if design.supervised_layers is not None:
            self.supervised = Path(design.supervised_layers, classes + 1, design, generator)
        if design.decoder_layers is not None:
            self.decoder = Path(design.decoder_layers, columns, design, generator)

    def encode(self, x: Tensor) -> list[Tensor]:
        """Return each hidden layer of equations 1 to 4. The last is the code."""
        encoded = []
        for layer in self.encoder:
            x = layer(x)
            encoded.append(x)
        return encoded

    def code(self, x: Tensor) -> Tensor:
        return self.encode(x)[-1]

    def forward(self, x: Tensor) -> Tensor:
        """Score each class and the dustbin."""
        assert self.supervised is not None
        return self.supervised(self.encode(x))

    def corrupt(self, x: Tensor, generator: torch.Generator) -> Tensor:
        if self.design.autoencoder != "denoising" or not self.design.noise_variance:
            return x
        noise = torch.empty_like(x).normal_(0, self.design.noise_variance**0.5, generator=generator)
        return noise.add_(x)

    def loss(self, corrupted: Tensor, x: Tensor, y: Tensor) -> Tensor:
        """Sum equation 16 over a batch, in which unlabelled rows have the dustbin's class."""
        design = self.design
        encoded = self.encode(corrupted)
        terms = []
        if self.supervised is not None:
            scores = self.supervised(encoded)
            terms.append(functional.cross_entropy(scores, y, reduction="sum"))  # Equation 14.
        if self.decoder is not None:
            if design.autoencoder == "sparse":
                terms.append(design.sparsity_weight * encoded[-1].sum())
            elif design.autoencoder == "winner-take-all":
                winners = find_winners(encoded[-1], design.winner_share)
                encoded = [*encoded[:-1], encoded[-1] * winners]
            error = functional.mse_loss(self.decoder(encoded), x, reduction="sum")
            terms.append(design.C / 2 * error)  # Equation 9.
        return sum(terms[1:], start=terms[0])


def find_winners(code: Tensor, share: float) -> Tensor:
    """Mark each unit's largest values in a batch (Makhzani and Frey's lifetime sparsity)."""
    rows = code.topk(math.ceil(share * len(code)), dim=0, sorted=False).indices
    return torch.zeros_like(code).scatter_(0, rows, 1)
