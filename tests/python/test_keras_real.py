"""Whole networks and real data against Keras. Run with -s to see the figures."""

import gzip
from pathlib import Path

import cleat.keras
import keras
import numpy as np
import pytest
from keras import layers
from keras_support import assert_close, assert_same_logs, classes, draw, long, recording_sgd

pytestmark = long
FASHION = Path("/usr/share/datasets/fashion-mnist")


def on_base(name, frozen):
    base = getattr(keras.applications, name)(
        weights=None, include_top=False, input_shape=(64, 64, 3), pooling="avg"
    )
    norms = [layer for layer in base.layers if isinstance(layer, layers.BatchNormalization)]
    for layer in norms:
        layer.momentum = 0.0
        if not frozen:
            # Centred on a ReLU's corner, so many units flip with rounding that Keras's own
            # gradients lie 1% from those in float64.
            layer.beta.assign(np.full(layer.beta.shape, 3, "f"))
    base(draw(8, 64, 64, 3, seed=9), training=True)  # Else the signal dies in inference.
    for layer in norms:
        layer.momentum = 0.9
    base.trainable = not frozen
    return keras.Sequential([keras.Input((64, 64, 3)), base, layers.Dense(4)])


def joined(variables):
    return np.concatenate([each.numpy().ravel() for each in variables])


@pytest.mark.parametrize("frozen", [True, False], ids=["frozen", "whole"])
@pytest.mark.parametrize("name", ["MobileNetV2", "ResNet50"])
def test_application_takes_a_step_as_in_keras(name, frozen):
    keras.utils.set_random_seed(7)
    model = on_base(name, frozen)
    x, y, first = draw(8, 64, 64, 3), classes(8, count=4), model.get_weights()
    assert_close(cleat.keras.predict(model, x, verbose=0), model(x), "the logits")
    runs = []
    for fit in (cleat.keras.fit, type(model).fit):
        model.set_weights(first)
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        model.compile(recording_sgd(), loss, run_eagerly=True)
        history = fit(model, x, y, shuffle=False, verbose=0).history
        runs.append(
            (history, joined(model.non_trainable_weights), joined(model.optimizer.momentums))
        )
    (history, statistics, gradients), expected = runs
    assert_same_logs(history, expected[0])
    assert_close(statistics, expected[1], "the moving statistics")
    error = np.linalg.norm(gradients - expected[2]) / np.linalg.norm(expected[2])
    print(f"\n{name}, frozen={frozen}: the gradients differ by {error:.2g} of their norm")
    assert error < 1e-3


def fashion(part):
    def read(kind, header):
        with gzip.open(FASHION / f"{part}-{kind}-ubyte.gz") as file:
            return np.frombuffer(file.read(), np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 28, 28, 1), read("labels-idx1", 8)


def two_convolutions():
    keras.utils.set_random_seed(1)
    model = keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Rescaling(1 / 255),
            layers.Conv2D(32, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(64, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dropout(0.25),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


@pytest.mark.skipif(not FASHION.is_dir(), reason="it needs Debian's dataset-fashion-mnist")
def test_fashion_mnist_reaches_keras_accuracy_and_keeps_it_as_tflite(tmp_path):
    import tensorflow as tf

    training, (x, y) = fashion("train"), fashion("t10k")
    ours, theirs = two_convolutions(), two_convolutions()
    cleat.keras.fit(ours, *training, batch_size=64, epochs=3, verbose=2)
    theirs.fit(*training, batch_size=64, epochs=3, verbose=2)
    accuracy = cleat.keras.evaluate(ours, x, y, batch_size=100, verbose=0)[1]
    expected = theirs.evaluate(x, y, batch_size=100, verbose=0)[1]
    path = tmp_path / "fashion.tflite"
    path.write_bytes(tf.lite.TFLiteConverter.from_keras_model(ours).convert())
    model = cleat.Model(path)
    scores = np.concatenate([model(part)[0] for part in np.split(x, 100)])
    exported = np.mean(scores.argmax(axis=1) == y)
    print(f"\nTest accuracy: Cleat {accuracy:.2%}, Keras {expected:.2%}, exported {exported:.2%}")
    assert abs(accuracy - expected) <= 0.01
    assert exported == pytest.approx(accuracy, abs=1e-6)
