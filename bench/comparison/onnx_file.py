"""Writes a network as an ONNX model, channels first. Importing this needs the onnx package."""

from collections.abc import Sequence
from typing import Any

from onnx import TensorProto, helper, numpy_helper

from .layers import RELU, RELU6, Add, Array, Classifier, Convolution, Layer, MaxPool, run_layers
from .networks import CLASSES
from .peers import channels_first

OPERATOR_SET = 10  # The last in which Clip's limits are attributes, which every reader can fuse.


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, values: Array) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return name

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"tensor{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def limited(self, tensor: str, limits: tuple[float, float]) -> str:
        if limits == RELU6:
            return self.node("Clip", tensor, min=limits[0], max=limits[1])
        return self.node("Relu", tensor) if limits == RELU else tensor

    def apply(self, layer: Layer, *operands: str) -> str:
        match layer:
            case Convolution():
                sums = self.node(
                    "Conv",
                    *operands,
                    self.constant(channels_first(layer.weights)),
                    self.constant(layer.bias),
                    kernel_shape=layer.weights.shape[1:3],
                    strides=[layer.stride] * 2,
                    pads=[layer.padding] * 4,
                    group=len(layer.bias) if layer.depthwise else 1,
                )
                return self.limited(sums, layer.limits)
            case Add():
                return self.limited(self.node("Add", *operands), layer.limits)
            case MaxPool():
                window = {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1}
                return self.node("MaxPool", *operands, **window)
            case Classifier():
                mean = self.node("Flatten", self.node("GlobalAveragePool", *operands))
                constants = self.constant(layer.weights), self.constant(layer.bias)
                return self.node("Gemm", mean, *constants, transB=1)


def serialise(layers: Sequence[Layer], input_shape: Sequence[int]) -> bytes:
    graph = Graph()
    logits = run_layers(layers, "images", graph.apply)
    inputs = [helper.make_tensor_value_info("images", TensorProto.FLOAT, input_shape)]
    outputs = [helper.make_tensor_value_info(logits, TensorProto.FLOAT, [input_shape[0], CLASSES])]
    whole = helper.make_graph(graph.nodes, "network", inputs, outputs, graph.constants)
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", OPERATOR_SET)])
    return bytes(model.SerializeToString())
