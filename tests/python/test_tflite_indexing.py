"""Integers, conditions, indices and the operators that are composed of others, against LiteRT."""

import json

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from oracle import cleat_run
from tflite_support import BAD_FILE, plain

BOOL, INT32, INT64 = plain(np.bool), plain(np.int32), plain(np.int64)


def conditions(model, *shape):
    return model.given(model.random.random(shape) < 0.5, BOOL)


def test_integer_arithmetic_is_exact(model, check_types):
    a = model.integers((5, 7), INT32, low=-(1 << 29), high=1 << 29)
    b = model.given([3, -3, 1, -1, 1000, -77777, 2], INT32)
    for kind in ["FLOOR_DIV", "FLOOR_MOD"]:
        model.emit(kind, [a, b], gives=INT32)
    model.emit("DIV", [a, b], "Div", INT32)
    model.emit("ADD", [a, b], "Add", INT32, fused_activation_function=1)
    model.emit("MEAN", [a, model.ints([1])], "Reducer", INT32)
    model.emit("CONCATENATION", [model.ints(4), model.ints(9)], "Concatenation", INT32)
    check_types(model)


def test_float16_tensors_are_rounded_after_each_operator(model, run, tmp_path):
    half = plain(np.float16)
    x = model.given(model.random.normal(0, 9, (5, 8)), half)
    model.emit("DEQUANTIZE", [model.emit("MUL", [x, model.constant(0.3, **half)], gives=half)])
    cleat_run(run, tmp_path, model.serialise(), model.arrays)
    for index, dtype in enumerate([np.float16, np.float32]):
        expected = (model.arrays[0] * np.float16(0.3)).astype(dtype)
        np.testing.assert_array_equal(
            np.load(tmp_path / f"outputs/{index}.npy"), expected, strict=True
        )


def test_logic_and_selection(model, check_types):
    a, b, x, y = conditions(model, 4, 4), conditions(model, 4), model.data(4, 4), model.data(4, 4)
    model.arrays[1][:2] = [True, False]
    model.arrays[0][:2] = [[True], [False]]
    model.emit("LOGICAL_OR", [a, b], gives=BOOL)
    model.emit("GREATER_EQUAL", [x, y], gives=BOOL)
    for kind in ["REDUCE_ANY", "REDUCE_ALL"]:
        model.emit(kind, [a, model.ints([1])], "Reducer", BOOL)
    for kind in ["SELECT", "SELECT_V2"]:  # They differ on which axis a vector goes with.
        model.emit(kind, [b, x, y])
    model.emit("PADV2", [x, model.ints([[1, 0], [2, 1]]), model.data()])
    check_types(model)


def test_gathering(model, check_types):
    x, indices = model.data(2, 5, 4, 3), model.integers((2, 6), INT32, low=0, high=1)
    for axis, batch_dims in [(0, 0), (-1, 0), (1, 1), (2, 1), (2, -1)]:
        model.emit("GATHER", [x, indices], "Gather", axis=axis, batch_dims=batch_dims)
    model.emit("GATHER", [x, model.ints(3)], "Gather", axis=1)
    model.emit("GATHER_ND", [x, model.integers((3, 2, 2), INT32, low=0, high=1)])
    model.emit("ARG_MAX", [x, model.ints(1)], "ArgMax", INT64, output_type=schema.TensorType.INT64)
    model.emit("CUMSUM", [x, model.ints(-3)], "Cumsum", exclusive=True, reverse=True)
    check_types(model)


def test_an_index_out_of_range_fails_the_run(model, run, tmp_path):
    model.emit("GATHER", [model.data(5, 3), model.given([1, 5], INT32)], "Gather")
    result = cleat_run(run, tmp_path, model.serialise(), model.arrays, status=1)
    assert "index" in json.loads(result.stdout)["error"]


def test_one_hot_and_filling(model, check_types):
    indices = model.given([[0, 3, -1], [4, 2, 1]], INT32)
    for axis in [-1, 0, 1]:
        operands = [indices, model.ints(4), model.data(), model.constant(-7)]
        model.emit("ONE_HOT", operands, "OneHot", axis=axis)
    x = model.data(2, 3)
    model.emit("ADD", [x, model.operator("FILL", [model.ints([4, 1, 1]), model.data()])])
    model.emit("MAXIMUM", [x, model.operator("ZEROS_LIKE", [model.data(4, 1, 1)])])
    check_types(model)


def test_an_updated_slice_is_moved_to_fit(model, check_types):
    x = model.data(3, 6, 5)
    for shape, start in [
        ((3, 1, 5), [0, 4, 0]),
        ((2, 3, 2), [1, 2, 1]),
        ((2, 3, 5), [-4, 99, 2]),
        ((3, 6, 5), [1, 1, 1]),
    ]:
        model.emit("DYNAMIC_UPDATE_SLICE", [x, model.data(*shape), model.given(start, INT32)])
    check_types(model)


def test_normalisations(model, check):
    x = model.data(2, 3, 4, 7)
    model.arrays[0][0, 0, 0] = 0
    model.emit("L2_NORMALIZATION", [x], "L2Norm")
    model.emit("LOG_SOFTMAX", [x])
    model.pool("L2_POOL_2D", x, (3, 2), (2, 1))
    for radius in [0, 2, 9]:
        fields = {"radius": radius, "bias": 1.5, "alpha": 0.3, "beta": 0.75}
        model.emit("LOCAL_RESPONSE_NORMALIZATION", [x], "LocalResponseNormalization", **fields)
    check(model)


def test_a_variable_starts_as_zeros(model, check):
    model.emit("ADD", [model.data(2, 3), model.tensor([2, 3], is_variable=True)])
    check(model)


BAD_OPERANDS = [
    ("GATHER", lambda m: [m.data(4), m.ints([0])], "Gather", {"axis": 1}, "no axis 1"),
    ("ONE_HOT", lambda m: [m.ints([0]), m.ints(-1), m.data(), m.data()], None, {}, "depth is -1"),
    ("ONE_HOT", lambda m: [m.ints([0]), m.ints(2), m.data(2), m.data()], None, {}, "one number"),
    ("RANGE", lambda m: [m.constant(0), m.constant(4), m.constant(0)], None, {}, "steps of 0"),
    ("RANGE", lambda m: [m.constant(0), m.constant(4), m.constant(-1)], None, {}, "steps of -1"),
    ("DYNAMIC_UPDATE_SLICE", lambda m: [m.data(2), m.data(3), m.ints([0])], None, {}, "not fit"),
    ("L2_NORMALIZATION", lambda m: [m.data()], None, {}, "needs an axis"),
]


@pytest.mark.parametrize("case", BAD_OPERANDS, ids=lambda case: f"{case[0]} {case[-1]}")
def test_bad_operands_are_refused_with_the_cause(model, info, case):
    kind, operands, table, fields, cause = case
    model.emit(kind, operands(model), table, **fields)
    assert cause in info(model.serialise(), BAD_FILE)["error"]
