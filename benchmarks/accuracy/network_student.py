"""An SS-AE-Skip as the student: soft labels in the dustbin's place, and an optional linear path."""

import numpy as np
import torch
from torch.nn import functional

from subtone.arrays import Floats
from subtone.learn.guided.student import Student
from subtone.learn.ssae_network import Design, Network

UNITS = 128
EPOCHS = 30
BATCH = 128
LEARNING_RATE = 0.001
NOISE_VARIANCE = 0.3
RECONSTRUCTION = 0.01
"""Equation 16's C. At 1, the error over 512 columns drowns the cross entropy."""


def network_scores(
    points: Floats, targets: Floats, moves: Floats, test: Floats, *, linear: Student | None
) -> Floats:
    """Train on ``points`` corrupted by noise and by the views' ``moves``, and score ``test``.

    Given a ``linear`` student, the network starts from it and learns what to add to its scores.
    """
    generator, classes = torch.Generator().manual_seed(0), targets.shape[1]
    design = Design(units=UNITS, skip=True, noise_variance=NOISE_VARIANCE)
    network = Network(points.shape[1], classes, design, generator)
    assert network.supervised is not None
    assert network.decoder is not None
    scale = float(points.std())
    X, steps, X_test = (torch.tensor(each / scale).float() for each in (points, moves, test))
    masses = torch.tensor(targets / targets.mean(axis=0) / classes).float()
    weights, bias = torch.zeros(X.shape[1], classes), torch.zeros(classes)
    if linear:
        weights, bias = torch.tensor(linear.weights * scale).float(), torch.tensor(linear.bias)
        torch.nn.init.zeros_(network.supervised.output.weight)

    optimiser = torch.optim.Adam(network.parameters(), lr=LEARNING_RATE, fused=True)
    for _ in range(EPOCHS):
        order = torch.randperm(len(X), generator=generator)
        for rows in order.tensor_split(int(np.ceil(len(X) / BATCH))):
            moved = X[rows] + steps[torch.randint(len(steps), rows.shape, generator=generator)]
            corrupted = network.corrupt(moved, generator)
            encoded = network.encode(corrupted)
            scores = network.supervised(encoded)[:, :classes] + corrupted @ weights + bias
            error = functional.mse_loss(network.decoder(encoded), X[rows], reduction="sum")
            loss = RECONSTRUCTION / 2 * error - (masses[rows] * scores.log_softmax(dim=1)).sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    with torch.no_grad():
        return (network.eval()(X_test)[:, :classes] + X_test @ weights + bias).numpy()
