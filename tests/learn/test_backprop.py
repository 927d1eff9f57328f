import numpy as np
import pytest
from scipy.special import expit

from subtone.learn.backprop import Network, Rule


def forward(layers, x):
    activity = [x]
    for layer in layers:
        activity.append(expit(layer @ np.append(activity[-1], 1)))
    return activity


def learn_plainly(layers, X, targets, order, rule):
    layers = [layer.astype(float) for layer in layers]
    steps = [np.zeros_like(layer) for layer in layers]
    for row in order:
        activity = forward(layers, X[row])
        error = targets[row] - activity[-1]
        error[np.abs(error) <= rule.tolerance] = 0
        for index in reversed(range(len(layers))):
            below, here = activity[index], activity[index + 1]
            delta = error * (here * (1 - here) + rule.flat_spot)
            error = delta @ layers[index][:, :-1]
            push = rule.learning_rate * np.outer(delta, np.append(below, 1))
            steps[index] = push + rule.momentum * steps[index]
            layers[index] += steps[index]
    return layers


@pytest.mark.parametrize("sizes", [[3, 2], [7, 8, 3], [46, 39, 23, 39, 46]])
def test_the_compiled_loop_follows_the_rule(sizes):
    random = np.random.RandomState(0)
    network, rule = Network.random(sizes, random), Rule(0.3, 0.3, 0.15, 0.1)
    X, targets = (random.rand(6, width).astype(np.float32) for width in (sizes[0], sizes[-1]))
    order = random.permutation(6)
    expected = learn_plainly(network.layers, X, targets, [*order, *order], rule)

    steps = np.zeros_like(network.weights)
    for _ in range(2):
        network.learn(X, targets, order, rule, steps)

    for layer, expected_layer in zip(network.layers, expected, strict=True):
        np.testing.assert_allclose(layer, expected_layer, atol=1e-4)
    outputs = [forward(expected, x)[-1] for x in X]
    np.testing.assert_allclose(network.outputs(X), outputs, atol=1e-4)


def test_units_are_logistic_at_any_size_of_input():
    x = np.concatenate([np.linspace(-40, 40, 2001), [-1e30, 1e30]])[:, None]
    np.testing.assert_allclose(Network([np.array([[1.0, 0]])]).outputs(x), expit(x), atol=2e-6)
