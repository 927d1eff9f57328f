"""Time an epoch of SS-AE-Skip beside a plain PyTorch loop with a DataLoader, on one core.

    python -m benchmarks.ssae_epoch

Both train the same network on the same rows, in batches of the same size, in float32. They take
turns, and each is given its median CPU time.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

from subtone.learn import SSAEClassifier
from subtone.learn.ssae_network import Design
from subtone.learn.ssae_training import Schedule, Trainer
from subtone.learn.tuning import Split

CLASSES, LABELLED = 5, 100


def hidden(inputs: int, units: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, units), nn.BatchNorm1d(units), nn.ReLU())


class PlainNetwork(nn.Module):
    def __init__(self, columns: int, units: int) -> None:
        super().__init__()
        self.encoder1, self.encoder2 = hidden(columns, units), hidden(units, units)
        self.decoder1, self.decoder2 = hidden(units, units), hidden(units, units)
        self.supervised = hidden(units, units)
        self.reconstruction, self.scores = nn.Linear(units, columns), nn.Linear(units, CLASSES + 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        first = self.encoder1(x)
        code = self.encoder2(first)
        decoded = self.decoder2(self.decoder1(code) + first) + code
        return self.reconstruction(decoded), self.scores(self.supervised(code) + first)


def plain_epoch(split: Split, units: int, batch_size: int) -> Callable[[], None]:
    network = PlainNetwork(split.X.shape[1], units)
    optimiser = torch.optim.Adam(network.parameters())
    rows = TensorDataset(torch.tensor(split.X), torch.tensor(split.y % (CLASSES + 1)))
    loader = DataLoader(rows, batch_size=batch_size, shuffle=True)

    def run() -> None:
        for x, y in loader:
            reconstruction, scores = network(x + 0.3**0.5 * torch.randn_like(x))
            error = functional.mse_loss(reconstruction, x, reduction="sum")
            optimiser.zero_grad()
            (functional.cross_entropy(scores, y, reduction="sum") + error / 2).backward()
            optimiser.step()

    return run


def our_epoch(split: Split, units: int, batch_size: int) -> Callable[[], None]:
    schedule = Schedule(learning_rate=0.001, batch_size=batch_size, device="cpu")
    return Trainer(split, Design(units=units, skip=True), schedule).run_epoch


def seconds(run: Callable[[], None]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2048)
    parser.add_argument("--columns", type=int, default=384)
    parser.add_argument("--units", type=int, nargs="+", default=[128, 256, 512, 1024])
    parser.add_argument("--batch-size", type=int, default=SSAEClassifier().batch_size)
    parser.add_argument("--epochs", type=int, default=7)
    given = parser.parse_args()

    torch.set_num_threads(1)
    X = np.random.default_rng(0).standard_normal((given.rows, given.columns), dtype=np.float32)
    y = np.where(np.arange(given.rows) < LABELLED, np.arange(given.rows) % CLASSES, -1)
    split = Split(X, y, X[:0], y[:0], seed=0)
    print("| Units | Plain loop, ms | subtone, ms | Ratio |\n| --- | --- | --- | --- |")
    for units in given.units:
        runs = [make(split, units, given.batch_size) for make in (plain_epoch, our_epoch)]
        _warm_up, *times = ([seconds(run) for run in runs] for _ in range(given.epochs + 1))
        plain, ours = (1000 * statistics.median(column) for column in zip(*times, strict=True))
        print(f"| {units} | {plain:.0f} | {ours:.0f} | {plain / ours:.2f} |")


if __name__ == "__main__":
    main()
