"""Perceptrons as Cibau et al. train them: a pattern at a time, keeping the best epoch."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from subtone.arrays import Floats, Integers, Mask, View
from subtone.learn.backprop import Network, Rule, damping
from subtone.learn.base import UNLABELLED, Learner
from subtone.learn.graph import Graph
from subtone.learn.holdout import given_rows, hold_out
from subtone.learn.tuning import COUNT, Split, estimator, fit_sharpness, mean_recall

# Table 3: the rule of step 8.
FINE_TUNING = Rule(learning_rate=0.01, momentum=0.05, flat_spot=0.1, tolerance=0.1)

WIDTH = Interval(Integral, 1, 4096, closed="both")
MOST_EPOCHS = 1000
PATTERNS_PER_EPOCH = 1000
"""By default, an epoch of a larger set is a fresh sample of this many, which bounds the time."""
WEIGHT_UPDATES = 1e10
"""What one network may spend by default. Wide networks therefore get fewer epochs."""


@dataclass(frozen=True)
class Trainer:
    """Trains networks in place, and leaves each as it was after its best epoch."""

    epochs: int | None
    random: np.random.RandomState

    def reconstruct(self, network: Network, rule: Rule, X: Floats, held_X: Floats) -> None:
        """Teach an autoencoder, and keep the epoch with the least held-out squared error."""
        rows, rule = np.arange(len(X)), rule._replace(first_layer_share=damping(X.shape[1]))
        self._train(network, rule, X, X, rows, lambda: -squared_error(network, held_X, held_X))

    def classify(self, network: Network, rule: Rule, split: Split) -> None:
        """Teach a classifier, and keep the most accurate epoch; among equals, the closest."""
        targets = np.eye(split.classes, dtype=np.float32)
        held_targets = targets[split.held_y]

        def merit() -> tuple[float, float]:
            outputs = network.outputs(split.held_X)
            recall = mean_recall(outputs, split.held_y)
            return round(recall, 6), -np.square(outputs - held_targets).sum()

        self._train(network, rule, split.X, targets[split.y], _balanced_rows(split.y), merit)

    def _train(
        self,
        network: Network,
        rule: Rule,
        X: Floats,
        targets: Floats,
        rows: Integers,
        merit: Callable[[], Any],
    ) -> None:
        patterns = len(rows) if self.epochs else min(len(rows), PATTERNS_PER_EPOCH)
        affordable = 1 + int(WEIGHT_UPDATES / (patterns * network.weights.size))
        steps = np.zeros_like(network.weights)
        best_merit, best_weights = merit(), network.weights.copy()
        for _ in range(self.epochs or min(affordable, MOST_EPOCHS)):
            network.learn(X, targets, self.random.permutation(rows)[:patterns], rule, steps)
            if (latest := merit()) > best_merit:
                best_merit, best_weights[:] = latest, network.weights
        network.weights[:] = best_weights


def squared_error(network: Network, X: Floats, targets: Floats) -> float:
    return float(np.square(network.outputs(X) - targets).sum())


def _balanced_rows(y: Integers) -> Integers:
    """Repeat the labelled rows of smaller classes, until all classes are the same size."""
    classes = [np.flatnonzero(y == label) for label in range(y.max() + 1)]
    return np.concatenate([np.resize(rows, max(map(len, classes))) for rows in classes])


@estimator
class PerceptronLearner(Learner):
    """Scales each column to its range, holds rows out, and exports the trained ``network_``.

    Parameters
    ----------
    epochs : int, optional
        Passes over the rows, for each network. By default 1,000, and fewer for a wide network or
        for more than 1,000 rows.
    validation : array of row numbers, optional
        Labelled rows that pick the best epoch and are not trained on. By default a quarter,
        up to about 1,000.
    random_state : int, optional
    """

    epochs: int | None = None
    validation: ArrayLike | None = None
    random_state: int | None = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "epochs": [COUNT, None],
        "validation": ["array-like", None],
        "random_state": ["random_state"],
    }

    @abstractmethod
    def _train(self, split: Split, trainer: Trainer) -> Network:
        """Return a classifier of scaled rows."""

    def _rows_used(self, y: Integers) -> Mask:
        return y != UNLABELLED

    def _fit(self, X: Floats, y: Integers, speakers: Integers, views: Mapping[str, View]) -> None:
        random = check_random_state(self.random_state)
        used = self._rows_used(y)
        held = np.zeros(len(y), bool)
        if self.validation is None:
            one_in = max(4, int(np.sum(y != UNLABELLED)) // PATTERNS_PER_EPOCH)
            held[used] = hold_out(y[used], speakers[used], random=random, one_in=one_in)
        else:
            held = given_rows(y, self.validation)
        # With one label a class there is none to spare, and the training rows pick the epoch.
        checked = held if held.any() else y != UNLABELLED

        self.scaler_ = MinMaxScaler(clip=True, copy=False).fit(X if used.all() else X[used])
        train_X, held_X = (self.scaler_.transform(X[rows]) for rows in (used & ~held, checked))
        self.scaler_.set_params(copy=True)  # From here on, the rows are a caller's own.
        split = Split(train_X, y[used & ~held], held_X, y[checked], seed=0)
        self.network_ = self._train(split, Trainer(self.epochs, random))
        logits = logit(self.network_.outputs(held_X).clip(1e-7, 1 - 1e-7))
        self.sharpness_ = fit_sharpness(logits, split.held_y)[0]

    def _export(self) -> bytes:
        graph = Graph(self.n_features_in_, dtype=np.float32)
        x = graph.apply("Mul", graph.features, self.scaler_.scale_)
        x = graph.apply("Clip", graph.apply("Add", x, self.scaler_.min_), 0.0, 1.0)
        *hidden, output = self.network_.layers
        for layer in hidden:
            x = graph.apply("Sigmoid", graph.affine(x, layer[:, :-1].T, layer[:, -1]))
        # The winner is the same under a softmax, and logistic outputs do not sum to 1.
        output = self.sharpness_ * output
        x = graph.affine(x, output[:, :-1].T, output[:, -1])
        return graph.finish(graph.apply("Softmax", x, axis=1))


@estimator
class MLPClassifier(PerceptronLearner):
    """The baseline of Cibau et al.: one hidden layer of logistic ``units``.

    Unlabelled rows are ignored. See ``PerceptronLearner`` for the other parameters.
    """

    units: int = 90

    _parameter_constraints: ClassVar[dict[str, Any]] = {"units": [WIDTH]}

    def _train(self, split: Split, trainer: Trainer) -> Network:
        network = Network.random([self.n_features_in_, self.units, split.classes], trainer.random)
        trainer.classify(network, FINE_TUNING, split)
        return network
