#!/usr/bin/env python3
"""Trains the demo model on generated pictures of shapes, and writes it to examples/demo.

The pictures, the first weights and the order of training all follow from one seed. The last bits
of the weights still depend on the BLAS that NumPy uses.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray
from PIL import Image
from tflite_writer import Writer, options

Array = NDArray[np.float32]
Labels = NDArray[np.int64]

SEED = 1
SIZE = 48  # Of the model's input, in pixels.
SAMPLE_SIZE = 192
TRAINING_PICTURES = 8000
HELD_OUT_PICTURES = 1000
BATCH = 32
EPOCHS = 8
LEARNING_RATE = 0.006

# ---- Pictures ----


def polygon(x: Array, y: Array, sides: int, inradius: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False, dtype=np.float32)
    reach = x[..., None] * np.sin(angles) + y[..., None] * np.cos(angles)
    return np.asarray(reach.max(axis=-1) - inradius, np.float32)


def cross(x: Array, y: Array) -> Array:
    along, across = np.maximum(abs(x), abs(y)), np.minimum(abs(x), abs(y))
    return np.asarray(np.maximum(along - 0.95, across - 0.28), np.float32)


# For each shape, of radius 1, the distance from its edge: negative inside.
SHAPES: dict[str, Callable[[Array, Array], NDArray[np.floating[Any]]]] = {
    "circle": lambda x, y: np.hypot(x, y) - 0.9,
    "square": lambda x, y: polygon(x, y, 4, 0.72),
    "triangle": lambda x, y: polygon(x, y, 3, 0.52),
    "cross": cross,
    "ring": lambda x, y: abs(np.hypot(x, y) - 0.75) - 0.2,
}


def draw(
    shape: str,
    size: int,
    centre: tuple[float, float],
    radius: float,
    angle: float,
    colours: Array,
) -> Array:
    """A picture in -1..1. Lengths are shares of its side; colours are shape, top and bottom."""
    y, x = (np.mgrid[:size, :size].astype(np.float32) + 0.5) / size
    background = colours[1] + y[..., None] * (colours[2] - colours[1])
    x, y = (x - centre[0]) / radius, (y - centre[1]) / radius
    cosine, sine = float(np.cos(angle)), float(np.sin(angle))
    distance = SHAPES[shape](x * cosine + y * sine, y * cosine - x * sine)
    cover = np.clip(0.5 - distance * radius * size, 0, 1)[..., None]
    return np.asarray(background + cover * (colours[0] - background), np.float32)


def random_colours(random: np.random.Generator) -> Array:
    while True:
        shape, background = random.uniform(-1, 1, (2, 3))
        if np.linalg.norm(shape - background) > 0.9:
            shade = random.uniform(-0.2, 0.2, 3)
            colours = np.clip([shape, background - shade, background + shade], -1, 1)
            return np.asarray(colours, np.float32)


def random_pictures(random: np.random.Generator, count: int) -> tuple[Array, Labels]:
    labels = random.integers(len(SHAPES), size=count)
    pictures = np.empty((count, SIZE, SIZE, 3), np.float32)
    for picture, label in zip(pictures, labels, strict=True):
        radius = random.uniform(0.22, 0.42)
        centre = random.uniform(radius, 1 - radius), random.uniform(radius, 1 - radius)
        angle = random.uniform(0, 2 * np.pi)
        picture[:] = draw(list(SHAPES)[label], SIZE, centre, radius, angle, random_colours(random))
        picture += random.normal(0, random.uniform(0, 0.06), picture.shape)
    return pictures, labels


def sample_picture() -> Image.Image:
    """An amber triangle on deep blue, which is in neither set of random pictures."""
    colours = np.array([[255, 184, 48], [18, 42, 92], [30, 88, 138]], np.float32) / 127.5 - 1
    picture = draw("triangle", SAMPLE_SIZE, (0.5, 0.55), 0.38, 0.2, colours)
    return Image.fromarray(np.round((picture + 1) * 127.5).astype(np.uint8))


# ---- Layers ----


class Layer:
    """backward() takes the gradient of the last forward()'s result, and returns its input's."""

    def __init__(self, name: str, *parameters: Array) -> None:
        self.name = name
        self.parameters = list(parameters)
        self.gradients: list[Array] = []

    def forward(self, x: Array) -> Array:
        raise NotImplementedError

    def backward(self, gradient: Array) -> Array:
        raise NotImplementedError

    def write(self, writer: Writer, x: int) -> int:
        raise NotImplementedError

    def write_weighted(
        self, writer: Writer, kind: str, x: int, weights: Array, settings: object
    ) -> int:
        weights_tensor = writer.constant(weights, f"{self.name}/weights")
        bias_tensor = writer.constant(self.parameters[1], f"{self.name}/bias")
        return writer.operator(kind, [x, weights_tensor, bias_tensor], settings, self.name)


def first_weights(random: np.random.Generator, fan_in: int, outputs: int) -> tuple[Array, Array]:
    weights = random.normal(0, np.sqrt(2 / fan_in), (fan_in, outputs))
    return weights.astype(np.float32), np.zeros(outputs, np.float32)


class Convolution(Layer):
    """A square window with SAME padding, on images whose side the stride divides, then ReLU.

    Weights are [taps * inputs, outputs], or [taps, channels] for a depthwise convolution.
    """

    def __init__(
        self,
        name: str,
        random: np.random.Generator,
        inputs: int,
        outputs: int | None,
        window: int = 1,
        stride: int = 1,
    ) -> None:
        """With no `outputs` it is depthwise."""
        self.depthwise = outputs is None
        fan_in = window * window * (1 if self.depthwise else inputs)
        super().__init__(name, *first_weights(random, fan_in, outputs or inputs))
        self.window, self.stride = window, stride

    def taps(self, padded: Array) -> Iterator[Array]:
        """For each cell of the window, a view of the pixels that it meets."""
        reach = padded.shape[1] - self.window + 1
        for y, x in np.ndindex(self.window, self.window):
            yield padded[:, y : y + reach : self.stride, x : x + reach : self.stride]

    def forward(self, x: Array) -> Array:
        weights, bias = self.parameters
        padding = self.window - self.stride
        before = padding // 2
        self.inside = slice(before, before + x.shape[1])
        self.padded: Array = np.pad(x, [(0, 0), *[(before, padding - before)] * 2, (0, 0)])
        self.patches = np.stack(list(self.taps(self.padded)), axis=3)
        if self.depthwise:
            sums = np.einsum("nhwtc,tc->nhwc", self.patches, weights)
        else:
            sums = self.patches.reshape(-1, len(weights)) @ weights
        result: Array = np.maximum(sums.reshape(*self.patches.shape[:3], -1) + bias, 0)
        self.active = result > 0
        return result

    def backward(self, gradient: Array) -> Array:
        weights = self.parameters[0]
        rows = (gradient * self.active).reshape(-1, weights.shape[1])
        if self.depthwise:
            of_weights = np.einsum("ptc,pc->tc", self.patches.reshape(-1, *weights.shape), rows)
            of_patches = rows[:, None] * weights
        else:
            of_weights = self.patches.reshape(len(rows), -1).T @ rows
            of_patches = rows @ weights.T
        self.gradients = [of_weights, rows.sum(axis=0)]
        of_padded = np.zeros_like(self.padded)
        for index, tap in enumerate(self.taps(of_padded)):
            tap += of_patches.reshape(self.patches.shape)[:, :, :, index]
        return of_padded[:, self.inside, self.inside]

    def write(self, writer: Writer, x: int) -> int:
        weights = self.parameters[0]
        fields = {
            "padding": schema.Padding.SAME,
            "stride_w": self.stride,
            "stride_h": self.stride,
            "fused_activation_function": schema.ActivationFunctionType.RELU,
        }
        if self.depthwise:
            weights = weights.reshape(1, self.window, self.window, -1)
            settings = options("DepthwiseConv2D", depth_multiplier=1, **fields)
            return self.write_weighted(writer, "DEPTHWISE_CONV_2D", x, weights, settings)
        weights = weights.T.reshape(weights.shape[1], self.window, self.window, -1)
        return self.write_weighted(writer, "CONV_2D", x, weights, options("Conv2D", **fields))


class MaxPool(Layer):
    """Halves the height and the width."""

    def forward(self, x: Array) -> Array:
        batch, height, width, channels = x.shape
        blocks = x.reshape(batch, height // 2, 2, width // 2, 2, channels)
        largest: Array = blocks.max(axis=(2, 4))
        self.shape = x.shape
        self.winners: NDArray[np.bool_] = blocks == largest[:, :, None, :, None]
        return largest

    def backward(self, gradient: Array) -> Array:
        return (self.winners * gradient[:, :, None, :, None]).reshape(self.shape)

    def write(self, writer: Writer, x: int) -> int:
        settings = options("Pool2D", stride_w=2, stride_h=2, filter_width=2, filter_height=2)
        return writer.operator("MAX_POOL_2D", [x], settings, self.name)


class GlobalAverage(Layer):
    def forward(self, x: Array) -> Array:
        self.shape = x.shape
        return np.asarray(x.mean(axis=(1, 2)), np.float32)

    def backward(self, gradient: Array) -> Array:
        share = gradient[:, None, None] / np.float32(self.shape[1] * self.shape[2])
        return np.broadcast_to(share, self.shape)

    def write(self, writer: Writer, x: int) -> int:
        axes = writer.constant([1, 2], f"{self.name}/axes", np.int32)
        return writer.operator("MEAN", [x, axes], options("Reducer"), self.name)


class Dense(Layer):
    def forward(self, x: Array) -> Array:
        self.x = x
        return x @ self.parameters[0] + self.parameters[1]

    def backward(self, gradient: Array) -> Array:
        self.gradients = [self.x.T @ gradient, gradient.sum(axis=0)]
        return gradient @ self.parameters[0].T

    def write(self, writer: Writer, x: int) -> int:
        weights = self.parameters[0].T
        return self.write_weighted(writer, "FULLY_CONNECTED", x, weights, options("FullyConnected"))


# ---- The network ----


def new_network(random: np.random.Generator) -> list[Layer]:
    return [
        Convolution("stem", random, 3, 16, window=3, stride=2),
        MaxPool("pool"),
        Convolution("block1/conv", random, 16, 32, window=3),
        Convolution("block2/depthwise", random, 32, None, window=3, stride=2),
        Convolution("block2/pointwise", random, 32, 64),
        Convolution("block3/depthwise", random, 64, None, window=3),
        Convolution("block3/pointwise", random, 64, 96),
        GlobalAverage("average"),
        Dense("logits", *first_weights(random, 96, len(SHAPES))),
    ]


def predict(network: list[Layer], x: Array) -> Array:
    for layer in network:
        x = layer.forward(x)
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True), np.float32)


def backpropagate(network: list[Layer], pictures: Array, labels: Labels) -> float:
    """Leaves in each layer the gradients of the mean cross-entropy, which it returns."""
    probabilities = predict(network, pictures)
    truth = np.eye(len(SHAPES), dtype=np.float32)[labels]
    gradient = (probabilities - truth) / np.float32(len(labels))
    for layer in reversed(network):
        gradient = layer.backward(gradient)
    return float(-np.log((probabilities * truth).sum(axis=1) + 1e-9).mean())


def train(
    network: list[Layer], random: np.random.Generator, pictures: Array, labels: Labels
) -> None:
    """Adam, with a rate that rises for the first tenth of the steps and then falls to zero."""
    parameters = [parameter for layer in network for parameter in layer.parameters]
    moments = [np.zeros((2, *parameter.shape), np.float32) for parameter in parameters]
    batches = len(labels) // BATCH
    step = 0
    for epoch in range(EPOCHS):
        loss = 0.0
        for batch in np.array_split(random.permutation(len(labels)), batches):
            loss += backpropagate(network, pictures[batch], labels[batch]) / batches
            step += 1
            rate = LEARNING_RATE * np.interp(step / (EPOCHS * batches), [0, 0.1, 1], [0, 1, 0])
            rate *= np.sqrt(1 - 0.99**step) / (1 - 0.9**step)
            gradients = [gradient for layer in network for gradient in layer.gradients]
            for parameter, gradient, moment in zip(parameters, gradients, moments, strict=True):
                moment[0] += 0.1 * (gradient - moment[0])
                moment[1] += 0.01 * (gradient**2 - moment[1])
                parameter -= rate * moment[0] / (np.sqrt(moment[1]) + 1e-8)
        print(f"epoch {epoch + 1} of {EPOCHS}: loss {loss:.3f}", flush=True)


def accuracy(network: list[Layer], pictures: Array, labels: Labels) -> float:
    batches = np.array_split(pictures, len(labels) // BATCH)
    guesses = np.concatenate([predict(network, batch).argmax(axis=1) for batch in batches])
    return float((guesses == labels).mean())


def to_tflite(network: list[Layer]) -> bytes:
    writer = Writer("Cleat's demo: names the shape in an RGB picture scaled to -1..1")
    x = writer.input([1, SIZE, SIZE, 3], "picture")
    for layer in network:
        x = layer.write(writer, x)
    writer.output(writer.operator("SOFTMAX", [x], options("Softmax", beta=1.0), "probabilities"))
    writer.infer_shapes()
    return writer.serialise()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default_folder = Path(__file__).resolve().parents[1] / "examples" / "demo"
    parser.add_argument("--output", type=Path, default=default_folder, help="the folder to fill")
    folder = parser.parse_args().output

    random = np.random.default_rng(SEED)
    network = new_network(random)
    held_out = random_pictures(random, HELD_OUT_PICTURES)
    train(network, random, *random_pictures(random, TRAINING_PICTURES))
    print(f"accuracy on {HELD_OUT_PICTURES} held-out pictures: {accuracy(network, *held_out):.1%}")

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "shapes.tflite").write_bytes(to_tflite(network))
    (folder / "shapes.txt").write_text("".join(f"{shape}\n" for shape in SHAPES), newline="\n")
    sample_picture().save(folder / "sample.png", optimize=True)
    print(f"wrote shapes.tflite, shapes.txt and sample.png to {folder}")


if __name__ == "__main__":
    main()
