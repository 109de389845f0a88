"""Builds .tflite files on LiteRT's schema module, without TensorFlow.

    writer = Writer()
    x = writer.input([1, 8], "x")
    writer.output(writer.operator("SOFTMAX", [x], options("Softmax", beta=1.0)))
    writer.infer_shapes()
    Path("softmax.tflite").write_bytes(writer.serialise())

Tensors are indices. Nothing is checked, so that tests can write wrong files too.
"""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import ArrayLike, DTypeLike

SCHEMA_VERSION = 3
ABSENT = -1  # An optional operand that is left out.
LOWEST_VERSIONS = {"BROADCAST_TO": 2}  # That LiteRT runs, where it is not 1.


def with_fields(table: Any, **fields: Any) -> Any:
    """Sets fields of a schema object. Names are the schema's own, as stride_w."""
    for name, value in fields.items():
        first, *rest = name.split("_")
        attribute = first + "".join(word.capitalize() for word in rest)
        if not hasattr(table, attribute):
            raise AttributeError(f"{type(table).__name__} has no field {name}")
        setattr(table, attribute, value)
    return table


def options(kind: str, **fields: Any) -> Any:
    """options("Conv2D", stride_w=2) is a Conv2DOptions table."""
    return with_fields(getattr(schema, f"{kind}OptionsT")(), **fields)


def serialise(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def parse(content: bytes) -> Any:
    return schema.ModelT.InitFromPackedBuf(content, 0)


class Writer:
    """A model of one subgraph. `model` and `graph` are schema objects, free to be edited."""

    def __init__(self, description: str = "") -> None:
        self.graph = with_fields(
            schema.SubGraphT(), tensors=[], inputs=[], outputs=[], operators=[]
        )
        self.model = with_fields(
            schema.ModelT(),
            version=SCHEMA_VERSION,
            description=description,
            operator_codes=[],
            subgraphs=[self.graph],
            buffers=[schema.BufferT()],  # By convention, the buffer of every tensor without data.
            metadata=[],
        )

    def tensor(
        self, shape: Sequence[int], name: str = "", dtype: DTypeLike = np.float32, **fields: Any
    ) -> int:
        index = len(self.graph.tensors)
        tensor = with_fields(
            schema.TensorT(),
            shape=list(shape),
            name=name or f"tensor{index}",
            type=getattr(schema.TensorType, np.dtype(dtype).name.upper()),
        )
        self.graph.tensors.append(with_fields(tensor, **fields))
        return index

    def input(
        self, shape: Sequence[int], name: str = "", dtype: DTypeLike = np.float32, **fields: Any
    ) -> int:
        index = self.tensor(shape, name, dtype, **fields)
        self.graph.inputs.append(index)
        return index

    def constant(
        self, values: ArrayLike, name: str = "", dtype: DTypeLike = np.float32, **fields: Any
    ) -> int:
        array = np.asarray(values, np.dtype(dtype).newbyteorder("<"))
        return self.tensor(array.shape, name, dtype, buffer=self.buffer(array.tobytes()), **fields)

    def buffer(self, content: bytes) -> int:
        data = np.frombuffer(content, np.uint8)
        self.model.buffers.append(with_fields(schema.BufferT(), data=data))
        return len(self.model.buffers) - 1

    def metadata(self, name: str, content: bytes) -> None:
        entry = with_fields(schema.MetadataT(), name=name, buffer=self.buffer(content))
        self.model.metadata.append(entry)

    def operator(
        self, kind: str, inputs: Sequence[int], settings: Any = None, name: str = "", **fields: Any
    ) -> int:
        """Adds an operator and returns its result, a tensor with `fields` and no shape yet.

        `settings` comes from options(). A kind that is no builtin makes a custom operator.
        """
        result = self.tensor(fields.pop("shape", []), name, **fields)
        operator = with_fields(
            schema.OperatorT(), opcode_index=self._code(kind), inputs=list(inputs), outputs=[result]
        )
        if settings is not None:
            table = type(settings).__name__.removesuffix("T")
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            operator.builtinOptions = settings
        self.graph.operators.append(operator)
        return result

    def output(self, *tensors: int) -> None:
        self.graph.outputs.extend(tensors)

    def infer_shapes(self) -> None:
        """Declares each tensor's shape as LiteRT works it out."""
        interpreter = Interpreter(
            model_content=self.serialise(),
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        )
        interpreter.allocate_tensors()
        for details in interpreter.get_tensor_details():
            if details["index"] < len(self.graph.tensors):  # Kernels add tensors of their own.
                self.graph.tensors[details["index"]].shape = details["shape"].tolist()

    def serialise(self) -> bytes:
        return serialise(self.model)

    def _code(self, kind: str) -> int:
        builtins = schema.BuiltinOperator
        builtin = getattr(builtins, kind, builtins.CUSTOM)
        custom = kind if builtin == builtins.CUSTOM else None
        codes = self.model.operatorCodes
        for index, code in enumerate(codes):
            if (code.builtinCode, code.customCode) == (builtin, custom):
                return index
        code = with_fields(
            schema.OperatorCodeT(),
            builtin_code=builtin,
            deprecated_builtin_code=min(builtin, builtins.PLACEHOLDER_FOR_GREATER_OP_CODES),
            custom_code=custom,
            version=LOWEST_VERSIONS.get(kind, 1),
        )
        codes.append(code)
        return len(codes) - 1
