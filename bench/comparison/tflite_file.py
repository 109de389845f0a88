"""Writes a network as a .tflite file, with NumPy alone.

scripts/tflite_writer.py needs LiteRT, which a machine that is borrowed for its GPU may lack. The
field numbers and enumerations here are those of TFLite's schema.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .flatbuffer import Table, encode, little_endian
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
    run_layers,
)

SCHEMA_VERSION = 3
SAME, VALID = np.int8(0), np.int8(1)
ACTIVATIONS = {LINEAR: np.int8(0), RELU: np.int8(1), RELU6: np.int8(3)}
TYPES = {"float32": np.int8(0), "int32": np.int8(2)}
OPERATORS = {  # The builtin code, and the type of its options.
    "add": (0, 11),
    "conv": (3, 1),
    "depthwise": (4, 2),
    "dense": (9, 8),
    "max_pool": (17, 5),
    "pad": (34, 22),
    "mean": (40, 27),
}


def integers(values: Any) -> Array:
    return np.array(values, np.int32)


class Graph:
    def __init__(self) -> None:
        self.tensors: list[Table] = []
        self.shapes: list[Sequence[int]] = []
        self.buffers: list[Table] = [{}]  # The first is for every tensor without data.
        self.operators: list[Table] = []

    def tensor(self, shape: Sequence[int], dtype: str = "float32", buffer: int = 0) -> int:
        name = f"tensor{len(self.tensors)}"
        self.tensors.append({0: integers(shape), 1: TYPES[dtype], 2: np.uint32(buffer), 3: name})
        self.shapes.append(shape)
        return len(self.tensors) - 1

    def constant(self, values: Array) -> int:
        self.buffers.append({0: np.frombuffer(little_endian(values), np.uint8)})
        return self.tensor(values.shape, values.dtype.name, len(self.buffers) - 1)

    def operator(self, kind: str, inputs: list[int], shape: Sequence[int], *options: Any) -> int:
        """`options` are the fields of the operator's options, in the schema's order."""
        result = self.tensor(shape)
        self.operators.append(
            {
                0: np.uint32(list(OPERATORS).index(kind)),
                1: integers(inputs),
                2: integers([result]),
                3: np.uint8(OPERATORS[kind][1]),
                4: dict(enumerate(options)),
            }
        )
        return result

    def convolution(self, layer: Convolution, image: int) -> int:
        batch, height, width, channels = self.shapes[image]
        stride, border, padding = layer.stride, layer.padding, SAME
        shape = batch, -(-height // stride), -(-width // stride), len(layer.bias)
        if stride > 1 and border:  # SAME would pad the two sides unevenly.
            borders = self.constant(integers([[0, 0], [border] * 2, [border] * 2, [0, 0]]))
            padded = batch, height + 2 * border, width + 2 * border, channels
            image, padding = self.operator("pad", [image, borders], padded), VALID
        weights = layer.weights.swapaxes(0, 3) if layer.depthwise else layer.weights
        inputs = [image, self.constant(weights), self.constant(layer.bias)]
        window = padding, np.int32(stride), np.int32(stride)
        activation = ACTIVATIONS[layer.limits]
        if layer.depthwise:
            return self.operator("depthwise", inputs, shape, *window, np.int32(1), activation)
        return self.operator("conv", inputs, shape, *window, activation)

    def apply(self, layer: Layer, *operands: int) -> int:
        image = operands[0]
        batch, height, width, channels = self.shapes[image]
        match layer:
            case Convolution():
                return self.convolution(layer, image)
            case Add():
                activation = ACTIVATIONS[layer.limits]
                return self.operator("add", list(operands), self.shapes[image], activation)
            case MaxPool():
                shape = batch, height // 2, width // 2, channels
                return self.operator("max_pool", [image], shape, SAME, *integers([2, 2, 3, 3]))
            case Classifier():
                axes = self.constant(integers([1, 2]))
                mean = self.operator("mean", [image, axes], (batch, channels))
                inputs = [mean, self.constant(layer.weights), self.constant(layer.bias)]
                return self.operator("dense", inputs, (batch, len(layer.bias)))


def serialise(layers: Sequence[Layer], input_shape: Sequence[int]) -> bytes:
    graph = Graph()
    image = graph.tensor(input_shape)
    logits = run_layers(layers, image, graph.apply)
    codes = [{0: np.int8(code), 3: np.int32(code)} for code, _ in OPERATORS.values()]
    subgraph = {0: graph.tensors, 1: integers([image]), 2: integers([logits]), 3: graph.operators}
    return encode(
        {0: np.uint32(SCHEMA_VERSION), 1: codes, 2: [subgraph], 4: graph.buffers}, b"TFL3"
    )
