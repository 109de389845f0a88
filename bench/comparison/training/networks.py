"""The networks that are trained, their seeded weights and their data."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..layers import Array

LEARNING_RATE, MOMENTUM = 0.01, 0.9  # Of SGD.
NORM_MOMENTUM, NORM_EPSILON = 0.9, 1e-3


class Kit(Protocol):
    """Makes one runtime's layers. Filters are as Keras keeps them, and a bias starts at 0."""

    def convolution(self, x: Any, weights: Array, stride: int, pad: int, bias: bool) -> Any:
        """Depthwise if the filter has one input and the image several."""

    def norm(self, x: Any) -> Any: ...
    def relu(self, x: Any, six: bool = False) -> Any: ...
    def add(self, x: Any, y: Any) -> Any: ...
    def max_pool(self, x: Any, window: int) -> Any:
        """With a stride of 2. A window of 3 overhangs the bottom and the right."""

    def mean(self, x: Any) -> Any: ...
    def flatten(self, x: Any) -> Any: ...
    def dense(self, x: Any, weights: Array) -> Any: ...
    def channels(self, x: Any) -> int: ...


class Builder:
    def __init__(self, kit: Kit) -> None:
        self.kit = kit
        self.generator = np.random.default_rng(0)

    def weights(self, *shape: int, gain: float = 2) -> Array:
        deviation = math.sqrt(gain / math.prod(shape[:-1]))
        return deviation * self.generator.standard_normal(shape, np.float32)

    def normalised(self, x: Any, outputs: int | None, window: int, stride: int = 1) -> Any:
        """A convolution and batch norm. It is depthwise if `outputs` is None."""
        inputs = self.kit.channels(x)
        weights = self.weights(window, window, inputs if outputs else 1, outputs or inputs)
        return self.kit.norm(self.kit.convolution(x, weights, stride, window // 2, bias=False))

    def logits(self, x: Any, classes: int) -> Any:
        return self.kit.dense(x, self.weights(self.kit.channels(x), classes, gain=1))


def small_cnn(net: Builder, x: Any) -> Any:
    kit = net.kit
    for outputs in 32, 64:
        x = kit.convolution(x, net.weights(3, 3, kit.channels(x), outputs), 1, 0, bias=True)
        x = kit.max_pool(kit.relu(x), 2)
    return net.logits(kit.flatten(x), 10)


def resnet18(net: Builder, x: Any) -> Any:
    kit = net.kit
    x = kit.max_pool(kit.relu(net.normalised(x, 64, 7, 2)), 3)
    for channels in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = 1 if channels == kit.channels(x) else 2
        shortcut = x if stride == 1 else net.normalised(x, channels, 1, stride)
        x = kit.relu(net.normalised(x, channels, 3, stride))
        x = kit.relu(kit.add(net.normalised(x, channels, 3), shortcut))
    return net.logits(kit.mean(x), 1000)


def mobilenet_v2(net: Builder, x: Any) -> Any:
    kit = net.kit
    x = kit.relu(net.normalised(x, 32, 3, 2), six=True)
    stages = (16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for channels, blocks, stride in stages:
        for block in range(blocks):
            y = x if channels == 16 else kit.relu(net.normalised(x, 6 * kit.channels(x), 1), True)
            y = kit.relu(net.normalised(y, None, 3, 1 if block else stride), six=True)
            y = net.normalised(y, channels, 1)
            x = kit.add(y, x) if block else y
    return net.logits(kit.mean(kit.relu(net.normalised(x, 1280, 1), six=True)), 1000)


@dataclass(frozen=True)
class Lesson:
    name: str
    network: Callable[[Builder, Any], Any]
    shape: tuple[int, int, int, int]  # Of a batch.
    steps: int  # In a timed epoch.

    def logits(self, kit: Kit, images: Any) -> Any:
        return self.network(Builder(kit), images)

    def data(self) -> tuple[Array, Array]:
        """An epoch of images and classes."""
        generator, count = np.random.default_rng(1), self.steps * self.shape[0]
        images = generator.random((count, *self.shape[1:]), np.float32)
        images += generator.random((count, 1, 1, self.shape[3]), np.float32) - 1
        return images, generator.integers(0, 10, count, np.int32)


def lessons(networks: list[str], quick: bool) -> list[Lesson]:
    shape = (4, 64, 64, 3) if quick else (16, 224, 224, 3)
    large = [network for network in (resnet18, mobilenet_v2) if network.__name__ in networks]
    return [Lesson("small_cnn", small_cnn, (64, 28, 28, 1), 2 if quick else 200)] + [
        Lesson(network.__name__, network, shape, 2 if quick else 8) for network in large
    ]
