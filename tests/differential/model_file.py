"""What the test needs to know of a .tflite file."""

from typing import NamedTuple

import numpy as np
import tflite_writer
from ai_edge_litert import schema_py_generated as schema


def names_by_value(enumeration):
    return {value: name for name, value in vars(enumeration).items() if name.isupper()}


BUILTINS = names_by_value(schema.BuiltinOperator)
TYPES = names_by_value(schema.TensorType)


class Operator(NamedTuple):
    kind: str
    inputs: list
    outputs: list


def upstream(operators, tensors):
    """The operators that `tensors` depend on. Of two that write a tensor, the later counts."""
    writers = {tensor: index for index, each in enumerate(operators) for tensor in each.outputs}
    found, pending = set(), list(tensors)
    while pending:
        index = writers.get(pending.pop())
        if index is not None and index not in found:
            found.add(index)
            pending += operators[index].inputs
    return [operators[index] for index in sorted(found)]


def present(tensors):
    return [int(tensor) for tensor in ([] if tensors is None else tensors) if tensor >= 0]


class ModelFile:
    """The first subgraph. Tensors are indices."""

    def __init__(self, content):
        model = tflite_writer.parse(content)
        graph = model.subgraphs[0]
        kinds = [
            (code.customCode or b"").decode()
            or BUILTINS[max(code.builtinCode, code.deprecatedBuiltinCode)]
            for code in model.operatorCodes
        ]
        self.tensors = graph.tensors
        self.inputs, self.outputs = present(graph.inputs), present(graph.outputs)
        self.operators = [
            Operator(kinds[each.opcodeIndex], present(each.inputs), present(each.outputs))
            for each in graph.operators or []
        ]
        self.kinds = list(dict.fromkeys(operator.kind for operator in self.operators))

    def has_ragged_blocks(self):
        """Whether a sparse tensor's blocks miss the end of an axis, as the converter's can."""
        return any(
            tensor.shape[axis] % tensor.sparsity.dimMetadata[len(tensor.shape) + block].denseSize
            for tensor in self.tensors
            if tensor.sparsity
            for block, axis in enumerate(present(tensor.sparsity.blockMap))
        )

    def name(self, tensor):
        return self.tensors[tensor].name.decode()

    def dtype(self, tensor):
        return np.dtype(TYPES[self.tensors[tensor].type].lower())

    def step(self, tensor):
        """The scale of a quantised tensor, or of its first channel; otherwise 0."""
        quantisation = self.tensors[tensor].quantization
        if quantisation is None or quantisation.scale is None or self.dtype(tensor).kind == "f":
            return 0.0
        return float(quantisation.scale[0]) if len(quantisation.scale) else 0.0

    def zero_point(self, tensor):
        return int(self.tensors[tensor].quantization.zeroPoint[0])
