import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from bagwise.checking.boxes.inputs import FOLDS
from bagwise.checking.boxes.network import Networks, _backward, _forward, _initial, _layers

FEATURES = np.random.default_rng(0).normal(size=(600, 3)).astype(np.float32)
TARGETS, FOLD_OF = np.abs(FEATURES[:, :1]) - FEATURES[:, 1:2], np.arange(600) % FOLDS


def fitted(targets):
    def slope(outputs, rows):
        return outputs - targets[rows]

    return Networks.fit(FEATURES, FOLD_OF, slope, widths=(16, 1), steps=400, noise=0)


def test_the_gradient_is_that_of_finite_differences():
    widths = np.array([3, 5, 4, 2])
    parameters = _initial(widths, np.random.default_rng(0)) + np.float64(0.01)

    def loss(parameters):
        return (_forward(_layers(parameters, widths), FEATURES[:9])[-1] ** 2).sum() / 2

    layers, gradient = _layers(parameters, widths), np.zeros_like(parameters)
    *inputs, outputs = _forward(layers, FEATURES[:9])
    _backward(layers, inputs, outputs, into=_layers(gradient, widths))
    steps = 1e-6 * np.eye(len(parameters))
    assert_allclose(
        gradient, [(loss(parameters + s) - loss(parameters - s)) / 2e-6 for s in steps], atol=1e-6
    )


def test_it_learns_a_bend_and_no_fold_learns_from_itself():
    outputs = fitted(TARGETS).held_out(FEATURES, FOLD_OF)
    assert np.abs(outputs - TARGETS).mean() < 0.2
    spoiled = fitted(np.where(FOLD_OF[:, None] == 0, 9, TARGETS)).held_out(FEATURES, FOLD_OF)
    assert_array_equal(spoiled[FOLD_OF == 0], outputs[FOLD_OF == 0])
    assert np.abs(spoiled - outputs)[FOLD_OF != 0].mean() > 1
