"""Small models for the tests of the .tflite reader, and the fixtures that check them.

Compiling a kernel takes far longer than running it, so each model holds many operators, and each
operator's result is an output named after its settings.
"""

import json

import numpy as np
import pytest
from oracle import check_against_litert
from tflite_writer import Writer, options

TOLERANCE = 2e-5  # These results pass through an operator or two, not a whole network.
BAD_FILE, UNSUPPORTED = 2, 4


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

    def ints(self, values, dtype=np.int32):
        return self.constant(values, dtype=dtype)

    def emit(self, kind, inputs, table=None, **fields):
        """Adds an operator whose result is an output."""
        name = f"{len(self.graph.outputs)} {kind} {fields}"
        result = self.operator(kind, inputs, table and options(table, **fields), name)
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
def check(run, tmp_path):
    """Declares a model's shapes as LiteRT infers them, and compares every output with LiteRT's."""

    def check_model(model, arrays=None, twin=None):
        if twin is None:
            model.infer_shapes()
        return check_against_litert(
            run,
            tmp_path,
            model.serialise(),
            arrays or model.arrays,
            twin=twin and twin.serialise(),
            tolerance=TOLERANCE,
        )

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
