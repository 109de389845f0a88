"""The layers that describe a network to every runtime, and what each computes, in NumPy.

Tensors are channels last. They are numbered in order: the input is 0, and layer i makes i + 1.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]
Tensor = TypeVar("Tensor")

LINEAR = (-math.inf, math.inf)
RELU = (0.0, math.inf)
RELU6 = (0.0, 6.0)


@dataclass(frozen=True)
class Convolution:
    """Padded with half a window of zeros on every side."""

    sources: tuple[int]
    weights: Array  # Outputs, rows, columns, inputs. A depthwise filter has one input.
    bias: Array
    stride: int
    depthwise: bool
    limits: tuple[float, float]

    @property
    def padding(self) -> int:
        return int(self.weights.shape[1]) // 2


@dataclass(frozen=True)
class Add:
    sources: tuple[int, int]
    limits: tuple[float, float]


@dataclass(frozen=True)
class MaxPool:
    """3x3 with stride 2, on even sizes. The last windows overhang the bottom and the right."""

    sources: tuple[int]


@dataclass(frozen=True)
class Classifier:
    """The mean over all pixels, and then a dense layer."""

    sources: tuple[int]
    weights: Array  # Classes, channels.
    bias: Array


Layer = Convolution | Add | MaxPool | Classifier


def run_layers(layers: Sequence[Layer], image: Tensor, apply: Callable[..., Tensor]) -> Tensor:
    """Calls apply(layer, *operands) for each layer, and drops each tensor after its last use."""
    last_uses = {source: index for index, layer in enumerate(layers) for source in layer.sources}
    tensors = {0: image}
    for index, layer in enumerate(layers):
        tensors[index + 1] = apply(layer, *(tensors[source] for source in layer.sources))
        for source in layer.sources:
            if last_uses[source] == index:
                del tensors[source]
    return tensors[len(layers)]


def windows(padded: Array, size: int, stride: int) -> Array:
    """Images, rows, columns, channels, and then the window's rows and columns."""
    view: Array = sliding_window_view(padded, (1, size, size, 1))[..., 0, :, :, 0]
    return view[:, ::stride, ::stride]


def convolve(layer: Convolution, image: Array) -> Array:
    """The sums alone, with no bias or limits."""
    size, border = layer.weights.shape[1], (layer.padding, layer.padding)
    taps = windows(np.pad(image, [(0, 0), border, border, (0, 0)]), size, layer.stride)
    if not layer.depthwise:
        return np.tensordot(taps, layer.weights, ([4, 5, 3], [1, 2, 3]))
    sums = np.zeros(taps.shape[:4], image.dtype)
    for row, column in np.ndindex(size, size):
        sums += taps[..., row, column] * layer.weights[:, row, column, 0]
    return sums


def compute(layer: Layer, *operands: Array) -> Array:
    image = operands[0]
    match layer:
        case Convolution():
            result = np.clip(convolve(layer, image) + layer.bias, *layer.limits)
        case Add():
            result = np.clip(image + operands[1], *layer.limits)
        case MaxPool():
            padded = np.pad(image, [(0, 0), (0, 1), (0, 1), (0, 0)], "edge")
            result = windows(padded, 3, 2).max((4, 5))
        case Classifier():
            result = image.mean((1, 2)) @ layer.weights.T + layer.bias
    return np.asarray(result)
