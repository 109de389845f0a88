"""ResNet-18 and MobileNetV2 for inference, with batch norm folded away and seeded weights."""

import functools
from dataclasses import replace

import numpy as np

from .layers import (
    LINEAR,
    RELU,
    RELU6,
    Add,
    Array,
    Classifier,
    Convolution,
    Layer,
    MaxPool,
    compute,
    convolve,
)

SIDE = 224
CLASSES = 1000
SAMPLE_SIDE = 96  # Of the image on which the weights are scaled.
BIAS_DEVIATION = 0.1
BRANCH_DEVIATION = 0.5  # Of what a residual block adds, so that a run of them stays near 1.


def random_images(batch: int, height: int = SIDE, width: int = SIDE) -> Array:
    """Noise with a tint of its own for each image, so that their logits differ after pooling."""
    generator = np.random.default_rng(1)
    noise = generator.uniform(-1, 1, (batch, height, width, 3))
    return (noise + generator.uniform(-0.5, 0.5, (batch, 1, 1, 3))).astype(np.float32)


class Builder:
    """Adds layers, and scales each one's weights by what they make of a sample image."""

    def __init__(self) -> None:
        self.generator = np.random.default_rng(0)
        self.layers: list[Layer] = []
        self.samples = [random_images(1, SAMPLE_SIDE, SAMPLE_SIDE)]

    def append(self, layer: Layer) -> int:
        self.layers.append(layer)
        self.samples.append(compute(layer, *(self.samples[source] for source in layer.sources)))
        return len(self.layers)

    def channels(self, tensor: int) -> int:
        return int(self.samples[tensor].shape[-1])

    def normal(self, *shape: int) -> Array:
        return self.generator.standard_normal(shape, np.float32)

    def convolution(
        self,
        source: int,
        outputs: int | None,
        window: int,
        stride: int = 1,
        limits: tuple[float, float] = LINEAR,
        deviation: float = 1,
    ) -> int:
        """Depthwise if `outputs` is None."""
        inputs = self.channels(source)
        weights = self.normal(outputs or inputs, window, window, inputs if outputs else 1)
        bias = BIAS_DEVIATION * self.normal(len(weights))
        layer = Convolution((source,), weights, bias, stride, outputs is None, limits)
        scale = deviation / spread(convolve(layer, self.samples[source]))
        return self.append(replace(layer, weights=scale * weights))

    def classifier(self, source: int) -> list[Layer]:
        weights = self.normal(CLASSES, self.channels(source))
        weights /= spread(weights @ self.samples[source].mean((0, 1, 2)))
        self.append(Classifier((source,), weights, BIAS_DEVIATION * self.normal(CLASSES)))
        return self.layers


def spread(values: Array) -> float:
    """Rounded, so that the weights do not depend on the order in which NumPy adds."""
    return float(f"{values.std():.2g}")


def resnet18() -> list[Layer]:
    net = Builder()
    x = net.append(MaxPool((net.convolution(0, 64, 7, 2, RELU),)))
    for channels in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = 1 if channels == net.channels(x) else 2
        shortcut = x if stride == 1 else net.convolution(x, channels, 1, stride)
        x = net.convolution(x, channels, 3, stride, RELU)
        x = net.convolution(x, channels, 3, deviation=BRANCH_DEVIATION)
        x = net.append(Add((x, shortcut), RELU))
    return net.classifier(x)


def inverted_residual(net: Builder, source: int, expansion: int, channels: int, stride: int) -> int:
    x = source
    if expansion > 1:
        x = net.convolution(x, expansion * net.channels(x), 1, limits=RELU6)
    x = net.convolution(x, None, 3, stride, RELU6)
    if channels != net.channels(source):
        return net.convolution(x, channels, 1)
    x = net.convolution(x, channels, 1, deviation=BRANCH_DEVIATION)
    return net.append(Add((x, source), LINEAR))


def mobilenet_v2() -> list[Layer]:
    net = Builder()
    x = inverted_residual(net, net.convolution(0, 32, 3, 2, RELU6), 1, 16, 1)
    stages = (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for channels, blocks, stride in stages:
        for block in range(blocks):
            x = inverted_residual(net, x, 6, channels, 1 if block else stride)
    return net.classifier(net.convolution(x, 1280, 1, limits=RELU6))


NETWORKS = {"resnet18": resnet18, "mobilenet_v2": mobilenet_v2}


@functools.cache
def network(name: str) -> list[Layer]:
    return NETWORKS[name]()
