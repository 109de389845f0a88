"""A Keras model, trained by its own `fit` on TensorFlow or by cleat.keras.fit."""

import functools
from typing import Any

import keras
import numpy as np
from keras import layers

from ..layers import Array
from .networks import LEARNING_RATE, MOMENTUM, NORM_EPSILON, NORM_MOMENTUM, Lesson
from .turn import Pupil


class KerasKit:
    def __init__(self) -> None:
        self.filters: list[Any] = []

    def weighted(self, layer: Any, x: Any, weights: Array) -> Any:
        y = layer(x)
        layer.weights[0].assign(weights.reshape(layer.weights[0].shape))
        self.filters.append(layer.weights[0])
        return y

    def convolution(self, x: Any, weights: Array, stride: int, pad: int, bias: bool) -> Any:
        """With a stride, "same" would pad only the bottom and the right."""
        window, _, inputs, outputs = weights.shape
        padding = "same" if pad and stride == 1 else "valid"
        if pad and stride > 1:
            x = layers.ZeroPadding2D(pad)(x)
        options = {"strides": stride, "padding": padding, "use_bias": bias}
        if inputs < self.channels(x):
            return self.weighted(layers.DepthwiseConv2D(window, **options), x, weights)
        return self.weighted(layers.Conv2D(outputs, window, **options), x, weights)

    def norm(self, x: Any) -> Any:
        return layers.BatchNormalization(momentum=NORM_MOMENTUM, epsilon=NORM_EPSILON)(x)

    def relu(self, x: Any, six: bool = False) -> Any:
        return layers.ReLU(6.0 if six else None)(x)

    def add(self, x: Any, y: Any) -> Any:
        return layers.Add()([x, y])

    def max_pool(self, x: Any, window: int) -> Any:
        return layers.MaxPooling2D(window, 2, "same" if window == 3 else "valid")(x)

    def mean(self, x: Any) -> Any:
        return layers.GlobalAveragePooling2D()(x)

    def flatten(self, x: Any) -> Any:
        return layers.Flatten()(x)

    def dense(self, x: Any, weights: Array) -> Any:
        return self.weighted(layers.Dense(weights.shape[1]), x, weights)

    def channels(self, x: Any) -> int:
        return int(x.shape[-1])


def load(lesson: Lesson, setting: tuple[str, int], double: bool = False) -> Pupil:
    """The setting is "cleat" and a device's index, or "keras" and its `steps_per_execution`."""
    runtime, number = setting
    if double:
        keras.config.set_floatx("float64")
        keras.config.set_dtype_policy("float64")
    kit, images = KerasKit(), keras.Input(lesson.shape[1:])
    model = keras.Model(images, lesson.logits(kit, images))
    model.compile(
        keras.optimizers.SGD(LEARNING_RATE, MOMENTUM),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        steps_per_execution=number if runtime == "keras" else 1,
    )
    backend = keras.backend.backend()
    version = f"Keras {keras.__version__} on {backend} {__import__(backend).__version__}"
    fit = model.fit
    if runtime == "cleat":
        import cleat.keras

        fit = functools.partial(cleat.keras.fit, model, device=number)

    def train(images: Array, classes: Array) -> float:
        history = fit(images, classes, batch_size=lesson.shape[0], shuffle=False, verbose=0)
        return float(history.history["loss"][0])

    return Pupil(train, lambda: np.array(kit.filters[0].numpy()), {"version": version})
