"""Sizes that a model computes from its tensors' shapes, as converters write for an open batch."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from delegate_support import noise
from tflite_support import BAD_FILE, UNSUPPORTED, plain
from tflite_writer import options


def integers(model, kind, operands, shape=(), table=None, dtype=np.int32, **fields):
    """Adds an integer operator. An operand is a tensor, or a list for a constant."""
    inputs = [model.ints(item) if isinstance(item, list) else item for item in operands]
    settings = table and options(table, **fields)
    return model.operator(kind, inputs, settings, shape=list(shape), dtype=dtype)


def shape_of(model, x, rank):
    return integers(model, "SHAPE", [x], [rank], "Shape", out_type=schema.TensorType.INT32)


def size_at(model, shape, axis):
    operands = [shape, [axis], [axis + 1], [1]]
    return integers(model, "STRIDED_SLICE", operands, [], "StridedSlice", shrink_axis_mask=1)


def reshape_by_arithmetic(model):
    x = model.data(1, 4, 6, 2, shape_signature=[-1, -1, 6, 2])
    shape = shape_of(model, x, 4)
    batch, height = size_at(model, shape, 0), size_at(model, shape, 1)

    def pack(*sizes):
        return integers(model, "PACK", sizes, [len(sizes)], "Pack", values_count=len(sizes))

    def scalar(kind, a, b):
        return integers(model, kind, [a, model.ints(b)])

    inner = integers(model, "GATHER", [shape, [3, 1, 2]], [3], "Gather")
    product = integers(model, "REDUCE_PROD", [inner, [0]], [], "Reducer")
    backward = [shape, [0], [0], [-1]]
    masks = {"begin_mask": 1, "end_mask": 1}
    rows = integers(model, "EXPAND_DIMS", [batch, [0]], [1])
    wide = integers(model, "CAST", [shape], [4], dtype=np.int64)
    targets = [
        pack(batch, product),
        pack(batch, scalar("MUL", height, 3), model.ints(4)),
        pack(scalar("FLOOR_DIV", product, 6), model.ints(-1)),
        integers(model, "STRIDED_SLICE", backward, [4], "StridedSlice", **masks),
        integers(model, "CONCATENATION", [rows, inner], [4], "Concatenation"),
        integers(model, "CAST", [wide], [4]),
    ]
    for target in targets:
        model.emit("RESHAPE", [x, target])

    # Padding up to a multiple of 5, which floors a negative number.
    missing = scalar("FLOOR_MOD", integers(model, "SUB", [model.ints(0), height]), 5)
    bounded = scalar("MINIMUM", scalar("MAXIMUM", scalar("ADD", batch, 1), 3), 4)
    margins = [[0, 0], pack(bounded, missing), [0, 0], [0, 0]]
    model.emit("PAD", [x, integers(model, "PACK", margins, [4, 2], "Pack", values_count=4)])
    return model


@pytest.mark.parametrize("shape", [(1, 4, 6, 2), (5, 7, 6, 2)], ids=str)
def test_computed_sizes_follow_the_input(model, check, shape):
    reshape_by_arithmetic(model)
    check(model, [np.random.default_rng(1).normal(0, 1, shape).astype(np.float32)], twin=model)


def test_sizes_may_pass_through_floats_and_conditions(model, check):
    x = model.data(1, 4, 6, 2, shape_signature=[1, -1, -1, 2])
    sides = integers(model, "SLICE", [shape_of(model, x, 4), [1], [2]], [2])
    scaled = model.operator("MUL", [model.operator("CAST", [sides]), model.constant([0.7, 1.5])])
    for rounding in ["CEIL", "FLOOR", "ROUND"]:
        size = integers(model, "CAST", [model.operator(rounding, [scaled])], [2])
        model.emit("RESIZE_NEAREST_NEIGHBOR", [x, size], "ResizeNearestNeighbor")
    short = integers(model, "LESS", [sides, [6]], [2], dtype=np.bool)
    size = integers(model, "SELECT_V2", [short, [9, 9], sides], [2])
    model.emit("RESIZE_NEAREST_NEIGHBOR", [x, size], "ResizeNearestNeighbor")
    rank = integers(model, "RANK", [x])
    backward = integers(
        model, "RANGE", [integers(model, "SUB", [rank, model.ints(1)]), *[model.ints(-1)] * 2], [4]
    )
    model.emit("TRANSPOSE", [x, backward])
    wider = integers(model, "BROADCAST_ARGS", [shape_of(model, x, 4), [3, 1, 1, 1]], [4])
    model.emit("BROADCAST_TO", [x, wider])
    check(
        model, [np.random.default_rng(1).normal(0, 1, (1, 5, 7, 2)).astype(np.float32)], twin=model
    )


def test_computed_sizes_may_be_outputs_and_operands(model, check_types):
    x = model.data(4, 6)
    shape = shape_of(model, x, 2)
    model.output(shape)
    model.emit("SHAPE", [x], "Shape", plain(np.int64), out_type=schema.TensorType.INT64)
    model.emit("ADD", [model.given([10, 20], plain(np.int32)), shape], gives=plain(np.int32))
    model.emit("RANGE", [model.constant(value) for value in (2, -1, -0.3)])
    model.emit("RANGE", [model.ints(value) for value in (-7, 9000, 3)], gives=plain(np.int32))
    check_types(model)


@pytest.mark.parametrize(
    ("kind", "operand", "table", "cause"),
    [
        ("GATHER", [2, 0], "Gather", "that are not constant"),
        ("GATHER", [-1, 0], "Gather", "that are not constant"),
        ("MUL", [1 << 30], None, "beyond 32 bits"),
    ],
)
def test_impossible_arithmetic_gives_no_size(model, info, kind, operand, table, cause):
    x = model.data(4, 6)
    model.emit("RESHAPE", [x, integers(model, kind, [shape_of(model, x, 2), operand], [2], table)])
    lines = info(model.serialise(), UNSUPPORTED)["unsupported"]
    assert lines == [f"RESHAPE: sizes or axes {cause}"]


def test_sizes_worked_out_from_placeholders_need_not_be_valid(model, check):
    x = model.data(1, 1, 1, 2, shape_signature=[1, -1, -1, 2])
    sides = integers(model, "SLICE", [shape_of(model, x, 4), [1], [2]], [2])
    halves = integers(model, "FLOOR_DIV", [sides, [2]], [2])
    model.emit("RESIZE_NEAREST_NEIGHBOR", [x, halves], "ResizeNearestNeighbor")
    ratios = integers(model, "FLOOR_DIV", [sides, halves], [2])
    more = integers(model, "ADD", [ratios, [1]], [2], "Add")
    model.emit("RESIZE_NEAREST_NEIGHBOR", [x, more], "ResizeNearestNeighbor")
    fewer = integers(model, "SUB", [sides, [3]], [2], "Sub")
    model.emit("TILE", [x, integers(model, "CONCATENATION", [fewer, [1, 1]], [4], "Concatenation")])
    check(model, [noise(1, 4, 6, 2)], twin=model)


def test_a_fixed_size_divided_by_zero_is_damage(model, info):
    x = model.data(4, 6)
    model.emit("RESHAPE", [x, integers(model, "FLOOR_DIV", [shape_of(model, x, 2), [0]], [2])])
    assert "division by 0" in info(model.serialise(), BAD_FILE)["error"]
