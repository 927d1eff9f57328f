"""Training the networks of Deng et al. with Adam (section IV-C)."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches
from torch import Tensor

from subtone.arrays import Floats
from subtone.errors import DataError
from subtone.learn.base import UNLABELLED
from subtone.learn.graph import Graph
from subtone.learn.ssae_network import Design, Network
from subtone.learn.ssae_steps import AutogradStep, CompiledStep
from subtone.learn.tracing import trace
from subtone.learn.tuning import Split, mean_recall
from subtone.runtime import resolve_device

ROWS_AT_ONCE = 2048
ROWS_TO_STOP_EARLY = 50
"""On fewer held-out rows, the best epoch is mostly luck."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    learning_rate: float
    epochs: int = 100
    patience: int | None = None
    batch_size: int = 64
    device: str = "auto"


@dataclass(frozen=True)
class TrainedNetwork:
    """A network on the CPU, in evaluation mode, with the scaling of its input."""

    network: Network
    scaler: StandardScaler
    epochs: int

    def scores(self, X: Floats) -> Floats:
        return self._run(self.network, X)[:, :-1]  # Equation 17 ignores the dustbin.

    def code(self, X: Floats) -> Floats:
        return self._run(self.network.code, X)

    def write(self, graph: Graph, x: str) -> str:
        scores = self._trace(self.network, graph, x)
        return graph.apply("Gather", scores, np.arange(self.network.classes), axis=1)

    def write_code(self, graph: Graph, x: str) -> str:
        return self._trace(self.network.code, graph, x)

    def _trace(self, forward: Callable[[Tensor], Tensor], graph: Graph, x: str) -> str:
        return trace(forward, graph, graph.standardise(x, self.scaler.mean_, self.scaler.scale_))

    @torch.no_grad()
    def _run(self, forward: Callable[[Tensor], Tensor], X: Floats) -> Floats:
        blocks = (X[rows] for rows in gen_batches(len(X), ROWS_AT_ONCE))
        scaled = ((block - self.scaler.mean_) / self.scaler.scale_ for block in blocks)
        return np.concatenate([forward(torch.from_numpy(block)).numpy() for block in scaled])


class Trainer:
    """One network in training. Its random numbers are its own, so a seed fixes the result."""

    def __init__(self, split: Split, design: Design, schedule: Schedule) -> None:
        self.device = resolve_device(schedule.device)
        self.batches = min(math.ceil(len(split.X) / schedule.batch_size), len(split.X) // 2)
        self.scaler = StandardScaler()
        for rows in gen_batches(len(split.X), ROWS_AT_ONCE):
            self.scaler.partial_fit(split.X[rows])
        self.X, self.held_X = self._standardise(split.X), self._standardise(split.held_X)
        dustbin = split.classes
        self.y = torch.tensor(np.where(split.y == UNLABELLED, dustbin, split.y), device=self.device)
        self.held_y = split.held_y
        self.generator = torch.Generator(self.device).manual_seed(split.seed)
        initial = torch.Generator().manual_seed(split.seed + 1)
        self.network = Network(split.X.shape[1], split.classes, design, initial).to(self.device)
        step = CompiledStep if self.device == "cpu" else AutogradStep
        self.step = step(self.network, schedule.learning_rate)

    def run_epoch(self) -> None:
        order = torch.randperm(len(self.X), generator=self.generator, device=self.device)
        # Even batches, since normalising a last few rows by their own statistics is noise.
        for rows in order.tensor_split(self.batches):
            x = self.X.index_select(0, rows)
            self.step(self.network.corrupt(x, self.generator), x, self.y[rows])

    @torch.no_grad()
    def held_out_uar(self) -> float:
        scores = self.network.eval()(self.held_X)[:, :-1]
        return mean_recall(scores.numpy(force=True), self.held_y)

    def _standardise(self, X: Floats) -> Tensor:
        mean, scale = torch.tensor(np.array([self.scaler.mean_, self.scaler.scale_])).float()
        return torch.tensor(X).sub_(mean).div_(scale).to(self.device)


def train_network(split: Split, design: Design, schedule: Schedule) -> TrainedNetwork:
    """Train for all the epochs, or up to the best one where enough rows are held out to tell."""
    trainer = Trainer(split, design, schedule)
    network = trainer.network
    watching = network.supervised is not None and len(split.held_y) >= ROWS_TO_STOP_EARLY
    best_epoch, best_uar, best_state = schedule.epochs, -math.inf, None
    for epoch in range(1, schedule.epochs + 1):
        trainer.run_epoch()
        if not watching or schedule.patience is None:
            continue
        if (uar := trainer.held_out_uar()) > best_uar:
            best_epoch, best_uar, best_state = epoch, uar, deepcopy(network.state_dict())
        elif epoch - best_epoch >= schedule.patience:
            break
    if best_state is not None:
        network.load_state_dict(best_state)
    if not all(values.isfinite().all() for values in network.state_dict().values()):
        raise DataError("Training diverged. Try a lower learning_rate.")
    return TrainedNetwork(network.to("cpu", torch.float64).eval(), trainer.scaler, best_epoch)
