"""Functions, reductions, layout operators and batched products, against LiteRT."""

import itertools

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from oracle import cleat_run, litert_outputs
from tflite_support import BAD_FILE, UNSUPPORTED
from tflite_writer import ABSENT

REFLECT, SYMMETRIC = schema.MirrorPadMode.REFLECT, schema.MirrorPadMode.SYMMETRIC
LOWEST, HIGHEST = -(1 << 31), (1 << 31) - 1
TABLES = {
    "BATCH_MATMUL": "BatchMatMul",
    "DEPTH_TO_SPACE": "DepthToSpace",
    "MIRROR_PAD": "MirrorPad",
    "PACK": "Pack",
    "SPACE_TO_DEPTH": "SpaceToDepth",
    "SPLIT": "Split",
    "SPLIT_V": "SplitV",
    "STRIDED_SLICE": "StridedSlice",
    "TRANSPOSE_CONV": "TransposeConv",
    "UNPACK": "Unpack",
} | dict.fromkeys(["SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"], "Reducer")


def add(model, kind, *operands, results=1, **fields):
    """Adds an operator. An operand is a tensor, a list of integers, or a new input's shape."""

    def tensor(operand):
        if isinstance(operand, tuple):
            return model.data(*operand)
        return model.ints(operand) if isinstance(operand, list) else operand

    model.emit_parts(results, kind, list(map(tensor, operands)), TABLES.get(kind), **fields)


@pytest.fixture
def check_exactly(run, host, tmp_path):
    """For operators that round nothing. Outputs may be empty."""

    def check_model(model):
        model.infer_shapes()
        content = model.serialise()
        cleat_run(run, tmp_path, content, model.arrays)
        for index, expected in enumerate(litert_outputs(content, model.arrays)):
            actual = np.load(tmp_path / "outputs" / f"{index}.npy")
            name = model.graph.tensors[model.graph.outputs[index]].name
            np.testing.assert_array_equal(actual, expected, name, strict=True)
        host.repeat_cleat_run(tmp_path)

    return check_model


# ---- Arithmetic ----


def test_functions_that_are_exact(model, check_exactly):
    x = model.data(3, 5, 7)
    model.arrays[0].flat[:13] = np.arange(-3, 3.5, 0.5)
    for kind in ["ABS", "NEG", "SIGN", "FLOOR", "CEIL", "ROUND"]:
        add(model, kind, x)
    check_exactly(model)


def test_functions_that_round(model, check):
    x, positive = model.data(3, 5, 7), model.data(3, 5, 7, low=0.1)
    for kind in ["SQUARE", "EXP", "SIN", "COS"]:
        add(model, kind, x)
    for kind in ["SQRT", "RSQRT", "LOG"]:
        add(model, kind, positive)
    add(model, "ADD_N", x, positive)
    add(model, "ADD_N", x, model.weights(3, 5, 7), positive, x)
    check(model)


@pytest.mark.parametrize("kind", ["SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"])
def test_the_named_axes_are_the_ones_reduced(model, check, kind):
    x = model.data(2, 3, 5)
    lists = [[0], [1], [2], [-1], [0, 2], [1, -2, 0], [0, 1, 2], []]
    for axes, keep_dims in itertools.product(lists, [False, True]):
        add(model, kind, x, axes, keep_dims=keep_dims)
    add(model, kind, x, model.ints(1))
    add(model, kind, (2, 3, 2, 3, 2), [1, 3])
    add(model, kind, (), [0])
    check(model)


def test_batched_products_transpose_either_factor(model, check):
    for adj_x, adj_y in itertools.product([False, True], repeat=2):
        a, b = (2, 5, 3) if adj_x else (2, 3, 5), (2, 4, 5) if adj_y else (2, 5, 4)
        add(model, "BATCH_MATMUL", a, b, adj_x=adj_x, adj_y=adj_y)
    add(model, "BATCH_MATMUL", (2, 3, 5), model.weights(2, 5, 4), asymmetric_quantize_inputs=True)
    add(model, "BATCH_MATMUL", (2, 3, 5), model.weights(4, 5), adj_y=True)
    check(model)


def test_batched_products_broadcast(model, check):
    batches = [((), ()), ((), (2,)), ((6,), (1, 1)), ((1, 6), (6,)), ((2, 1), (3,))]
    batches += [((2, 3), (2, 1)), ((1,), (1, 1)), ((2, 1, 3), (1, 1, 3))]
    for a, b in batches:
        add(model, "BATCH_MATMUL", (*a, 3, 5), (*b, 5, 4))
    check(model)


# ---- Moving data ----


def test_transpositions_and_reversals(model, check_exactly):
    x = model.data(2, 3, 5)
    for order in [*itertools.permutations(range(3)), (-1, 0, -2)]:
        add(model, "TRANSPOSE", x, list(order))
    add(model, "TRANSPOSE", (2, 3, 2, 4, 1, 5), [5, 0, 3, 1, 4, 2])
    for axes in [[0], [1], [-1], [1, 2], [0, 1, 2]]:
        add(model, "REVERSE_V2", x, axes)
    check_exactly(model)


def test_slices(model, check_exactly):
    x = model.data(3, 4, 5)
    add(model, "SLICE", x, [1, 0, 2], [2, 3, 1])
    add(model, "SLICE", x, [0, 0, 0], [-1, -1, -1])
    add(model, "SLICE", x, model.ints([2, 1, 1], np.int64), model.ints([1, -1, 3], np.int64))
    add(model, "SLICE", x, [0, 4, 0], [3, -1, 5])
    check_exactly(model)


def test_strided_slices_follow_their_masks(model, check_exactly):
    x = model.data(1, 7, 7, 6)
    zeros, whole, ones = [0] * 4, [1, 7, 7, 6], [1] * 4
    for begins, ends, strides, fields in [
        (zeros, whole, [1, 2, 2, 1], {}),
        (zeros, [1, -1, -1, -1], ones, {}),
        ([0, 6, -2, 0], [1, 0, 0, 6], [1, -1, -1, 1], {"end_mask": 0b0110}),
        ([0, 3, 3, 3], [1, 5, 1, 5], [1, 1, -2, 1], {"begin_mask": 0b0110}),
        ([0, 2, -1, 0], [1, 3, 0, 6], ones, {"shrink_axis_mask": 0b0110}),
        ([0, 2, 3, 4], zeros, ones, {"shrink_axis_mask": 0b1111}),
        ([0, 2], [1, 5], [1, 1], {}),
        ([0, 1], [0, 5], [1, 2], {"ellipsis_mask": 0b01}),
        ([0, 0, 2], [1, 0, 3], [1, 1, 1], {"ellipsis_mask": 0b010, "shrink_axis_mask": 0b100}),
        ([0, 0, 1], [1, 0, 4], [1, 1, 1], {"new_axis_mask": 0b010}),
        ([0, 1, 0], [0, 4, 0], [1, 1, 1], {"ellipsis_mask": 0b001, "new_axis_mask": 0b100}),
        ([0, 2, -4, 1], [1, 3, 2, 4], [1, 1, 1, 2], {"offset": True}),
        ([0, 5, 2, 1], [1, -3, 2, 2], [1, -1, 1, 1], {"offset": True}),
    ]:
        add(model, "STRIDED_SLICE", x, begins, ends, strides, **fields)
    check_exactly(model)


def test_strided_slices_clamp_their_ranges(model, check_exactly):
    x = model.data(5)
    positions = [LOWEST, -6, -2, 0, 3, 5, HIGHEST]
    for begin, end, stride in itertools.product(positions, positions, [2, -1, -100]):
        add(model, "STRIDED_SLICE", x, [begin], [end], [stride])
    check_exactly(model)


def test_splitting_and_packing(model, check_exactly):
    x, y = model.data(2, 6, 4), model.data(2, 6, 4)
    for axis, count in [(0, 2), (1, 3), (-1, 2), (2, 1)]:
        add(model, "SPLIT", model.ints(axis), x, results=count, num_splits=count)
    for axis, sizes in [(1, [1, 3, 2]), (-2, [1, -1, 2]), (2, [4, -1]), (1, [0, 6])]:
        add(model, "SPLIT_V", x, sizes, [axis], results=len(sizes), num_splits=len(sizes))
    add(model, "SPLIT_V", (15, 2), [1] * 13 + [2], [0], results=14, num_splits=14)
    for axis, count in [(0, 2), (1, 6), (-1, 4)]:
        add(model, "UNPACK", x, results=count, num=count, axis=axis)
    add(model, "UNPACK", (2,), results=2, num=2)
    for axis in [0, 1, 3, -1, -4]:
        add(model, "PACK", x, y, x, values_count=3, axis=axis)
    add(model, "PACK", (), model.constant(2.5), values_count=2)
    check_exactly(model)


def test_broadcasting_and_tiling(model, check_exactly):
    x = model.data(2, 1, 3)
    for shape in [[2, 4, 3], [5, 2, 1, 3], [2, 1, 3]]:
        add(model, "BROADCAST_TO", x, shape)
    add(model, "BROADCAST_TO", (), model.ints([2, 3], np.int64))
    for multiples in [[1, 1, 1], [3, 1, 1], [1, 1, 2], [2, 3, 4], [1, 0, 2]]:
        add(model, "TILE", x, multiples)
    add(model, "TILE", (2, 1, 2, 1, 2, 3), model.ints([2, 1, 1, 2, 1, 2], np.int64))
    check_exactly(model)


def test_mirror_padding(model, check_exactly):
    x = model.data(2, 3, 4)
    for mode in [REFLECT, SYMMETRIC]:
        add(model, "MIRROR_PAD", x, [[1, 0], [2, 1], [0, 3]], mode=mode)
        add(model, "MIRROR_PAD", x, model.ints([[0, 0], [0, 0], [2, 2]], np.int64), mode=mode)
    add(model, "MIRROR_PAD", x, [[2, 2], [0, 0], [4, 0]], mode=SYMMETRIC)
    add(model, "MIRROR_PAD", x, [[0, 0]] * 3)
    check_exactly(model)


def test_blocks(model, check_exactly):
    for size in [1, 2, 3]:
        add(model, "SPACE_TO_DEPTH", (2, 6, 12, 5), block_size=size)
        add(model, "DEPTH_TO_SPACE", (2, 3, 5, 72), block_size=size)
    add(model, "SPACE_TO_BATCH_ND", (2, 4, 9, 5), [2, 3], [[0, 0], [0, 0]])
    add(model, "SPACE_TO_BATCH_ND", (2, 5, 6, 5), [2, 3], [[0, 1], [2, 1]])
    add(model, "SPACE_TO_BATCH_ND", (2, 5, 4), [3], [[3, 1]])
    add(model, "BATCH_TO_SPACE_ND", (12, 2, 3, 5), [2, 3], [[0, 0], [0, 0]])
    add(model, "BATCH_TO_SPACE_ND", (12, 2, 3, 5), [2, 3], [[0, 1], [2, 1]])
    add(model, "BATCH_TO_SPACE_ND", (6, 3, 4), [3], [[3, 1]])
    check_exactly(model)


# ---- Refusals ----

MATRIX, IMAGE, NO_MARGINS = (4, 6), (2, 4, 6, 3), [[0, 0], [0, 0]]
THREE_WAYS = {"results": 3, "num_splits": 3}
BAD_OPERANDS = [
    ("SUM", [MATRIX, [2]], {}, "no axis 2"),
    ("ADD_N", [MATRIX, (6,)], {}, "must have one shape"),
    ("ADD_N", [MATRIX, ABSENT], {}, "input 1 is missing"),
    ("TRANSPOSE", [MATRIX, [0]], {}, "1 axes, but needs 2"),
    ("TRANSPOSE", [MATRIX, [0, 2]], {}, "no axis 2"),
    ("TRANSPOSE", [MATRIX, [1, 1]], {}, "order"),
    ("REVERSE_V2", [MATRIX, [1, -1]], {}, "an axis twice"),
    ("SLICE", [MATRIX, [0], [1, 1]], {}, "1 starts, but needs 2"),
    ("SLICE", [MATRIX, [-1, 0], [1, 1]], {}, "1 elements from -1"),
    ("SLICE", [MATRIX, [0, 0], [-2, 1]], {}, "-2 elements"),
    ("SLICE", [MATRIX, [0, 2], [1, HIGHEST]], {}, "from 2 on axis 1, whose size is 6"),
    ("STRIDED_SLICE", [(1, 7, 7, 6), [0] * 4, [1] * 4, [1, 0, 1, 1]], {}, "stride on axis 1 is 0"),
    ("STRIDED_SLICE", [MATRIX, [0, 0], [1], [1, 1]], {}, "1 ends, but needs 2"),
    ("STRIDED_SLICE", [MATRIX, [0] * 3, [1] * 3, [1] * 3], {}, "indexes 3 axes"),
    ("STRIDED_SLICE", [MATRIX, [0, 0], [1, 1], [1, 1]], {"ellipsis_mask": -1}, "2 ellipses"),
    ("STRIDED_SLICE", [MATRIX, [4], [5], [1]], {"shrink_axis_mask": 1}, "element 4 of axis 0"),
    ("SPLIT", [[0], MATRIX], THREE_WAYS, "3 equal parts"),
    ("SPLIT", [[0], MATRIX], {"results": 2}, "say 0 parts, but it has 2"),
    ("SPLIT", [[0, 1], MATRIX], THREE_WAYS, "names 2 axes"),
    ("SPLIT_V", [MATRIX, [2, 4], [1]], THREE_WAYS, "2 sizes for 3 outputs"),
    ("SPLIT_V", [MATRIX, [-1, 2, -1], [1]], THREE_WAYS, "only one may be negative"),
    ("SPLIT_V", [MATRIX, [1, 2, 2], [1]], THREE_WAYS, "add up to 5"),
    ("SPLIT_V", [MATRIX, [HIGHEST, HIGHEST, 8], [1]], THREE_WAYS, "add up to 4294967302"),
    ("UNPACK", [MATRIX], {"results": 2, "num": 2}, "the size of axis 0 is 4"),
    ("UNPACK", [()], {"num": 1}, "no axis 0"),
    ("PACK", [MATRIX, MATRIX], {"values_count": 3}, "say 3 parts"),
    ("PACK", [MATRIX, (6, 4)], {"values_count": 2}, "must have one shape"),
    ("PACK", [MATRIX], {"values_count": 1, "axis": 3}, "no axis 3"),
    ("BROADCAST_TO", [MATRIX, [4, 5]], {}, "[4,5]"),
    ("BROADCAST_TO", [MATRIX, [-1, 4, 6]], {}, "negative"),
    ("TILE", [MATRIX, [1, -1]], {}, "-1 times"),
    ("TILE", [MATRIX, [1 << 14, 1 << 14]], {}, "too large"),
    ("MIRROR_PAD", [MATRIX, [[4, 0], [0, 0]]], {"mode": REFLECT}, "too short"),
    ("MIRROR_PAD", [MATRIX, [[0, 5], [0, 0]]], {"mode": SYMMETRIC}, "too short"),
    ("MIRROR_PAD", [MATRIX, [[0, -1], [0, 0]]], {}, "negative margin -1"),
    ("MIRROR_PAD", [MATRIX, NO_MARGINS], {"mode": 2}, "mode is 2"),
    ("SPACE_TO_DEPTH", [IMAGE], {"block_size": 0}, "block is 0x0"),
    ("SPACE_TO_DEPTH", [IMAGE], {"block_size": 4}, "do not divide axis 2"),
    ("DEPTH_TO_SPACE", [MATRIX], {"block_size": 2}, "must have rank 4"),
    ("DEPTH_TO_SPACE", [IMAGE], {"block_size": 1 << 16}, "does not fill blocks"),
    ("SPACE_TO_BATCH_ND", [IMAGE, [2], NO_MARGINS], {}, "1 block sizes, but needs 2"),
    ("SPACE_TO_BATCH_ND", [IMAGE, [2, -2], NO_MARGINS], {}, "block is 2x-2"),
    ("BATCH_TO_SPACE_ND", [IMAGE, [2, 2], NO_MARGINS], {}, "does not fill blocks"),
    ("BATCH_TO_SPACE_ND", [IMAGE, [2, 1], [[HIGHEST, HIGHEST], [0, 0]]], {}, "it crops"),
    ("BATCH_MATMUL", [MATRIX, (6,)], {}, "two axes or more"),
    ("BATCH_MATMUL", [(2, 4, 6), (3, 6, 4)], {}, "do not broadcast"),
    ("BATCH_MATMUL", [MATRIX, MATRIX], {}, "K is 6"),
]


@pytest.mark.parametrize(("kind", "operands", "fields", "cause"), BAD_OPERANDS, ids=str)
def test_bad_operands_are_refused_with_the_cause(model, info, kind, operands, fields, cause):
    add(model, kind, *operands, **fields)
    error = info(model.serialise(), BAD_FILE)["error"]
    assert cause in error.partition(f"operator 0 ({kind})")[2]


def test_other_types_and_operands_known_only_at_run_time_are_unsupported(model, info):
    x, unknown = model.data(4, 6), model.input([2], dtype=np.int32)
    add(model, "STRIDED_SLICE", x, [0, 0], [1, 1], unknown)
    add(model, "SPLIT", model.input([], dtype=np.int32), x, num_splits=1)
    add(model, "SUM", x, unknown)
    add(model, "EXP", unknown)
    add(model, "PACK", x, x, x, x, [1], values_count=5)
    add(model, "ABS", unknown)
    add(model, "TRANSPOSE", x, model.constant([1, 0]))
    add(model, "TILE", x, [HIGHEST, 1])
    add(model, "STRIDED_SLICE", x, [0] * 5, [0] * 5, [1] * 5, new_axis_mask=-1)
    add(model, "SPACE_TO_BATCH_ND", x, [2], [[0, 0]])
    add(model, "STRIDED_SLICE", x, [2], [-3], [-1], offset=True)
    assert info(model.serialise(), UNSUPPORTED)["unsupported"] == [
        "ABS: tensors of different types",
        "EXP: int32 tensors",
        "PACK: tensors of different types",
        "SPACE_TO_BATCH_ND: tensors of a rank other than 3 or 4",
        "SPLIT: sizes or axes that are not constant",
        "STRIDED_SLICE: an offset that leads before the first element",
        "STRIDED_SLICE: sizes or axes that are not constant",
        "STRIDED_SLICE: tensors of rank above 6",
        "SUM: sizes or axes that are not constant",
        "TILE: sizes or axes beyond 32 bits",
        "TRANSPOSE: float32 tensors",
    ]


def add_transposed(model, x, size, weights, bias, stride, **fields):
    steps = {"stride_h": stride[0], "stride_w": stride[1]}
    add(model, "TRANSPOSE_CONV", [2, *size, 6], weights, x, bias, **steps, **fields)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_transposed_convolution_is_right_to_its_edges(model, check, padding):
    x = model.data(2, 5, 4, 16)
    windows = [(1, 1), (2, 2), (3, 3), (4, 4), (5, 2)]
    strides = [(1, 1), (2, 2), (3, 1), (1, 4)]
    cases = itertools.product(windows, strides, [False, True])
    for index, (window, stride, largest) in enumerate(cases):
        # As many output sizes as the stride lead back to the same input.
        size = [
            (pixels - 1) * step + (taps if padding == "VALID" else 1) + largest * (step - 1)
            for pixels, taps, step in zip((5, 4), window, stride, strict=True)
        ]
        shape = (6, *window, 16)
        weights = model.data(*shape) if index % 7 == 3 else model.weights(*shape)
        bias = model.weights(6) if index % 3 else ABSENT
        fields = {"padding": getattr(schema.Padding, padding)}
        fields["fused_activation_function"] = schema.ActivationFunctionType.RELU * (index % 5 < 2)
        add_transposed(model, x, size, weights, bias, stride, **fields)
    check(model)


@pytest.mark.parametrize("size", [(11, 8), (8, 8), (0, 8), (LOWEST, 8), (HIGHEST, 8)], ids=str)
def test_transposed_convolution_refuses_a_size_that_its_input_cannot_give(model, info, size):
    add_transposed(model, model.data(2, 5, 4, 3), size, model.weights(6, 3, 3, 3), ABSENT, (2, 2))
    assert "cannot give" in info(model.serialise(), BAD_FILE)["error"]
