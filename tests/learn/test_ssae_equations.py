"""The network, its loss and its training step, against the equations of Deng et al."""

from copy import deepcopy

import numpy as np
import pytest
import torch

from subtone.learn.ssae_network import Design, Network, find_winners
from subtone.learn.ssae_steps import AutogradStep, CompiledStep

CLASSES, COLUMNS = 2, 5


def make_network(columns=COLUMNS, **design):
    generator = torch.Generator().manual_seed(0)
    network = Network(columns, CLASSES, Design(**design), generator)
    with torch.no_grad():
        for values in network.parameters():
            values.add_(torch.randn(values.shape, generator=generator) / 5)
    return network


def make_batch(rows):
    generator = torch.Generator().manual_seed(1)
    x, noise = torch.randn(2, rows, COLUMNS, generator=generator)
    return x + noise / 2, x, torch.arange(rows) % (CLASSES + 1)


@pytest.mark.parametrize(("skip", "loss"), [(False, 3.00622), (True, 4.24154)])
def test_loss_of_a_case_worked_on_paper(skip, loss):
    """Two rows, one unit a layer, unit weights, and class weights of (1, 0, -1).

    Normalising two values gives 1 and -1, so every hidden layer is (1, 0), or (2, 0) after a skip.
    Row 1 has class 0, and row 2 is in the dustbin, with scores of 0 and so a loss of log 3.
    Plain:  log(e + 1 + 1/e) - 1     + log 3 + C/2 * ((1 - 1)^2 + (0 + 1)^2) = 1.50622 + C/2
    Skips:  log(e^2 + 1 + 1/e^2) - 2 + log 3 + C/2 * ((2 - 1)^2 + (0 + 1)^2) = 1.24154 + C
    """
    network = make_network(1, units=1, encoder_layers=1, decoder_layers=1, skip=skip, C=3.0)
    with torch.no_grad():
        for name, values in network.named_parameters():
            values.fill_(0 if name.endswith("bias") else 1)
        network.supervised.output.weight.copy_(torch.tensor([[1.0], [0.0], [-1.0]]))
    x = torch.tensor([[1.0], [-1.0]])
    assert network.loss(2 * x, x, torch.tensor([0, 2])).item() == pytest.approx(loss, abs=1e-3)


@pytest.mark.parametrize("skip", [False, True])
def test_loss_of_the_default_depth_follows_the_equations(skip):
    network = make_network(units=4, skip=skip, C=0.7)
    corrupted, x, y = make_batch(6)
    p = {name: values.numpy(force=True) for name, values in network.named_parameters()}

    def affine(name, h):
        return h @ p[f"{name}.weight"].T + p[f"{name}.bias"]

    def f(name, h):
        z = h @ p[f"{name}.weight"].T
        z = (z - z.mean(axis=0)) / np.sqrt(z.var(axis=0) + 1e-5)
        return np.maximum(p[f"{name}.gain"] * z + p[f"{name}.bias"], 0)

    e1 = f("encoder.0", corrupted.numpy())  # 1 to 4
    e2 = f("encoder.1", e1)
    d1 = f("decoder.hidden.0", e2) + skip * e1  # 7, 8, 18
    d2 = f("decoder.hidden.1", d1) + skip * e2
    unsupervised = ((x.numpy() - affine("decoder.output", d2)) ** 2).sum() / 2  # 5, 6, 9
    scores = affine("supervised.output", f("supervised.hidden.0", e2) + skip * e1)  # 10 to 13, 19
    supervised = (-scores[range(6), y] + np.log(np.exp(scores).sum(axis=1))).sum()  # 15
    expected = supervised + 0.7 * unsupervised  # 16
    assert network.loss(corrupted, x, y).item() == pytest.approx(expected, rel=1e-5)


def test_only_a_denoising_autoencoder_gets_noise_of_the_papers_variance():
    x, generator = torch.zeros(4000, COLUMNS), torch.Generator().manual_seed(0)
    assert make_network(units=2).corrupt(x, generator).var() == pytest.approx(0.3, rel=0.05)
    assert not make_network(units=2, autoencoder="sparse").corrupt(x, generator).any()


def test_winners_are_each_units_largest_values():
    code = torch.tensor([[1.0, 9.0], [5.0, 2.0], [3.0, 4.0], [0.0, 1.0]])
    assert find_winners(code, 0.5).tolist() == [[0, 1], [1, 0], [1, 1], [0, 0]]


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"skip": True, "C": 0.4},
        {"skip": True, "autoencoder": "sparse"},
        {"skip": True, "autoencoder": "winner-take-all", "winner_share": 0.2},
        {"skip": True, "encoder_layers": 1, "decoder_layers": 3, "supervised_layers": 2},
        {"skip": True, "encoder_layers": 3, "decoder_layers": 0, "supervised_layers": 0},
        {"decoder_layers": None},
        {"supervised_layers": None, "autoencoder": "winner-take-all"},
    ],
    ids=str,
)
def test_compiled_step_equals_autograd_and_pytorchs_adam(design):
    ours = make_network(units=7, **design)
    reference = deepcopy(ours)
    compiled, autograd = CompiledStep(ours, 0.01), AutogradStep(reference, 0.01)
    for rows in (60, 59, 64, 60, 70):
        compiled(*make_batch(rows))
        autograd(*make_batch(rows))
    torch.testing.assert_close(ours.state_dict(), reference.state_dict(), rtol=1e-4, atol=1e-5)
