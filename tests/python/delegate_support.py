"""LiteRT interpreters with Cleat's delegate, and small models for them."""

import re

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType, load_delegate
from oracle import check_output, litert_outputs
from tflite_support import Model
from tflite_writer import options

WITHOUT_XNNPACK = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES


class Host:
    """Makes interpreters, and reads what their delegates have logged."""

    def __init__(self, build_dir, capture):
        self.library = str(build_dir / "libcleat_delegate.so")
        self.capture = capture
        self.log = ""

    def delegate(self, **settings):
        return load_delegate(self.library, {"log_level": "info"} | settings)

    def interpreter(self, content, delegate=None, xnnpack=False, **settings):
        if not xnnpack:
            settings["experimental_op_resolver_type"] = WITHOUT_XNNPACK
        self.capture.readouterr()
        interpreter = Interpreter(
            model_content=content, experimental_delegates=[delegate or self.delegate()], **settings
        )
        self.log = self.capture.readouterr().err
        return interpreter

    def plain_interpreter(self, content):
        interpreter = Interpreter(
            model_content=content, experimental_op_resolver_type=WITHOUT_XNNPACK
        )
        interpreter.allocate_tensors()
        return interpreter

    def partitions(self):
        """How many the latest interpreter has in each subgraph."""
        return [int(count) for count in re.findall(r"in (\d+) partition", self.log)]

    def left(self):
        """The operators that it left to TFLite, each with the reason."""
        return dict(re.findall(r"node \d+ \((\w+)\) stays with TFLite: (.+)", self.log))

    def repeat_cleat_run(self, folder, xnnpack=False):
        """Checks that the model that cleat_run ran there is one partition, with equal outputs."""
        interpreter = self.interpreter((folder / "model.tflite").read_bytes(), xnnpack=xnnpack)
        assert (self.partitions(), self.left()) == ([1], {})
        count = len(interpreter.get_input_details())
        inputs = [np.load(folder / f"input{index}.npy") for index in range(count)]
        for index, actual in enumerate(invoke(interpreter, inputs)):
            expected = np.load(folder / "outputs" / f"{index}.npy")
            np.testing.assert_array_equal(actual, expected, f"output {index}", strict=True)


@pytest.fixture
def host(build_dir, capfd, monkeypatch):
    monkeypatch.delenv("CLEAT_LOG", raising=False)
    return Host(build_dir, capfd)


def invoke(interpreter, arrays, allocate=True):
    """Resizes the inputs to fit, and runs."""
    indices = [details["index"] for details in interpreter.get_input_details()]
    if allocate:
        for index, array in zip(indices, arrays, strict=True):
            interpreter.resize_tensor_input(index, array.shape)
        interpreter.allocate_tensors()
    for index, array in zip(indices, arrays, strict=True):
        interpreter.set_tensor(index, array)
    interpreter.invoke()
    return [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]


def assert_close(actual, expected, tolerance=2e-5):
    for index, pair in enumerate(zip(actual, expected, strict=True)):
        check_output(f"output {index}", *pair, tolerance)


def assert_matches_litert(interpreter, content, arrays):
    assert_close(invoke(interpreter, arrays), litert_outputs(content, arrays))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-3, 3, shape).astype(np.float32)


def finished(model, *outputs):
    """The model's bytes, with these outputs and with every shape declared."""
    model.output(*outputs)
    model.infer_shapes()
    return model.serialise()


def convolve(model, x, weights=None, padding=0, stride=1):
    """Four channels to four. Every test uses it, so its kernel is compiled once."""
    weights = model.weights(4, 3, 3, 4) if weights is None else weights
    settings = options("Conv2D", stride_h=stride, stride_w=stride, padding=padding)
    return model.operator("CONV_2D", [x, weights, model.weights(4)], settings)


def on_the_cpu(model, x):
    """Two nodes that change nothing, through a type that Cleat lacks."""
    return model.operator("CAST", [model.operator("CAST", [x], dtype=np.float64)])


def convolution(layers=1, stride=1):
    model = Model()
    x = model.data(1, 16, 16, 4)
    for _ in range(layers):
        x = convolve(model, x, stride=stride)
    return finished(model, x)


def interrupted():
    """Two convolutions, with an operator between them that Cleat lacks."""
    model = Model()
    between = on_the_cpu(model, convolve(model, model.data(1, 16, 16, 4)))
    return finished(model, convolve(model, between))
