"""Semi-supervised autoencoders, and the supervised network that they are compared with.

Deng, Xu, Zhang, Frühholz and Schuller (2018), "Semisupervised autoencoders for speech emotion
recognition", IEEE/ACM Transactions on Audio, Speech, and Language Processing 26(1).
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, ClassVar, cast, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions

from subtone.arrays import Floats
from subtone.errors import UsageError
from subtone.learn.ssae_network import Design
from subtone.learn.ssae_training import Schedule, TrainedNetwork, train_network
from subtone.learn.tuning import (
    COUNT,
    NOT_NEGATIVE,
    POSITIVE,
    PoolLearner,
    Scorer,
    Setting,
    Split,
    TunedLearner,
    estimator,
    grid,
)
from subtone.runtime import Device

# Section IV-C's grid, with the defaults first.
UNITS = (128, 256, 512, 1024)
LEARNING_RATES = (0.001, 0.1, 0.01, 0.0001)

DEPTH = Interval(Integral, 0, None, closed="left")


@estimator
class NetworkLearner(TunedLearner):
    """A method that trains an encoder with Adam.

    Parameters
    ----------
    units : int or list of int, optional
        The width of every hidden layer; 128 by default. A list is searched.
    learning_rate : float or list of float, optional
        0.001 by default. A list is searched.
    search : bool
        Search the paper's grid for whichever of those two is not given.
    encoder_layers : int
        Hidden layers in the encoder. The last gives the code.
    epochs : int
        The most passes over the rows.
    patience : int or None
        Stop after this many epochs with no better held-out UAR, and keep the best. It needs 50
        held-out labels.
    batch_size : int
    device : {"auto", "cpu", "cuda"}
    """

    units: int | Sequence[int] | None = None
    learning_rate: float | Sequence[float] | None = None
    search: bool = False
    encoder_layers: int = 2
    epochs: int = 100
    patience: int | None = 20
    batch_size: int = 64
    device: str = "auto"

    _absent_parts: ClassVar[Setting] = {}
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "units": [COUNT, list, tuple, None],
        "learning_rate": [POSITIVE, list, tuple, None],
        "search": ["boolean"],
        "encoder_layers": [COUNT],
        "epochs": [COUNT],
        "patience": [COUNT, None],
        "batch_size": [Interval(Integral, 2, None, closed="left")],
        "device": [StrOptions(set(get_args(Device)))],
    }

    def _network_grid(self) -> list[Setting]:
        return grid(
            units=self._choices("units", UNITS, COUNT),
            learning_rate=self._choices("learning_rate", LEARNING_RATES, POSITIVE),
        )

    def _choices(self, name: str, paper: Sequence[Any], allowed: Interval) -> Sequence[Any]:
        given = getattr(self, name)
        if given is None:
            return paper if self.search else paper[:1]
        values = [given] if np.isscalar(given) else given
        if not values or not all(map(allowed.is_satisfied_by, values)):
            raise UsageError(f"{name} must list values that are each {allowed}, but got {given!r}.")
        return values

    def _plan(self, setting: Setting) -> tuple[Design, Schedule]:
        params = self.get_params() | self._absent_parts | setting

        def fill(kind: Any) -> Any:
            return kind(**{f.name: params[f.name] for f in fields(kind) if f.name in params})

        return fill(Design), fill(Schedule)

    def _train_network(self, split: Split, setting: Setting) -> TrainedNetwork:
        return train_network(split, *self._plan(setting))

    def _candidates(self) -> list[Setting]:
        return self._network_grid()

    def _train(self, split: Split, settings: Sequence[Setting]) -> Iterator[Scorer]:
        return (self._train_network(split, setting) for setting in settings)

    def _counts(self, scorer: Any) -> dict[str, int]:
        return {"epochs": scorer.epochs}


@estimator
class AutoencoderLearner(TransformerMixin, PoolLearner, NetworkLearner):
    """A method that also trains a decoder, and whose ``transform`` gives the code.

    Parameters
    ----------
    autoencoder : {"denoising", "sparse", "winner-take-all"}
    decoder_layers : int
        Hidden layers in the decoder.
    noise_variance : float
        Of the Gaussian noise on a denoising autoencoder's standardised input.
    sparsity_weight : float
        Of the L1 penalty on a sparse autoencoder's code.
    winner_share : float
        The share of a batch for which a winner-take-all unit reaches the decoder.
    """

    autoencoder: str = "denoising"
    decoder_layers: int = 2
    noise_variance: float = 0.3
    sparsity_weight: float = 1.0
    winner_share: float = 0.05

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "autoencoder": [StrOptions({"denoising", "sparse", "winner-take-all"})],
        "decoder_layers": [DEPTH],
        "noise_variance": [NOT_NEGATIVE],
        "sparsity_weight": [NOT_NEGATIVE],
        "winner_share": [Interval(Real, 0, 1, closed="right")],
    }

    def transform(self, X: ArrayLike) -> Floats:
        """Return the encoder's last layer, in shape (clips, units)."""
        features = self._check_features(X)
        return cast(TrainedNetwork, self.scorer_).code(features)


@estimator
class SSAEClassifier(AutoencoderLearner):
    """SS-AE: an autoencoder with a supervised path, trained on labelled and unlabelled rows.

    Unlabelled rows form a dustbin class, which prediction ignores. The defaults are those of the
    paper's section IV-C. ``AutoencoderLearner``, ``NetworkLearner``, ``PoolLearner`` and
    ``TunedLearner`` describe the other parameters.

    Parameters
    ----------
    skip : bool
        Add the identity connections of equations 18 and 19, which makes SS-AE-Skip.
    supervised_layers : int
        Hidden layers in the supervised path.
    C : float
        The weight of the reconstruction error beside the cross entropy (equation 16).
    """

    skip: bool = False
    supervised_layers: int = 1
    C: float = 1.0

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "skip": ["boolean"],
        "supervised_layers": [DEPTH],
        "C": [NOT_NEGATIVE],
    }


@estimator
class DNNClassifier(NetworkLearner):
    """The encoder and supervised path of an SS-AE alone, trained on clean, labelled rows."""

    supervised_layers: int = 1

    uses_unlabelled = False
    _absent_parts: ClassVar[Setting] = {"decoder_layers": None, "noise_variance": 0.0}
    _parameter_constraints: ClassVar[dict[str, Any]] = {"supervised_layers": [DEPTH]}
