"""Small models for the tests of the .tflite reader, and the fixtures that check them.

Compiling a kernel takes far longer than running it, so each model holds many operators, and each
operator's result is an output named after its settings.
"""

import json

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import OpResolverType
from oracle import check_against_litert, check_integers, check_output, cleat_run, litert_outputs
from tflite_writer import Writer, options, with_fields

TOLERANCE = 2e-5  # These results pass through an operator or two, not a whole network.
BAD_FILE, UNSUPPORTED = 2, 4


def plain(dtype):
    """The fields of a tensor of that type."""
    return {"dtype": dtype}


def quantised(dtype, scale=0.5, zero_point=0, axis=0):
    """The same, with a scale, or with a list of them along `axis`."""
    scales = np.atleast_1d(scale).tolist()
    zero_points = np.broadcast_to(zero_point, len(scales)).tolist()
    fields = {"scale": scales, "zero_point": zero_points, "quantized_dimension": axis}
    return {"dtype": dtype, "quantization": with_fields(schema.QuantizationParametersT(), **fields)}


class Model(Writer):
    """A writer that keeps random data for its inputs."""

    def __init__(self):
        super().__init__()
        self.random = np.random.default_rng(0)
        self.arrays = []

    def data(self, *shape, low=-3, high=3, **fields):
        self.arrays.append(np.asarray(self.random.uniform(low, high, shape), np.float32))
        return self.input(shape, **fields)

    def weights(self, *shape, **fields):
        return self.constant(self.random.normal(0, 0.5, shape), **fields)

    def given(self, values, kind):
        """An input with these contents. `kind` comes from plain() or quantised()."""
        self.arrays.append(np.asarray(values, kind["dtype"]))
        return self.input(self.arrays[-1].shape, **kind)

    def levels(self, shape, kind, low=None, high=None):
        """Random integers for a tensor, by default from the whole range of its type."""
        limits = np.iinfo(kind["dtype"])
        low, high = limits.min if low is None else low, limits.max if high is None else high
        return self.random.integers(low, high, shape, endpoint=True)

    def integers(self, shape, kind, **limits):
        return self.given(self.levels(shape, kind, **limits), kind)

    def integer_weights(self, shape, kind, **limits):
        return self.constant(self.levels(shape, kind, **limits), **kind)

    def ints(self, values, dtype=np.int32):
        return self.constant(values, dtype=dtype)

    def emit(self, kind, inputs, table=None, gives=None, **fields):
        """Adds an operator whose result is an output, of float32 or with the fields in `gives`."""
        name = f"{len(self.graph.outputs)} {kind} {fields}"
        settings = table and options(table, **fields)
        result = self.operator(kind, inputs, settings, name, **gives or {})
        self.output(result)
        return result

    def emit_parts(self, count, kind, inputs, table, **fields):
        """Adds an operator that has `count` results, all outputs."""
        name = self.graph.tensors[self.emit(kind, inputs, table, **fields)].name
        others = [self.tensor([], f"{name} part {part}") for part in range(1, count)]
        self.graph.operators[-1].outputs += others
        self.output(*others)

    def conv(self, inputs, stride=(1, 1), dilation=(1, 1), depthwise=False, **fields):
        kind = ("DEPTHWISE_CONV_2D", "DepthwiseConv2D") if depthwise else ("CONV_2D", "Conv2D")
        fields |= {"stride_h": stride[0], "stride_w": stride[1]}
        fields |= {"dilation_h_factor": dilation[0], "dilation_w_factor": dilation[1]}
        return self.emit(kind[0], inputs, kind[1], **fields)

    def pool(self, kind, x, window, stride, **fields):
        fields |= {"filter_height": window[0], "filter_width": window[1]}
        return self.emit(kind, [x], "Pool2D", stride_h=stride[0], stride_w=stride[1], **fields)


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def check(run, host, tmp_path):
    """Declares a model's shapes as LiteRT infers them, and compares every output with LiteRT's.

    The delegate must then give the same outputs, unless LiteRT needs a twin of the model.
    """

    def check_model(model, arrays=None, twin=None):
        if twin is None:
            model.infer_shapes()
        result = check_against_litert(
            run,
            tmp_path,
            model.serialise(),
            arrays or model.arrays,
            twin=twin and twin.serialise(),
            tolerance=TOLERANCE,
        )
        if twin is None or twin is model:
            host.repeat_cleat_run(tmp_path)
        return result

    return check_model


@pytest.fixture
def check_types(run, host, tmp_path):
    """The same for outputs of any type, against the reference kernels.

    A quantised output may be `steps` out, and other integers must be equal.
    """

    def check_model(model, steps=1):
        model.infer_shapes()
        expected = litert_outputs(model.serialise(), model.arrays, OpResolverType.BUILTIN_REF)
        cleat_run(run, tmp_path, model.serialise(), model.arrays)
        for place, index in enumerate(model.graph.outputs):
            tensor, actual = model.graph.tensors[index], np.load(tmp_path / f"outputs/{place}.npy")
            if actual.dtype.kind == "f":
                check_output(tensor.name, actual, expected[place], TOLERANCE)
            else:
                allowed = steps if tensor.quantization else 0
                check_integers(tensor.name, actual, expected[place], allowed)
        host.repeat_cleat_run(tmp_path)

    return check_model


@pytest.fixture
def info(run, tmp_path):
    """The JSON of `cleat info` on a model's bytes."""

    def describe(content, status=0):
        path = tmp_path / "model.tflite"
        path.write_bytes(content)
        report = json.loads(run("cleat", "info", path, "--json", status=status).stdout)
        if status == BAD_FILE:
            assert str(path) in report["error"]
        return report

    return describe
