"""Fused 8-bit operators give exactly what TFLite's reference kernels give for the separate ones."""

import json

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import OpResolverType
from oracle import check_integers, cleat_run, litert_outputs
from tflite_support import quantised
from tflite_writer import options

RELU = schema.ActivationFunctionType.RELU
SHAPE = (1, 9, 11, 16)


def signed(scale, zero_point):
    return quantised(np.int8, scale, zero_point)


def conv(model, x, gives, **fields):
    weights = model.integer_weights((16, 3, 3, 16), signed(0.001, 0), low=-127)
    bias = model.integer_weights([16], quantised(np.int32, 0.05 * 0.001), low=-9000, high=9000)
    settings = options("Conv2D", stride_h=1, stride_w=1, **fields)
    return model.operator("CONV_2D", [x, weights, bias], settings, **gives)


def check_exactly(model, run, folder, layers):
    model.infer_shapes()
    content = model.serialise()
    expected = litert_outputs(content, model.arrays, OpResolverType.BUILTIN_REF)
    report = json.loads(cleat_run(run, folder, content, model.arrays, "--profile").stdout)
    assert [layer["op"] for layer in report["layers"]] == layers
    for place, wanted in enumerate(expected):
        check_integers(layers[place], np.load(folder / f"outputs/{place}.npy"), wanted, 0)


def test_an_epilogue_adds_and_requantises_exactly(model, run, tmp_path):
    x = model.integers(SHAPE, signed(0.05, -7))
    model.emit("ADD", [x, conv(model, x, signed(0.07, 11))], "Add", signed(0.09, 3))
    rectified = conv(model, x, signed(0.03, -128), fused_activation_function=RELU)
    model.emit("ADD", [rectified, x], "Add", signed(0.06, -90), fused_activation_function=RELU)
    model.emit("QUANTIZE", [conv(model, x, signed(0.07, 11))], gives=quantised(np.uint8, 0.1, 120))
    check_exactly(model, run, tmp_path, ["conv2d+add", "conv2d+relu+add+relu", "conv2d+multiply"])


def test_a_chain_rounds_each_step_exactly(model, run, tmp_path):
    x, y = model.integers(SHAPE, signed(0.05, -7)), model.integers(SHAPE, signed(0.02, 30))
    mean = model.integer_weights([16], signed(0.01, 0))
    centred = model.operator("SUB", [x, mean], options("Sub"), **signed(0.06, 2))
    scaled = model.operator("MUL", [centred, y], options("Mul"), **signed(0.15, -5))
    model.emit("ADD", [scaled, x], "Add", signed(0.17, 9))
    check_exactly(model, run, tmp_path, ["subtract+multiply+add"])
