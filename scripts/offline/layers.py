"""Layers like those of real networks, side by side in one model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_writer import Writer, options, with_fields

TYPES = ["f32", "f16", "int8"]
RELU6 = schema.ActivationFunctionType.RELU6


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    shape: tuple[int, int, int]  # The input's batch, side and channels.
    filters: int = 0  # Or as many as the input has channels.
    window: int = 1
    stride: int = 1
    then: tuple[str, ...] = ()  # Operators that may fuse. ADD and MUL read a further input.

    @property
    def input_shape(self) -> list[int]:
        batch, side, channels = self.shape
        return [batch, side, side, channels]

    @property
    def output_shape(self) -> list[int]:
        batch, side, channels = self.shape
        side = 1 if self.kind == "MEAN" else math.ceil(side / self.stride)
        return [batch, side, side, self.filters or channels]

    @property
    def work(self) -> int:
        """Multiply-adds by the textbook method, or if it has no products, the input's elements."""
        taps = math.prod(self.output_shape) * self.window**2
        if self.filters:
            return taps * self.shape[2]
        return taps if self.kind == "DEPTHWISE_CONV_2D" else math.prod(self.input_shape)


LAYERS = [
    Layer("pointwise", "CONV_2D", (1, 56, 24), 144),
    Layer("pointwise-swish", "CONV_2D", (1, 14, 80), 480, then=("HARD_SWISH",)),
    Layer("pointwise-narrow", "CONV_2D", (1, 112, 32), 16),
    Layer("pointwise-deep", "CONV_2D", (1, 7, 960), 160, then=("ADD",)),
    Layer("pointwise-batch", "CONV_2D", (16, 28, 128), 256, then=("ADD",)),
    Layer("3x3", "CONV_2D", (1, 56, 64), 64, 3, then=("ADD",)),
    Layer("3x3-deep", "CONV_2D", (1, 7, 512), 512, 3),
    Layer("3x3-batch", "CONV_2D", (16, 28, 128), 128, 3),
    Layer("3x3-odd", "CONV_2D", (1, 30, 19), 37, 3),
    Layer("strided-batch", "CONV_2D", (16, 56, 64), 128, 3, 2),
    Layer("first-3x3", "CONV_2D", (1, 224, 3), 32, 3, 2),
    Layer("first-odd", "CONV_2D", (1, 257, 3), 32, 3, 2),
    Layer("first-7x7", "CONV_2D", (1, 224, 3), 64, 7, 2),
    Layer("depthwise-3x3", "DEPTHWISE_CONV_2D", (1, 56, 144), window=3),
    Layer("depthwise-3x3-s2", "DEPTHWISE_CONV_2D", (1, 112, 96), window=3, stride=2),
    Layer("depthwise-5x5", "DEPTHWISE_CONV_2D", (1, 28, 120), window=5),
    Layer("depthwise-5x5-s2", "DEPTHWISE_CONV_2D", (1, 56, 72), window=5, stride=2),
    Layer("matvec", "CONV_2D", (1, 1, 1280), 1000),
    Layer("matvec-small", "CONV_2D", (1, 1, 16), 10),
    Layer("matmul", "BATCH_MATMUL", (1, 16, 64), 256),
    Layer("max-pool", "MAX_POOL_2D", (1, 112, 64), window=3, stride=2),
    Layer("global-pool", "MEAN", (1, 7, 1280)),
    Layer("softmax", "SOFTMAX", (16, 1, 1000)),
    Layer("elementwise", "HARD_SWISH", (1, 56, 64), then=("MUL", "ADD", "LOGISTIC")),
]


class Model(Writer):
    """Each result is named after its layer. Poolings, which fuse with nothing, surround a layer, so
    that its tensors have the types that they would have inside a network."""

    def __init__(self, layers: Sequence[Layer], quantised: bool) -> None:
        super().__init__()
        self.quantised = quantised
        self.random = np.random.default_rng(0)
        for layer in layers:
            self._add_layer(layer)

    def _type(self, *scales: float, zero: int = 0, axis: int = 0, dtype: Any = np.int8) -> Any:
        if not self.quantised:
            return {"dtype": np.float32}
        fields = {"scale": scales, "zero_point": [zero] * len(scales), "quantized_dimension": axis}
        mapping = with_fields(schema.QuantizationParametersT(), **fields)
        return {"dtype": dtype, "quantization": mapping}

    def _result(self, kind: str, inputs: list[int], settings: Any, name: str, shape: Any) -> int:
        is_share = kind in ("SOFTMAX", "LOGISTIC")
        fields = self._type(1 / 256, zero=-128) if is_share else self._type(0.05, zero=-3)
        return self.operator(kind, inputs, settings, name, shape=shape, **fields)

    def _neighbour(self, source: int) -> int:
        tensor = self.graph.tensors[source]
        settings = options("Pool2D", filter_height=2, filter_width=2, stride_h=1, stride_w=1)
        result = self._result("MAX_POOL_2D", [source], settings, "neighbour", tensor.shape)
        self.graph.tensors[result].quantization = tensor.quantization
        return result

    def _source(self, shape: list[int]) -> int:
        source = self.input(shape, **self._type(0.05, zero=-3))
        is_picture = shape[-1] == 3
        return source if is_picture else self._neighbour(source)

    def _weights(self, layer: Layer) -> list[int]:
        filters, side = layer.output_shape[-1], layer.window
        is_dense = layer.kind == "CONV_2D"
        shape = [filters, side, side, layer.shape[2]] if is_dense else [1, side, side, filters]
        scales = self.random.uniform(0.0005, 0.001, filters)
        levels = self.random.integers(-127, 128, shape, np.int8)
        weights = levels if self.quantised else levels * np.float32(0.001)
        return [
            self.constant(weights, **self._type(*scales, axis=0 if is_dense else 3)),
            self.constant(np.ones(filters), **self._type(*0.05 * scales, dtype=np.int32)),
        ]

    def _operands(self, layer: Layer) -> tuple[list[int], Any]:
        """What the layer's first operator takes beside its input, and its options."""
        strides = {"stride_h": layer.stride, "stride_w": layer.stride}
        limits = {} if layer.then else {"fused_activation_function": RELU6}
        match layer.kind:
            case "CONV_2D":
                return self._weights(layer), options("Conv2D", **strides, **limits)
            case "DEPTHWISE_CONV_2D":
                settings = options("DepthwiseConv2D", depth_multiplier=1, **strides, **limits)
                return self._weights(layer), settings
            case "BATCH_MATMUL":
                return [self._source([1, 1, layer.shape[2], layer.filters])], options("BatchMatMul")
            case "MAX_POOL_2D":
                window = {"filter_height": layer.window, "filter_width": layer.window}
                return [], options("Pool2D", **strides, **window)
            case "MEAN":
                return [self.constant([1, 2], dtype=np.int32)], options("Reducer", keep_dims=True)
            case "SOFTMAX":
                return [], options("Softmax", beta=1.0)
        return [], None

    def _add_layer(self, layer: Layer) -> None:
        operands, settings = self._operands(layer)
        inputs, shape = [self._source(layer.input_shape), *operands], layer.output_shape
        result = self._result(layer.kind, inputs, settings, layer.name, shape)
        for kind in layer.then:
            others = [self._source(shape)] if kind in ("ADD", "MUL") else []
            settings = options(kind.capitalize()) if others else None
            result = self._result(kind, [result, *others], settings, layer.name, shape)
        self.output(self._neighbour(result))
