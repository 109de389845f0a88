"""Results, gradients and optimisers against Keras's own."""

import cleat.keras
import keras
import numpy as np
import pytest
from keras import layers
from keras_layer_cases import OTHERS, SAMPLE, channels_first
from keras_support import (
    assert_close,
    assert_same_logs,
    assert_same_state,
    classes,
    draw,
    long,
    recording_sgd,
    twins,
)

ONE_BATCH = {"batch_size": 64, "shuffle": False, "verbose": 0}


def data_for(tensors, count=4):
    seeds = iter(range(100))

    def fill(tensor):
        shape, seed = (count, *tensor.shape[1:]), next(seeds)
        return classes(*shape, count=20) if tensor.dtype == "int32" else draw(*shape, seed=seed)

    return keras.tree.map_structure(fill, tensors)


def compare_one_step(ours, theirs, x, y):
    found = keras.tree.flatten(cleat.keras.predict(ours, x, verbose=0))
    for index, expected in enumerate(keras.tree.flatten(theirs(x))):
        assert_close(found[index], expected, f"output {index}")
    history = cleat.keras.fit(ours, x, y, **ONE_BATCH).history
    assert_same_logs(history, theirs.fit(x, y, **ONE_BATCH).history)
    assert_same_state(ours, theirs)


@pytest.mark.parametrize("case", [*SAMPLE, *(pytest.param(each, marks=long) for each in OTHERS)])
def test_layers_give_keras_results_and_gradients(case):
    if case is channels_first and keras.config.backend() == "tensorflow":
        pytest.skip("TensorFlow has no such gradients on a CPU: use another KERAS_BACKEND")

    def make():
        keras.backend.clear_session(free_memory=False)  # The outputs' names are in the logs.
        keras.utils.set_random_seed(7)
        return keras.Model(*case())

    ours, theirs = twins(make, optimizer=recording_sgd, loss="mse")
    compare_one_step(ours, theirs, data_for(ours.input), data_for(ours.output))


def residual_cnn():
    def unit(x, strides=1):
        y = layers.Conv2D(8, 3, strides, "same", use_bias=False)(x)
        return layers.BatchNormalization()(y)

    x = keras.Input((12, 12, 3))
    trunk = layers.MaxPooling2D()(layers.ReLU()(unit(x)))
    y = layers.ReLU()(layers.Add()([trunk, unit(layers.ReLU()(unit(trunk)))]))
    y = layers.GlobalAveragePooling2D()(layers.ReLU()(unit(y, strides=2)))
    return keras.Model(x, layers.Dense(4, activation="softmax")(y))


def test_residual_cnn_follows_keras_for_one_step_and_for_ten():
    x, y = draw(80, 12, 12, 3), classes(80, count=4)
    loss = "sparse_categorical_crossentropy"
    compare_one_step(*twins(residual_cnn, optimizer=recording_sgd, loss=loss), x[:8], y[:8])
    ours, theirs = twins(residual_cnn, optimizer=lambda: keras.optimizers.SGD(0.1), loss=loss)
    first = ours.get_weights()
    cleat.keras.fit(ours, x, y, batch_size=8, shuffle=False, verbose=0)
    theirs.fit(x, y, batch_size=8, shuffle=False, verbose=0)
    assert_same_state(ours, theirs)
    for weight, before in zip(theirs.weights, first, strict=True):
        moved = np.abs(weight.numpy() - before).max() / np.abs(before).max()
        assert moved > 3e-3, f"{weight.path} would pass untrained"


def adamw_but_for_biases():
    optimiser = keras.optimizers.AdamW(0.05, weight_decay=0.3, global_clipnorm=2.0)
    optimiser.exclude_from_weight_decay(var_names=["bias"])
    return optimiser


def decay():
    return keras.optimizers.schedules.ExponentialDecay(0.1, 3, 0.5, staircase=True)


OPTIMISERS = {
    "sgd": lambda: keras.optimizers.SGD(decay(), weight_decay=0.1),
    "nesterov": lambda: keras.optimizers.SGD(0.05, momentum=0.8, nesterov=True, clipvalue=0.7),
    "rmsprop": lambda: keras.optimizers.RMSprop(0.05, clipnorm=1.5),
    "centred": lambda: keras.optimizers.RMSprop(0.02, 0.8, 0.5, epsilon=1e-3, centered=True),
    "adam": lambda: keras.optimizers.Adam(0.05),
    "amsgrad": lambda: keras.optimizers.Adam(decay(), 0.7, 0.6, epsilon=1e-2, amsgrad=True),
    "adamw": adamw_but_for_biases,
}


@pytest.mark.parametrize("name", OPTIMISERS)
def test_optimiser_matches_keras_on_identical_gradients(name):
    """Far from its target, the absolute error of x @ w + b has the gradients x and 1."""
    ours, theirs = twins(
        lambda: keras.Sequential([keras.Input((8,)), layers.Dense(1)]),
        optimizer=OPTIMISERS[name],
        loss="mae",
    )
    x, y = draw(10, 8), np.full(10, -1000.0)
    for half in (slice(5), slice(5, 10)):
        cleat.keras.fit(ours, x[half], y[half], batch_size=1, shuffle=False, verbose=0)
    for row in x:
        gradients = [keras.ops.convert_to_tensor(g) for g in (row[:, None], np.ones(1, "f"))]
        theirs.optimizer.apply(gradients, theirs.trainable_weights)
    assert_same_state(ours, theirs, share=1e-5)


def hot(*shape):
    return np.eye(4, dtype="f")[classes(*shape, count=4)]


Losses = keras.losses
LOSSES = {
    "smoothed": (
        lambda: Losses.CategoricalCrossentropy(True, 0.2, reduction="sum"),
        None,
        hot(6, 3),
    ),
    "ce": ("ce", "softmax", classes(6, 3, 1, count=4).astype("f")),
    "mismatched": ("categorical_crossentropy", "sigmoid", hot(6, 3)),
    "ignored": (
        lambda: Losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=-1),
        None,
        classes(6, 3, count=5) - 1,
    ),
    "binary": (lambda: Losses.binary_crossentropy, "sigmoid", hot(6, 3) > 0),
    "logits": (lambda: Losses.BinaryCrossentropy(True, 0.1), None, hot(6, 3)),
    "broadcast": (
        lambda: Losses.MeanAbsoluteError(reduction="mean_with_sample_weight"),
        None,
        draw(6, 3, 1),
    ),
}


@long
@pytest.mark.parametrize("name", LOSSES)
def test_weighted_loss_matches_keras(name):
    loss, activation, y = LOSSES[name]
    ours, theirs = twins(
        lambda: keras.Sequential([keras.Input((3, 8)), layers.Dense(4, activation=activation)]),
        optimizer=recording_sgd,
        loss=loss,
    )
    x, options = draw(6, 3, 8), {"sample_weight": abs(draw(6, 3)), **ONE_BATCH}
    history = cleat.keras.fit(ours, x, y, **options).history
    assert_same_logs(history, theirs.fit(x, y, **options).history)
    assert_same_state(ours, theirs)


@long
def test_dropout_layers_drop_along_their_axes():
    x = keras.Input((6, 8, 16))
    kinds = [
        layers.Dropout(0.25),
        layers.Dropout(0.25),
        layers.SpatialDropout2D(0.25),
        layers.Dropout(0.25, noise_shape=(None, 1, 8, 16)),
    ]
    model = keras.Model(x, [each(x, training=True) for each in kinds])
    ones = np.ones((64, 6, 8, 16), "f")
    outputs = cleat.keras.predict(model, ones, verbose=0)
    for y, shared in zip(outputs, [[], [], [1, 2], [1]], strict=True):
        np.testing.assert_allclose(np.unique(y), [0, 1 / 0.75], rtol=1e-6)
        assert abs((y == 0).mean() - 0.25) < 0.06
        assert [axis for axis in range(4) if not np.ptp(y, axis=axis).any()] == shared
        assert not np.array_equal(y[:32], y[32:])
    assert not np.array_equal(outputs[0], outputs[1])
    assert not np.array_equal(outputs[0], cleat.keras.predict(model, ones, verbose=0)[0])
