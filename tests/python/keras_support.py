"""Keras is the oracle: a model and its twin start from the same weights."""

import os

import keras
import numpy as np
import pytest
from keras import layers

long = pytest.mark.skipif(
    not os.environ.get("CLEAT_TEST_KERAS_ALL"),
    reason="it takes long: set CLEAT_TEST_KERAS_ALL=1",
)


def draw(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def classes(*shape, count, seed=0):
    return np.random.default_rng(seed).integers(0, count, shape)


def scramble(model):
    """Leaves no weight at 0 or 1, where a rule that dropped it would pass."""
    for index, weight in enumerate(model.weights):
        if "kernel" not in weight.name and weight.dtype == "float32":
            noise = 0.2 * draw(*weight.shape, seed=index)
            weight.assign(weight.numpy() + (abs(noise) if "variance" in weight.name else noise))
    return model


def twins(make, **compile_options):
    """Two equal models. An option that is a function is called for each."""
    pair = []
    for _ in range(2):
        keras.utils.set_random_seed(7)
        model = scramble(make())
        options = {name: it() if callable(it) else it for name, it in compile_options.items()}
        if options:
            model.compile(run_eagerly=keras.config.backend() == "tensorflow", **options)
        pair.append(model)
    return pair


def assert_close(found, expected, what, share=1e-3):
    """Within a share of the largest magnitude, which must not be 0."""
    found, expected = np.asarray(found), keras.ops.convert_to_numpy(expected)
    assert found.shape == expected.shape, what
    largest, error = np.abs(expected).max(), np.abs(found - expected).max()
    assert largest > 0, f"{what} is all zeros, so it checks nothing"
    assert error <= share * largest, f"{what}: off by {error:.3g} of {largest:.3g}"


def assert_same_variables(found, expected, share=1e-3):
    for ours, theirs in zip(found, expected, strict=True):
        assert_close(ours.numpy(), theirs.numpy(), theirs.path, share)


def assert_same_state(ours, theirs, share=1e-3):
    assert_same_variables(ours.weights, theirs.weights, share)
    assert_same_variables(ours.optimizer.variables, theirs.optimizer.variables, share)


def assert_same_logs(found, expected):
    assert list(found) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-3, atol=1e-6, err_msg=name)


def state_bytes(model):
    return [each.numpy().tobytes() for each in [*model.weights, *model.optimizer.variables]]


def recording_sgd():
    """After one step, its momenta are exactly the gradients times -2**-6."""
    return keras.optimizers.SGD(2.0**-6, momentum=0.5)


def small_classifier(dropout=0.0):
    """Tests of fit's behaviour share it, and so its kernels."""
    hidden = [layers.Dense(8, use_bias=False), layers.BatchNormalization(), layers.ReLU()]
    top = [layers.Dropout(dropout), layers.Dense(4, activation="softmax")]
    return keras.Sequential([keras.Input((8,)), *hidden, *top])


def small_data(count=40, seed=0):
    x = draw(count, 8, seed=seed)
    return x, x[:, :4].argmax(axis=1)


def seeded_classifier(seed=3):
    keras.utils.set_random_seed(seed)
    model = small_classifier(dropout=0.3)
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model
