"""The deep classifier of Cibau, Albornoz and Rufiner, built in the eight steps of their paper."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.utils._param_validation import StrOptions

from subtone.arrays import Floats, Integers, Mask
from subtone.learn.backprop import PAPER_INPUTS, Network, Rule
from subtone.learn.base import UNLABELLED
from subtone.learn.perceptron import FINE_TUNING, WIDTH, PerceptronLearner, Trainer, squared_error
from subtone.learn.tuning import Split, estimator

# Table 2: the rules of steps 1, 3 and 5.
PRETRAINING = {
    "PA": (Rule(0.08, 0.1, 0.1, 0.1), Rule(0.08, 0.1, 0.1, 0.1), Rule(0.07, 0.08, 0.1, 0.1)),
    "PB": (
        Rule(0.08, 0.08, 0.07, 0.07),
        Rule(0.08, 0.1, 0.07, 0.07),
        Rule(0.05, 0.05, 0.07, 0.07),
    ),
}
# Table 3: the rule of step 7.
OUTPUT_LAYER = Rule(0.3, 0.3, 0.15, 0.1)

PAPER_FIRST_UNITS, PAPER_SECOND_UNITS = 39, 23
MOST_FIRST_UNITS = 128


class Stages(NamedTuple):
    """The networks that steps 1, 3, 5 and 7 leave."""

    first: Network
    second: Network
    deep: Network
    classifier: Network

    def squared_errors(self, X: Floats) -> tuple[float, float, float]:
        """Sum the squared errors of the three autoencoders over scaled rows."""
        code = _encoder(self.first).outputs(X)
        return (
            squared_error(self.first, X, X),
            squared_error(self.second, code, code),
            squared_error(self.deep, X, X),
        )


@estimator
class DeepAutoencoderClassifier(PerceptronLearner):
    """Two hidden layers of logistic units, pretrained as autoencoders and then fine-tuned.

    From Cibau, Albornoz and Rufiner, "Speech emotion recognition using a deep autoencoder".

    Parameters
    ----------
    first_units : int, optional
        By default 39 for up to 46 columns, and in proportion beyond, up to 128.
    second_units : int, optional
        By default 23 for every 39 ``first_units``.
    parameters : {"PA", "PB"}
        The row of the paper's Table 2 that trains the autoencoders.
    pretrain : bool
        Without it, step 8 starts from random weights.
    use_unlabelled : bool
        Let unlabelled rows train the autoencoders too. The paper has no such rows.
    epochs, validation, random_state
        See ``PerceptronLearner``.

    Attributes
    ----------
    stages_ : Stages
        The networks before fine-tuning, which take rows scaled by ``scaler_``. Only if pretrained.
    """

    first_units: int | None = None
    second_units: int | None = None
    parameters: str = "PB"
    pretrain: bool = True
    use_unlabelled: bool = True

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "first_units": [WIDTH, None],
        "second_units": [WIDTH, None],
        "parameters": [StrOptions(set(PRETRAINING))],
        "pretrain": ["boolean"],
        "use_unlabelled": ["boolean"],
    }

    def _rows_used(self, y: Integers) -> Mask:
        return (y != UNLABELLED) | (self.pretrain and self.use_unlabelled)

    def _train(self, split: Split, trainer: Trainer) -> Network:
        if self.pretrain:
            self.stages_ = self._pretrain(split, trainer)
            network = Network(self.stages_.classifier.layers)
        else:
            network = Network.random([*self._sizes(), split.classes], trainer.random)
        # Step 8: fine-tune the whole classifier.
        trainer.classify(network, FINE_TUNING, split)
        return network

    def _sizes(self) -> tuple[int, int, int]:
        inputs = self.n_features_in_
        scaled = round(PAPER_FIRST_UNITS * max(inputs / PAPER_INPUTS, 1))
        first = self.first_units or min(scaled, MOST_FIRST_UNITS)
        second = self.second_units or round(first * PAPER_SECOND_UNITS / PAPER_FIRST_UNITS)
        return inputs, first, second

    def _pretrain(self, split: Split, trainer: Trainer) -> Stages:
        inputs, first_units, second_units = self._sizes()
        first_rule, second_rule, deep_rule = PRETRAINING[self.parameters]

        # Steps 1 and 2: an autoencoder of the features, and its codes.
        first = Network.random([inputs, first_units, inputs], trainer.random)
        trainer.reconstruct(first, first_rule, split.X, split.held_X)
        codes = _encode(first, split)

        # Steps 3 and 4: an autoencoder of those codes.
        second = Network.random([first_units, second_units, first_units], trainer.random)
        trainer.reconstruct(second, second_rule, codes.X, codes.held_X)

        # Step 5: both encoders and their mirror image, trained as one.
        deep = _unroll(first.layers[0], second.layers[0])
        trainer.reconstruct(deep, deep_rule, split.X, split.held_X)

        # Steps 6 and 7: an output layer on the deep codes.
        output = Network.random([second_units, split.classes], trainer.random)
        trainer.classify(output, OUTPUT_LAYER, _encode(deep, split))
        return Stages(first, second, deep, Network([*_encoder(deep).layers, *output.layers]))


def _encoder(autoencoder: Network) -> Network:
    layers = autoencoder.layers
    return Network(layers[: len(layers) // 2])


def _encode(autoencoder: Network, split: Split) -> Split:
    encoder = _encoder(autoencoder)
    return split._replace(X=encoder.outputs(split.X), held_X=encoder.outputs(split.held_X))


def _unroll(lower: Floats, upper: Floats) -> Network:
    """Follow two layers with their mirror image. Units keep their biases; inputs have none."""
    upper_mirror = np.column_stack([upper[:, :-1].T, lower[:, -1]])
    lower_mirror = np.column_stack([lower[:, :-1].T, np.zeros(lower.shape[1] - 1)])
    return Network([lower, upper, upper_mirror, lower_mirror])
