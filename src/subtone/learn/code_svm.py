"""A linear SVM on an autoencoder's code (Deng et al., Table IV)."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import joblib
import numpy as np
from sklearn.utils._param_validation import StrOptions

from subtone.arrays import Floats
from subtone.errors import DataError
from subtone.learn.base import UNLABELLED
from subtone.learn.graph import Graph
from subtone.learn.ssae import AutoencoderLearner, SSAEClassifier
from subtone.learn.ssae_training import TrainedNetwork
from subtone.learn.svm import Linear, SVMLearner, train_svms
from subtone.learn.tuning import Scorer, Setting, Split, estimator


class CodeScorer(NamedTuple):
    network: TrainedNetwork
    svm: Linear

    @property
    def epochs(self) -> int:
        return self.network.epochs

    def code(self, X: Floats) -> Floats:
        return self.network.code(X)

    def scores(self, X: Floats) -> Floats:
        return self.svm.scores(self.code(X))

    def write(self, graph: Graph, x: str) -> str:
        return self.svm.write(graph, self.network.write_code(graph, x))


@estimator
class CodeSVM(SVMLearner, AutoencoderLearner):
    """Trains a network on all rows, and then an SVM on the code of the labelled ones."""

    def _preparations(self) -> list[Setting]:
        return self._network_grid()

    def _count_folds(self, X: Floats, y: Any, *, searching: bool) -> int:
        # The SVM's cost alone is not worth training the network five times.
        return super()._count_folds(X, y, searching=len(self._preparations()) > 1)

    def _train_costs(
        self, split: Split, preparation: Setting, costs: list[float]
    ) -> Iterator[Scorer]:
        network = self._train_network(split, preparation)
        labelled = split.y != UNLABELLED
        svms = train_svms(network.code(split.X[labelled]), split.y[labelled], costs)
        return (CodeScorer(network, svm) for svm in svms)


@estimator
class AutoencoderSVM(CodeSVM):
    """An SVM on the code of an autoencoder that never sees a label.

    ``AutoencoderLearner`` and ``SVMLearner`` describe the other parameters.

    Parameters
    ----------
    pretrain_on : {"all", "unlabelled"}
        The autoencoder's rows. For transfer, it learns from the unlabelled corpora alone.
    warm_start : bool
        Keep each autoencoder, for folds and later fits that differ only in their labels.
    """

    pretrain_on: str = "all"
    warm_start: bool = False

    _absent_parts: ClassVar[Setting] = {"supervised_layers": None}
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "pretrain_on": [StrOptions({"all", "unlabelled"})],
        "warm_start": ["boolean"],
    }

    def _train_network(self, split: Split, setting: Setting) -> TrainedNetwork:
        if self.pretrain_on == "unlabelled":
            pool = split.y == UNLABELLED
            if np.count_nonzero(pool) < 2:
                raise DataError("pretrain_on='unlabelled' needs at least 2 unlabelled clips.")
            split = split._replace(X=split.X[pool], y=split.y[pool])
        if not self.warm_start:
            return super()._train_network(split, setting)
        kept = self.__dict__.setdefault("autoencoders_", {})
        key = (joblib.hash(split.X), split.seed, self._plan(setting))
        if key not in kept:
            kept[key] = super()._train_network(split, setting)
        return kept[key]


@estimator
class SSAESVM(CodeSVM, SSAEClassifier):
    """An SVM on the code of an SS-AE. It takes ``SSAEClassifier``'s parameters, and ``cost``."""
