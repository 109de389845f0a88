"""Quantised and dynamic-range operators, above all in forms that the converter does not emit."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import OpResolverType
from oracle import cleat_run, litert_outputs
from tflite_support import BAD_FILE, UNSUPPORTED, Model, plain, quantised
from tflite_writer import ABSENT

RELU6 = schema.ActivationFunctionType.RELU6
BYTES = quantised(np.uint8, 0.05, 121)
SIGNED = quantised(np.int8, 0.05, -7)


def channel_weights(model, shape, axis=0):
    scales = model.random.uniform(0.001, 0.003, shape[axis])
    return model.integer_weights(shape, quantised(np.int8, scales, axis=axis), low=-127)


def loose_bias(model, count, dtype=np.int32):
    """A bias whose scales are nonsense, which TFLite ignores."""
    return model.integer_weights([count], quantised(dtype, np.ones(count)), low=-9000, high=9000)


def transposed(model, x, weights, bias, gives=None, stride=(2, 2)):
    size = model.ints([2, 5 * stride[0], 4 * stride[1], 6])
    fields = {"stride_h": stride[0], "stride_w": stride[1]}
    model.emit("TRANSPOSE_CONV", [size, weights, x, bias], "TransposeConv", gives, **fields)


def test_uint8_weights_have_a_zero_point(model, check_types):
    def weights(*shape):
        return model.integer_weights(shape, quantised(np.uint8, 0.002, 140))

    x = model.integers((2, 5, 4, 8), BYTES)
    bias = model.integer_weights([6], quantised(np.int32, 0.05 * 0.002), low=-9000, high=9000)
    model.conv([x, weights(6, 3, 3, 8), bias], gives=BYTES, fused_activation_function=RELU6)
    model.emit("FULLY_CONNECTED", [x, weights(6, 32), bias], "FullyConnected", BYTES)
    transposed(model, x, weights(6, 3, 3, 8), bias, BYTES)
    narrow = model.integers((2, 5, 4, 3), BYTES)
    model.conv([narrow, weights(1, 3, 3, 6), bias], depthwise=True, gives=BYTES, depth_multiplier=2)
    check_types(model)


def test_each_channel_has_its_scale_and_the_bias_none_of_its_own(model, check_types):
    x = model.integers((2, 5, 4, 6), SIGNED)
    bias = loose_bias(model, 6)
    model.conv([x, channel_weights(model, (6, 3, 3, 6)), bias], gives=SIGNED)
    model.conv([x, channel_weights(model, (1, 3, 3, 6), 3), bias], depthwise=True, gives=SIGNED)
    operands = [x, channel_weights(model, (6, 24)), bias]
    model.emit("FULLY_CONNECTED", operands, "FullyConnected", SIGNED)
    for window, stride in [((3, 3), (2, 2)), ((5, 2), (3, 1)), ((2, 2), (9, 1))]:
        transposed(model, x, channel_weights(model, (6, *window, 6)), bias, SIGNED, stride)
    check_types(model)


def test_int16_activations_take_an_int64_bias(model, check_types):
    wide = quantised(np.int16, 2e-4)
    x = model.integers((2, 5, 4, 6), wide)
    operands = [x, channel_weights(model, (6, 3, 3, 6)), loose_bias(model, 6, np.int64)]
    model.conv(operands, gives=quantised(np.int16, 4e-3))
    check_types(model)


def test_int16_products_are_rescaled_by_a_short_factor(model, run, tmp_path):
    x = model.integers((2, 9, 9, 6), quantised(np.int16, 2e-4))
    operands = [x, channel_weights(model, (6, 3, 3, 6)), loose_bias(model, 6, np.int64)]
    model.conv(operands, gives=quantised(np.int16, 3e-4))
    (expected,) = litert_outputs(model.serialise(), model.arrays, OpResolverType.BUILTIN_REF)
    cleat_run(run, tmp_path, model.serialise(), model.arrays)
    # Float32 sums move a few results across a half. The full factor would move a tenth of them.
    assert np.mean(np.load(tmp_path / "outputs/0.npy") != expected) < 0.01


@pytest.mark.parametrize("reach", [4.3, 8, 30])
def test_int16_functions_are_approximated_as_tflite_does(model, check_types, reach):
    kind, fraction = quantised(np.int16, reach / 32768), quantised(np.int16, 1 / 32768)
    x = model.given(np.arange(-32768, 32768), kind)
    positive = model.given(np.arange(1, 32768), kind)
    model.emit("EXP", [x], gives=quantised(np.int16, np.exp(reach) / 32767))
    for approximate in [False, True]:
        model.emit("GELU", [x], "Gelu", kind, approximate=approximate)
    model.emit("LEAKY_RELU", [x], "LeakyRelu", quantised(np.int16, reach / 40000), alpha=0.2)
    for name in ["LOGISTIC", "TANH"]:
        model.emit(name, [x], gives=fraction)
    for name in ["LOG", "RSQRT", "SQRT"]:
        model.emit(name, [positive], gives=quantised(np.int16, 3e-4))
    for shape, beta in [((300, 5), 1.0), ((4, 3, 700), 0.6)]:
        model.emit("SOFTMAX", [model.integers(shape, kind)], "Softmax", fraction, beta=beta)
    check_types(model)


def test_int4_weights_are_unpacked(model, check_types):
    x = model.integers((3, 15), SIGNED)
    nibbles = np.append(model.random.integers(0, 16, 7 * 15), 0).astype(np.uint8)
    packed = model.buffer((nibbles[::2] | nibbles[1::2] << 4).tobytes())
    fields = quantised(np.int8, 0.03) | {"type": schema.TensorType.INT4, "buffer": packed}
    model.emit("FULLY_CONNECTED", [x, model.tensor([7, 15], **fields), ABSENT], gives=SIGNED)
    check_types(model)


def test_dynamic_range_rounds_the_data_as_tflite_does(model, check_types):
    def uniform(*shape):
        return model.integer_weights(shape, quantised(np.int8, 0.002), low=-127)

    x, bias = model.data(2, 5, 4, 6, low=-1), model.weights(6)
    model.arrays[0][1] *= 3
    model.conv([x, uniform(6, 3, 3, 6), bias])
    model.conv([x, channel_weights(model, (6, 3, 3, 6)), bias])
    model.conv([x, channel_weights(model, (1, 3, 3, 6), 3), bias], depthwise=True)
    transposed(model, x, channel_weights(model, (6, 3, 3, 6)), bias)
    matrices = model.data(5, 4, 6)  # With more batch axes, LiteRT takes the wrong rows' scales.
    for asymmetric in [False, True]:
        fields = {"asymmetric_quantize_inputs": asymmetric}
        model.emit("FULLY_CONNECTED", [x, uniform(6, 24), bias], "FullyConnected", **fields)
        model.emit("BATCH_MATMUL", [matrices, uniform(6, 6)], "BatchMatMul", **fields)
        model.emit("BATCH_MATMUL", [matrices, uniform(4, 6)], "BatchMatMul", adj_x=True, **fields)
    check_types(model)


def test_a_dequantised_constant_serves_as_any_operand(model, check_types):
    def real(shape, kind):
        return model.operator("DEQUANTIZE", [model.integer_weights(shape, kind)])

    x = model.data(2, 5, 4, 6)
    scales = model.random.uniform(0.001, 0.003, 6)
    for axis, zero_points in [(0, 0), (3, 0), (0, [3, -9, 0, 50, 1, 1])]:
        weights = real((6, 3, 3, 6), quantised(np.int8, scales, zero_points, axis))
        model.conv([x, weights, model.weights(6)])
    table = real((4, 6), SIGNED)
    model.output(table)
    model.emit("PADV2", [table, model.ints([[1, 0], [0, 1]]), model.constant(100)])
    model.emit("GATHER", [table, model.given([3, 0], plain(np.int32))], "Gather")
    check_types(model)


def test_an_embedding_table_may_have_a_scale_for_each_row(model, check_types):
    rows = model.given([4, 0, 4, 2], plain(np.int32))
    model.emit("EMBEDDING_LOOKUP", [rows, channel_weights(model, (5, 3, 2))])
    model.emit("EMBEDDING_LOOKUP", [rows, model.weights(5, 6)])
    # Old converters stored symmetric int8 under the name uint8.
    model.emit("EMBEDDING_LOOKUP", [rows, model.integer_weights((5, 6), quantised(np.uint8))])
    check_types(model)


def test_eight_bit_weights_stay_that_size(info):
    def device_bytes(kind, dequantised):
        model = Model()
        weights = channel_weights(model, (256, 2, 2, 256))
        if dequantised:
            weights = model.operator("DEQUANTIZE", [weights])
        x = model.input([1, 2, 2, 256], **kind)
        fields = {"stride_h": 2, "stride_w": 2}
        operands = [model.ints([1, 4, 4, 256]), weights, x]
        model.emit("TRANSPOSE_CONV", operands, "TransposeConv", kind, **fields)
        return info(model.serialise())["device_bytes"]

    for kind, dequantised in [
        (SIGNED, False),
        (plain(np.float32), False),
        (plain(np.float32), True),
    ]:
        assert 1 << 18 <= device_bytes(kind, dequantised) < 1 << 19


def test_uint8_arithmetic_and_functions(model, check_types):
    a, b = model.integers((4, 40), BYTES), model.integers([40], quantised(np.uint8, 0.02, 3))
    for kind in ["ADD", "SUB", "MUL"]:
        model.emit(kind, [a, b], kind.capitalize(), quantised(np.uint8, 0.1, 100))
    model.emit("LOGISTIC", [a], gives=quantised(np.uint8, 1 / 256))
    model.emit("SOFTMAX", [a], "Softmax", quantised(np.uint8, 1 / 256), beta=0.7)
    model.emit("LOG_SOFTMAX", [a], gives=quantised(np.uint8, 1 / 16, 255))
    model.emit("L2_NORMALIZATION", [a], "L2Norm", quantised(np.uint8, 1 / 128, 128))
    model.emit("MEAN", [a, model.ints([0])], "Reducer", quantised(np.uint8, 0.03, 130))
    other = model.integers((4, 40), quantised(np.uint8, 0.02, 3))
    model.emit("CONCATENATION", [a, other], "Concatenation", BYTES, axis=1)
    model.emit("QUANTIZE", [a], gives=quantised(np.int8, 0.04, 5))
    check_types(model)


@pytest.mark.parametrize("kind", [SIGNED, plain(np.uint8)], ids=["int8", "plain_uint8"])
def test_averages_round_as_the_stored_integers_do(model, check_types, kind):
    x = model.integers((1, 6, 8, 4), kind)
    model.emit("RESIZE_BILINEAR", [x, model.ints([12, 16])], "ResizeBilinear", kind)
    if "quantization" in kind:
        model.pool("AVERAGE_POOL_2D", x, (2, 2), (2, 2), gives=kind)
    check_types(model, steps=0)


def test_moves_and_casts_ignore_quantisation(model, check_types):
    x, other = model.integers((4, 6), BYTES), quantised(np.uint8, 0.3, 9)
    model.emit("RESHAPE", [x, model.ints([24])], gives=other)
    model.emit("TRANSPOSE", [x, model.ints([1, 0])], gives=plain(np.uint8))
    model.emit("MAXIMUM", [x, model.integers([6], other)], gives=other)
    model.emit("CAST", [x])
    model.emit("CAST", [model.data(4, 6, low=0, high=255)], gives=other)
    margins = model.ints([[1, 0], [0, 2]])
    model.emit("PAD", [x, margins], gives=BYTES)
    model.emit("PADV2", [x, margins, model.constant(200, **BYTES)], gives=BYTES)
    check_types(model, steps=0)


def test_comparisons_are_as_coarse_as_tflites(model, check_types):
    levels = np.arange(-128, 128)
    for left, right in [(0.0123, 0.0157), (0.047, 0.023), (0.001, 0.002), (0.7, 0.3)]:
        a = model.given(levels[:, None], quantised(np.int8, left, 3))
        b = model.given(levels, quantised(np.int8, right, -20))
        model.emit("LESS", [a, b], gives=plain(np.bool))
    check_types(model)


def test_quantisation_that_cannot_be_followed_is_listed(model, info):
    x = model.input([1, 2, 2, 2], **SIGNED)
    for kind in [
        quantised(np.int8, -1.0),
        quantised(np.int8, np.nan),
        quantised(np.int8, 1, 128),
        quantised(np.int8, [1, 2]),
        plain(np.int8),
    ]:
        model.emit("TANH", [model.constant([1, 2], **kind)], gives=SIGNED)
    unscaled = model.input([2], **plain(np.uint8))
    model.emit("MUL", [unscaled, unscaled], gives=plain(np.uint8))
    blockwise = quantised(np.int8)
    blockwise["quantization"].detailsType = schema.QuantizationDetails.BlockwiseQuantization
    blockwise["quantization"].details = schema.BlockwiseQuantizationT()
    model.emit("DEQUANTIZE", [model.constant([1, 2], **blockwise)])
    model.conv([x, channel_weights(model, (2, 1, 1, 2), 3)], gives=SIGNED)
    model.emit("FULLY_CONNECTED", [x, model.weights(2, 2)], gives=SIGNED)
    assert info(model.serialise(), UNSUPPORTED)["unsupported"] == [
        "CONV_2D: scales along an axis other than the output channels",
        "DEQUANTIZE: blockwise or custom quantisation",
        "FULLY_CONNECTED: tensors of different types",
        "MUL: uint8 tensors without a scale",
        "TANH: a scale for each channel, other than of constant weights",
        "TANH: a zero point that int8 cannot hold",
        "TANH: int8 tensors without a scale",
        "TANH: scales that are negative or not finite (2 times)",
    ]


@pytest.mark.parametrize(("count", "axis"), [(3, 0), (3, 1), (2, 2), (2, -1)])
def test_scales_that_do_not_match_the_channels_are_refused(model, info, count, axis):
    kind = quantised(np.int8, np.ones(count), axis=axis)
    model.emit("DEQUANTIZE", [model.constant(np.ones((2, 2)), **kind)])
    assert f"{count} scales, but not as many channels" in info(model.serialise(), BAD_FILE)["error"]


def test_bytes_round_twice_on_their_way_to_a_larger_scale(model, check_types):
    x = model.given(np.arange(-128, 128), SIGNED)
    for kind in ["ABS", "QUANTIZE", "RELU", "RELU6", "RELU_N1_TO_1"]:
        model.emit(kind, [x], gives=quantised(np.int8, 0.1182, -20))
    model.emit("QUANTIZE", [x], gives=quantised(np.uint8, 0.1182, 100))
    check_types(model, steps=0)
