"""Cases that the users of other GPU runtimes found to go wrong."""

import itertools

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from oracle import check_output, cleat_run
from tflite_support import TOLERANCE, Model, plain
from tflite_writer import options

RELU = schema.ActivationFunctionType.RELU
FLOAT = plain(np.float32)


@pytest.fixture
def outputs(run, tmp_path):
    def run_model(model, *extra, arrays=None):
        cleat_run(run, tmp_path, model.serialise(), arrays or model.arrays, *extra)
        return [np.load(tmp_path / f"outputs/{i}.npy") for i in range(len(model.graph.outputs))]

    return run_model


def test_a_column_broadcasts_along_the_last_axis(model, outputs):
    column = np.arange(1, 9, dtype=np.float32)[:, None]
    model.emit("MUL", [model.given(column, FLOAT), model.given(np.ones((8, 16)), FLOAT)])
    np.testing.assert_array_equal(outputs(model)[0], column.repeat(16, 1), strict=True)


def test_shapes_of_different_ranks_align_from_the_right(model, outputs):
    model.emit("ADD", [model.data(5, 6, 6), model.data(1, 1, 6, 6)])
    np.testing.assert_array_equal(outputs(model)[0], np.add(*model.arrays), strict=True)


def test_padding_at_the_end_of_an_axis_leaves_the_data_in_place(model, outputs):
    cases = [((4, 6, 1), [[0, 0], [0, 6], [0, 0]]), ((4, 6, 8), [[0, 3], [0, 0], [0, 0]])]
    for shape, margins in cases:
        ramp = 1 + np.arange(np.prod(shape)).reshape(shape)
        model.emit("PAD", [model.given(ramp, FLOAT), model.ints(margins)])
    for actual, ramp, (_, margins) in zip(outputs(model), model.arrays, cases, strict=True):
        np.testing.assert_array_equal(actual, np.pad(ramp, margins), strict=True)


def test_an_output_that_another_operator_reads_survives(model, check):
    y = model.conv([model.data(1, 8, 8, 3), model.weights(4, 3, 3, 3), model.weights(4)])
    model.pool("MAX_POOL_2D", y, (2, 2), (2, 2))
    check(model)


def test_a_sum_beyond_float16_comes_back_into_range(model, outputs):
    x = model.given(np.full((1, 112, 112, 32), 8), FLOAT)
    total = model.operator("SUM", [x, model.ints([1, 2])], options("Reducer"))
    model.emit("MUL", [total, model.constant(1 / 12544)])
    (mean,) = outputs(model, "--precision", "f16")
    np.testing.assert_allclose(mean, np.full((1, 32), 8, np.float32), rtol=2**-10, strict=True)


def test_a_tiny_image_resizes_with_each_flag(model, check):
    x = model.data(1, 2, 3, 1)
    kinds = {
        "RESIZE_BILINEAR": "ResizeBilinear",
        "RESIZE_NEAREST_NEIGHBOR": "ResizeNearestNeighbor",
    }
    flags = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
    for kind, size, fields in itertools.product(kinds, [[5, 7], [1, 1]], flags):
        model.emit(kind, [x, model.ints(size)], kinds[kind], **fields)
    check(model)


def test_arithmetic_at_rank_five_between_reshapes(model, check):
    x = model.operator("RESHAPE", [model.data(1, 4, 4, 18), model.ints([1, 4, 4, 3, 6])])
    x = model.operator("ADD", [x, model.data(1, 4, 4, 3, 6)])
    model.emit("RESHAPE", [x, model.ints([1, 4, 4, 18])])
    check(model)


def test_one_tensor_may_be_both_operands(model, outputs):
    tensor = model.data(1, 3, 3, 5, low=0.5)
    for kind in ["ADD", "MUL", "SUB", "DIV"]:
        model.emit(kind, [tensor, tensor])
    model.emit("CONCATENATION", [tensor, tensor], "Concatenation", axis=3)
    (x,) = model.arrays
    expected = [2 * x, x * x, np.zeros_like(x), np.ones_like(x), np.concatenate([x, x], 3)]
    for actual, wanted in zip(outputs(model), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-6, strict=True)


def convolution(shape, **fields):
    model = Model()
    operands = [model.data(*shape, **fields), model.weights(4, 3, 3, shape[3]), model.weights(4)]
    return model, model.conv(operands, fused_activation_function=RELU)


@pytest.mark.parametrize(
    ("signature", "shapes"),
    [
        (None, [(1, 16, 16, 4), (1, 24, 12, 4), (1, 16, 16, 4)]),
        ([-1, 16, 16, 4], [(3, 16, 16, 4), (1, 16, 16, 4)]),
    ],
    ids=["sides", "open_batch"],
)
def test_a_convolution_is_resized_and_back(check, signature, shapes):
    model, _ = convolution((1, 16, 16, 4), shape_signature=signature)
    for shape in shapes:
        check(model, [model.random.normal(0, 1, shape).astype(np.float32)])


def test_a_batch_equals_its_members_run_alone(outputs):
    def flattened(batch):
        model, y = convolution((batch, 8, 8, 3))
        model.graph.outputs.clear()
        model.emit("RESHAPE", [y, model.ints([batch, -1])])
        return model

    whole, single = flattened(5), flattened(1)
    single.model.buffers[1:3] = whole.model.buffers[1:3]
    alone = [outputs(single, arrays=[image[None]])[0] for image in whole.arrays[0]]
    check_output("batch", outputs(whole)[0], np.concatenate(alone), TOLERANCE)


def test_odd_channel_counts_join_without_gaps(model, outputs):
    parts = [model.data(1, 4, 4, channels) for channels in (3, 5, 2)]
    model.emit("CONCATENATION", parts, "Concatenation", axis=3)
    np.testing.assert_array_equal(outputs(model)[0], np.concatenate(model.arrays, 3), strict=True)


def test_transposed_convolution_with_a_bias_and_relu(model, check):
    x = model.data(1, 5, 5, 16)
    for window, padding in itertools.product(
        [2, 3, 4], [schema.Padding.SAME, schema.Padding.VALID]
    ):
        side = 10 if padding == schema.Padding.SAME else 8 + window
        weights = model.weights(6, window, window, 16)
        operands = [model.ints([1, side, side, 6]), weights, x, model.weights(6)]
        fields = {"stride_h": 2, "stride_w": 2, "fused_activation_function": RELU}
        model.emit("TRANSPOSE_CONV", operands, "TransposeConv", padding=padding, **fields)
    check(model)


def test_depthwise_multipliers(model, check):
    for channels, multiplier in [(3, 2), (3, 6), (1, 8)]:
        x, count = model.data(1, 6, 6, channels), channels * multiplier
        operands = [x, model.weights(1, 3, 3, count), model.weights(count)]
        model.conv(operands, depthwise=True, depth_multiplier=multiplier)
    check(model)


def test_softmax_of_large_numbers(model, outputs):
    model.emit("SOFTMAX", [model.given([1000, 1001, 1002], FLOAT)], "Softmax", beta=1.0)
    np.testing.assert_allclose(outputs(model)[0], [0.090, 0.245, 0.665], atol=5e-4)
