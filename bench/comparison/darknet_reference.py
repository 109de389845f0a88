"""Darknet's layers in NumPy, in Darknet's own order of axes, with seeded weights for any cfg."""

import struct
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .layers import Array


def softplus(x: Array) -> Any:
    return np.logaddexp(0, x)


def logistic(x: Array) -> Any:
    return np.exp(-softplus(-x))


ACTIVATIONS: dict[str, Callable[[Array], Any]] = {
    "linear": lambda x: x,
    "logistic": logistic,
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "leaky": lambda x: np.maximum(x, 0.1 * x),
    "relie": lambda x: np.maximum(x, 0.01 * x),
    "ramp": lambda x: np.maximum(x, 0) + 0.1 * x,
    "elu": lambda x: np.where(x < 0, np.expm1(np.minimum(x, 0)), x),
    "selu": lambda x: 1.0507 * np.where(x < 0, 1.6732 * np.expm1(np.minimum(x, 0)), x),
    "tanh": np.tanh,
    "loggy": lambda x: 2 * logistic(x) - 1,
    "hardtan": lambda x: np.clip(x, -1, 1),
    "swish": lambda x: x * logistic(x),
    "mish": lambda x: x * np.tanh(softplus(x)),
    "gelu": lambda x: 0.5 * x * (1 + np.tanh(0.797885 * x + 0.035677 * x**3)),
}


class Section(dict[str, str]):
    name = ""

    def number(self, key: str, usual: float) -> Any:
        return type(usual)(self.get(key, usual))

    def strides(self) -> tuple[int, int]:
        stride = self.number("stride", 1)
        return self.number("stride_y", stride), self.number("stride_x", stride)


def parse(text: str) -> list[Section]:
    sections: list[Section] = []
    for raw in text.splitlines():
        line = "".join(raw.replace(";", "#").split("#")[0].split())
        if line.startswith("["):
            sections.append(Section())
            sections[-1].name = line[1:-1]
        elif line:
            key, value = line.split("=")
            sections[-1].setdefault(key, value)
    return sections


def taps(x: Array, size: int, strides: tuple[int, int], dilation: int = 1) -> Iterator[Array]:
    """Each tap of a window, over the padded image, as [channels, height, width]."""
    reach = (size - 1) * dilation
    for top in range(0, reach + 1, dilation):
        for left in range(0, reach + 1, dilation):
            window = x[:, top : x.shape[1] - reach + top, left : x.shape[2] - reach + left]
            yield window[:, :: strides[0], :: strides[1]]


class Network:
    """Runs a cfg on a seeded picture, and draws weights that keep each variance near 1.

    `image` and `outputs` have their channels last, and a batch of one.
    """

    def __init__(self, text: str, seed: int = 1) -> None:
        net, *layers = parse(text)
        self.random = np.random.default_rng(seed)
        self.floats: list[Array] = []
        self.results: list[Array] = []
        heads = []
        shape = [int(net[key]) for key in ["channels", "height", "width"]]
        x = first = self.random.random(shape, np.float32)
        for layer in layers:
            if layer.name in ("yolo", "region"):
                heads.append(x)
            elif layer.name not in ("dropout", "cost"):
                x = getattr(self, layer.name)(layer, x)
                usual = "logistic" if layer.name in ("convolutional", "connected") else "linear"
                x = ACTIVATIONS[layer.get("activation", usual)](x).astype(np.float32)
            self.results.append(x)
        self.image, *self.outputs = (
            np.ascontiguousarray(tensor.transpose(1, 2, 0)[None])
            for tensor in [first, *(heads or [x])]
        )

    def weights(self, version: tuple[int, int, int] = (0, 2, 0), seen: str = "q") -> bytes:
        header = struct.pack(f"<3i{seen}", *version, 64000)
        return header + b"".join(part.astype("<f4").tobytes() for part in self.floats)

    def finish(self, layer: Section, weights: Array, sums: Any) -> Any:
        """Adds the bias and any batch norm, and records them beside the weights."""
        count, gain = len(sums), 1 / np.sqrt(np.mean(np.square(sums)))
        weights, sums = weights * gain, sums * gain
        bias, norm = self.random.normal(0, 0.2, count), []
        if layer.number("batch_normalize", 0):
            scale, variance = self.random.uniform(0.6, 1.4, (2, count))
            mean = self.random.normal(0, 0.2, count)
            norm = [scale, mean, variance]
            sums = (sums - mean[:, None, None]) * (scale / np.sqrt(variance + 1e-5))[:, None, None]
        self.floats += (
            [bias, weights, *norm] if layer.name == "connected" else [bias, *norm, weights]
        )
        return sums + bias[:, None, None]

    def convolutional(self, layer: Section, x: Array) -> Any:
        size, groups = layer.number("size", 1), layer.number("groups", 1)
        dilation = layer.number("dilation", 1) if size > 1 else 1
        pad = dilation * (size // 2 if layer.number("pad", 0) else layer.number("padding", 0))
        shape = groups, layer.number("filters", 1) // groups, len(x) // groups, size * size
        weights = self.random.standard_normal(shape, np.float32)
        sums: Any = 0
        padded = np.pad(x, [(0, 0), (pad, pad), (pad, pad)])
        for index, tap in enumerate(taps(padded, size, layer.strides(), dilation)):
            factors = np.ascontiguousarray(weights[..., index])
            sums = sums + factors @ tap.reshape(groups, shape[2], -1)
        return self.finish(layer, weights, sums.reshape(-1, *tap.shape[1:]))

    def connected(self, layer: Section, x: Array) -> Any:
        weights = self.random.standard_normal((layer.number("output", 1), x.size), np.float32)
        return self.finish(layer, weights, (weights @ x.ravel())[:, None, None])

    def maxpool(self, layer: Section, x: Array) -> Any:
        size = layer.number("size", layer.number("stride", 1))
        pad = layer.number("padding", size - 1)
        sides = pad // 2, pad - pad // 2
        padded = np.pad(x, [(0, 0), sides, sides], constant_values=-np.inf)
        return np.max(list(taps(padded, size, layer.strides())), axis=0)

    def avgpool(self, layer: Section, x: Array) -> Any:
        return x.mean(axis=(1, 2), keepdims=True)

    def earlier(self, indices: str) -> list[Array]:
        return [self.results[int(index)] for index in indices.split(",")]

    def route(self, layer: Section, x: Array) -> Any:
        groups, group = layer.number("groups", 1), layer.number("group_id", 0)
        return np.concatenate([np.split(y, groups)[group] for y in self.earlier(layer["layers"])])

    def shortcut(self, layer: Section, x: Array) -> Any:
        x = x.copy()
        for y in self.earlier(layer["from"]):
            step, both = y.shape[2] // x.shape[2], min(len(x), len(y))
            x[:both] += y[:both, ::step, ::step][:, : x.shape[1], : x.shape[2]]
        return x

    def scale_channels(self, layer: Section, x: Array) -> Any:
        return x * self.earlier(layer["from"])[0]

    sam = scale_channels

    def upsample(self, layer: Section, x: Array) -> Any:
        stride = layer.number("stride", 2)
        return layer.number("scale", 1.0) * x.repeat(stride, 1).repeat(stride, 2)

    def reorg(self, layer: Section, x: Array) -> Any:
        stride = layer.number("stride", 1)
        channels, height, width = x.shape
        larger = x.reshape(-1, height * stride, width * stride)
        parts = [larger[:, top::stride, left::stride] for top, left in np.ndindex(stride, stride)]
        return np.concatenate(parts).reshape(channels * stride**2, height // stride, -1)

    def softmax(self, layer: Section, x: Array) -> Any:
        rows = x.reshape(layer.number("groups", 1), -1) / layer.number("temperature", 1.0)
        powers = np.exp(rows - rows.max(axis=1, keepdims=True))
        return (powers / powers.sum(axis=1, keepdims=True)).reshape(x.shape)

    def crop(self, layer: Section, x: Array) -> Any:
        height, width = layer.number("crop_height", 1), layer.number("crop_width", 1)
        top, left = (x.shape[1] - height) // 2, (x.shape[2] - width) // 2
        x = x[:, top : top + height, left : left + width]
        return x if layer.number("noadjust", 0) else 2 * x - 1

    def activation(self, layer: Section, x: Array) -> Any:
        return x
