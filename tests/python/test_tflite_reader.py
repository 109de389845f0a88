"""The .tflite reader and its lowering, on small models written here."""

import io
import itertools
import json
import struct
import zipfile

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from oracle import check_against_litert, cleat_run
from PIL import Image
from tflite_support import BAD_FILE, TOLERANCE, UNSUPPORTED, Model, plain, quantised
from tflite_writer import ABSENT, options, with_fields

SAME, VALID = schema.Padding.SAME, schema.Padding.VALID
FUSED = schema.ActivationFunctionType
CLAMPS = [FUSED.RELU, FUSED.RELU_N1_TO_1, FUSED.RELU6]


# ---- Operators ----


def test_convolutions(model, check):
    x = model.data(2, 9, 8, 6)
    operands = [x, model.weights(4, 3, 2, 6), model.weights(4)]
    model.conv(operands, padding=SAME, stride=(2, 1))
    model.conv(operands, padding=VALID, stride=(1, 3), dilation=(2, 1))
    model.conv(operands, padding=SAME, dilation=(1, 3))
    for fused in CLAMPS:
        model.conv(operands, padding=SAME, stride=(2, 1), fused_activation_function=fused)
    model.conv([x, model.weights(9, 3, 3, 2), model.weights(9)])  # Three groups.
    model.conv([x, model.weights(6, 3, 3, 1), model.weights(6)])  # One for each channel.
    model.conv([x, model.data(5, 1, 1, 6), model.data(5)])
    check(model)


def test_depthwise_convolutions(model, check):
    def add(x, channels, multiplier, **fields):
        operands = [x, model.weights(1, 3, 2, channels * multiplier)]
        operands.append(model.weights(channels * multiplier))
        model.conv(operands, depthwise=True, **{"depth_multiplier": multiplier} | fields)

    x = model.data(2, 9, 8, 3)
    add(x, 3, 1, stride=(2, 1), fused_activation_function=FUSED.RELU6)
    add(x, 3, 2, padding=VALID, dilation=(2, 3))
    add(x, 3, 6)
    add(x, 3, 2, depth_multiplier=0)
    add(model.data(1, 5, 5, 1), 1, 8, stride=(1, 2))
    model.conv([x, model.data(1, 3, 3, 3), model.weights(3)], depthwise=True)
    check(model)


def test_convolutions_without_a_bias(check):
    def build(bias):
        model = Model()
        x = model.data(1, 5, 5, 4)
        model.conv([x, model.weights(4, 3, 3, 4), *bias(model)])
        model.conv([x, model.weights(1, 3, 3, 4), *bias(model)], depthwise=True)
        return model

    twin = build(lambda model: [model.constant(np.zeros(4))])
    check(build(lambda model: []), twin=twin)
    check(build(lambda model: [ABSENT]), twin=twin)


def test_fully_connected(model, check):
    def add(*operands, **fields):
        model.emit("FULLY_CONNECTED", operands, "FullyConnected", **fields)

    x = model.data(2, 3, 4, 5)
    weights, bias = model.weights(7, 5), model.weights(7)
    add(x, weights, bias)
    add(x, weights, bias, keep_num_dims=True)
    add(x, weights)
    add(x, weights, ABSENT, asymmetric_quantize_inputs=True)
    add(x, weights, model.weights(1, 7))
    add(x, model.weights(7, 60), bias)
    add(x, model.weights(7, 8), bias)  # Rows that cut across the input's axes.
    add(model.data(5), weights, bias, keep_num_dims=True)
    add(x, model.data(7, 5), model.data(7))
    for fused in CLAMPS:
        add(x, weights, bias, fused_activation_function=fused)
    check(model)


def test_pooling_and_mean(model, check):
    x = model.data(2, 7, 9, 5, high=9)
    for kind in ["AVERAGE_POOL_2D", "MAX_POOL_2D"]:
        model.pool(kind, x, (3, 2), (2, 1), padding=SAME)
        model.pool(kind, x, (2, 4), (3, 2), padding=VALID)
        model.pool(kind, x, (9, 11), (4, 4), padding=SAME)
        for fused in CLAMPS:
            model.pool(kind, x, (3, 2), (2, 1), fused_activation_function=fused)
    for axes, keep_dims in itertools.product([[1, 2], [-2, -3], [2, 1, 2]], [False, True]):
        model.emit("MEAN", [x, model.ints(axes)], "Reducer", keep_dims=keep_dims)
    check(model)


def test_activations(model, check):
    x = model.data(3, 5, 7, low=-8, high=8)
    kinds = "RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 ELU LOGISTIC TANH HARD_SWISH GELU"
    for kind in kinds.split():
        model.emit(kind, [x])
    for alpha in [0.0, 0.2, -1.5]:
        model.emit("LEAKY_RELU", [x], "LeakyRelu", alpha=alpha)
    for approximate in [False, True]:
        model.emit("GELU", [x], "Gelu", approximate=approximate)
    check(model)


def test_softmax(model, check):
    for x in [model.data(2, 3, 5), model.data(1, 4, 4, 3), model.data(3, low=1000, high=1003)]:
        for beta in [1.0, 0.25]:
            model.emit("SOFTMAX", [x], "Softmax", beta=beta)
    check(model)


@pytest.mark.parametrize(
    "kind", ["ADD", "SUB", "MUL", "DIV", "MINIMUM", "MAXIMUM", "POW", "SQUARED_DIFFERENCE"]
)
def test_arithmetic_broadcasts_either_operand(model, check, kind):
    def positive(*shape):
        return model.data(*shape, low=0.5, high=2)

    image, channels, scalar = positive(1, 4, 4, 8), positive(1, 1, 1, 8), model.constant(1.25)
    for a, b in [
        (image, positive(1, 4, 4, 8)),
        (image, channels),
        (image, scalar),
        (image, positive(4, 4, 1)),
        (positive(1, 16, 1), positive(12)),
    ]:
        model.emit(kind, [a, b])
        model.emit(kind, [b, a])
    check(model)


def test_arithmetic_with_fused_activations(model, check):
    a, b = model.data(4, 9, low=-8, high=8), model.data(9, low=0.5, high=2)
    for kind, fused in itertools.product(["ADD", "SUB", "MUL", "DIV"], CLAMPS):
        model.emit(kind, [a, b], kind.capitalize(), fused_activation_function=fused)
    check(model)


def test_prelu(model, check):
    x = model.data(1, 4, 4, 6)
    for shape in [(6,), (1, 1, 6), (4, 4, 6), (1, 1, 1, 1)]:
        model.emit("PRELU", [x, model.weights(*shape)])
    model.emit("PRELU", [model.data(1, 6), model.data(6)])
    check(model)


def test_fused_activations_that_litert_lacks_follow_the_schema(check):
    """LiteRT's kernels skip or refuse these, so its model has them as operators of their own."""

    def build(fused):
        model = Model()
        x = model.data(1, 4, 4, 3)
        steps = {"stride_h": 1, "stride_w": 1}
        for kind, operands, table, fields, activation in [
            ("CONV_2D", [x, model.weights(2, 1, 1, 3), model.weights(2)], "Conv2D", steps, "TANH"),
            ("FULLY_CONNECTED", [x, model.weights(2, 3)], "FullyConnected", {}, "TANH"),
            ("ADD", [x, x], "Add", {}, "TANH"),
            ("CONCATENATION", [x, x], "Concatenation", {"axis": 3}, "RELU"),
        ]:
            settings = options(table, **fields)
            if fused:
                with_fields(settings, fused_activation_function=getattr(FUSED, activation))
            result = model.operator(kind, operands, settings, kind)
            model.output(result if fused else model.operator(activation, [result]))
        return model

    check(build(fused=True), twin=build(fused=False))


def test_concatenation_and_padding(model, check):
    x, y = model.data(2, 4, 4, 3), model.data(2, 4, 4, 5)
    model.emit("CONCATENATION", [x, y, model.weights(2, 4, 4, 2)], "Concatenation", axis=-1)
    model.emit("CONCATENATION", [x], "Concatenation", axis=0)
    for axis in range(4):
        model.emit("CONCATENATION", [x, x], "Concatenation", axis=axis)
    amounts = [[1, 0], [0, 2], [3, 1], [0, 5]]
    model.emit("PAD", [x, model.ints(amounts)])
    model.emit("PAD", [x, model.ints(amounts, np.int64)])
    model.emit("PADV2", [x, model.ints(amounts), model.constant(-2.5)])
    model.emit("PADV2", [x, model.ints(amounts), model.constant([1.5])])
    model.emit("PAD", [model.data(4, 6, 1), model.ints([[0, 0], [0, 6], [0, 0]])])
    check(model)


def test_changes_of_shape(model, check):
    x = model.data(1, 4, 1, 18)
    model.emit("RESHAPE", [x, model.ints([2, -1, 3])])
    model.emit("RESHAPE", [x], "Reshape", new_shape=[-1, 9])
    model.emit("RESHAPE", [x, model.ints([8, 9])], "Reshape", new_shape=[72])
    model.emit("RESHAPE", [x, model.ints([[8, 9]])], "Reshape", new_shape=[72])
    wide = model.emit("RESHAPE", [x, model.ints([1, 2, 2, 3, 3, 2])])
    model.emit("ADD", [wide, model.weights(3, 2)])
    single = model.data(1, 1)
    model.emit("RESHAPE", [single, model.ints([])])
    model.emit("RESHAPE", [single], "Reshape", new_shape=[0])
    for axes in [None, [0], [-2], [2, 0, 2]]:
        model.emit("SQUEEZE", [x], "Squeeze", squeeze_dims=axes)
    for axis in [0, 2, 4, -1, -5, [1]]:
        model.emit("EXPAND_DIMS", [x, model.ints(axis)])
    model.emit("EXPAND_DIMS", [x, model.ints(3, np.int64)])
    check(model)


@pytest.mark.parametrize("table", ["ResizeBilinear", "ResizeNearestNeighbor"])
def test_resizing_images(model, check, table):
    kind = "RESIZE_BILINEAR" if table == "ResizeBilinear" else "RESIZE_NEAREST_NEIGHBOR"
    flags = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
    if table == "ResizeNearestNeighbor":
        flags.append(flags[1] | flags[2])
    inputs = [model.data(2, 2, 3, 1), model.data(1, 6, 9, 5)]
    for x, size, fields in itertools.product(inputs, [[5, 7], [1, 1], [12, 18]], flags):
        model.emit(kind, [x, model.ints(size)], table, **fields)
    check(model)


def test_every_float16_is_decoded_exactly(model, run, tmp_path):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    model.emit("RELU", [model.data(4)])
    model.emit("DEQUANTIZE", [model.constant(halves, dtype=np.float16)])
    cleat_run(run, tmp_path, model.serialise(), model.arrays)
    actual = np.load(tmp_path / "outputs" / "1.npy")
    np.testing.assert_array_equal(actual, halves)
    assert (np.signbit(actual) == np.signbit(halves))[~np.isnan(halves)].all()


def test_float16_constants_serve_as_any_operand(model, check):
    def half(*shape):
        return model.operator("DEQUANTIZE", [model.weights(*shape, dtype=np.float16)])

    x = model.conv([model.data(1, 5, 5, 4), half(1, 3, 3, 4), half(4)], depthwise=True)
    model.emit("PADV2", [x, model.ints([[0, 0], [1, 1], [1, 1], [0, 0]]), half()])
    check(model)


def test_outputs_may_repeat_and_be_inputs(model, check):
    x = model.data(3, 4)
    model.output(model.emit("RELU", [x]), x)
    check(model)


# ---- Input sizes ----


def small_network(model, **input_fields):
    x = model.data(1, 8, 8, 3, **input_fields)
    x = model.conv([x, model.weights(4, 3, 3, 3), model.weights(4)], padding=VALID)
    x = model.pool("MAX_POOL_2D", x, (2, 2), (2, 2))
    x = model.emit("MEAN", [x, model.ints([1, 2])], "Reducer", keep_dims=True)
    x = model.emit("RESHAPE", [x, model.ints([-1, 4])])
    model.emit("FULLY_CONNECTED", [x, model.weights(5, 4), model.weights(5)], "FullyConnected")
    return model


def noise(*shape):
    return np.random.default_rng(1).normal(0, 1, shape).astype(np.float32)


@pytest.mark.parametrize("shape", [(5, 8, 8, 3), (1, 24, 11, 3)], ids=["batch", "picture"])
def test_a_model_follows_the_shape_of_its_input(model, check, shape):
    check(small_network(model), [noise(*shape)])


def test_open_sizes_need_not_fit_their_placeholders(model, check):
    small_network(model, shape_signature=[-1, -1, -1, 3])
    model.graph.tensors[0].shape = [1, 1, 1, 3]  # Smaller than the convolution's window.
    twin = small_network(Model())
    check(model, [noise(2, 9, 7, 3)], twin=twin)


def test_open_sizes_are_shown_and_a_picture_fills_them(model, run, info, tmp_path):
    small_network(model, shape_signature=[-1, -1, -1, 3])
    model.graph.tensors[0].shape = [1, 1, 1, 3]
    answer = info(model.serialise())
    assert answer["inputs"][0]["signature"] == [-1, -1, -1, 3]
    assert answer["device_bytes"] is None

    (tmp_path / "open.tflite").write_bytes(model.serialise())
    Image.new("RGB", (11, 9), "teal").save(tmp_path / "picture.png")
    result = run("cleat", "run", tmp_path / "open.tflite", "--input", tmp_path / "picture.png")
    assert "[1, 9, 11, 3]" in result.stdout


def test_an_array_with_channels_first_gets_a_hint(model, run, tmp_path):
    content = small_network(model).serialise()
    result = cleat_run(run, tmp_path, content, [noise(1, 3, 8, 8)], status=BAD_FILE)
    assert "transpose(0, 2, 3, 1)" in result.stdout


def test_a_declared_size_that_is_open_contradicts_nothing(model, info):
    result = model.emit("RESHAPE", [model.data(1, 6), model.ints([-1, 2])])
    with_fields(model.graph.tensors[result], shape=[1, 2], shape_signature=[-1, 2])
    assert info(model.serialise())["unsupported"] == []


def test_an_undeclared_output_shape_is_inferred(model, info):
    assert info(small_network(model).serialise())["outputs"][-1]["shape"] == [1, 5]


@pytest.mark.parametrize("shape", [(1, 8, 8, 6), (1, 8, 8, 2), (1, 8, 8, 3, 1)], ids=str)
def test_shapes_that_an_operator_cannot_take_are_refused(model, run, tmp_path, shape):
    content = small_network(model).serialise()
    result = cleat_run(run, tmp_path, content, [noise(*shape)], status=BAD_FILE)
    error = json.loads(result.stdout)["error"]
    assert "operator 0 (CONV_2D)" in error
    assert "cannot take inputs of these shapes" in error


# ---- Ways of storing a model ----


def with_outside_data(model, misalignment):
    """Moves every buffer's data behind the FlatBuffer, as converters do for models over 2 GB."""
    buffers = [buffer for buffer in model.model.buffers if buffer.data is not None]
    blocks = [buffer.data.tobytes() for buffer in buffers]
    for buffer, block in zip(buffers, blocks, strict=True):
        with_fields(buffer, data=None, offset=1, size=len(block))
    tail, start = b"", len(model.serialise())
    for buffer, block in zip(buffers, blocks, strict=True):
        tail += bytes((misalignment - start - len(tail)) % 16)
        buffer.offset = start + len(tail)
        tail += block
    return model.serialise() + tail


@pytest.mark.parametrize("misalignment", [0, 1])
def test_data_may_lie_outside_the_flatbuffer(model, run, tmp_path, info, misalignment):
    twin = small_network(model).serialise()
    content = with_outside_data(model, misalignment)
    check_against_litert(run, tmp_path, content, model.arrays, twin=twin, tolerance=TOLERANCE)
    assert "truncated" in info(content[:-1], BAD_FILE)["error"]


def test_old_files_give_operator_codes_in_the_small_field(model, info):
    model.emit("TANH", [model.data(4)])
    model.model.operatorCodes[0].builtinCode = 0
    assert info(model.serialise())["operators"] == {"TANH": 1}


def test_ranges_from_training_do_not_make_floats_quantised(model, info):
    ranges = with_fields(schema.QuantizationParametersT(), min=[0], max=[6], scale=[0.1])
    model.emit("TANH", [model.data(4, quantization=ranges)])
    assert info(model.serialise())["unsupported"] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("größe/层/🙂".encode(), "größe/层/🙂"),
        (b"a\x1b[2J\x00\n\x7f\xc2\x9bz", "a?[2J????z"),
        ("a\u202eb".encode(), "a?b"),
        (b"\xff\xc0\xaf|\xed\xa0\x80|\xf4\x90\x80\x80|\xe2\x82", "???|???|????|??"),
        ("层".encode() * 400, "层" * 333),
    ],
    ids=["unicode", "controls", "direction", "invalid", "long"],
)
def test_names_become_plain_text(model, info, name, expected):
    model.emit("custom", [model.data(4, name=name)])
    model.model.operatorCodes[0].customCode = name
    report = info(model.serialise(), UNSUPPORTED)
    assert report["inputs"][0]["name"] == expected
    assert report["operators"] == {expected: 1}


def normalisation_metadata(mean, deviation):
    """A TFLITE_METADATA FlatBuffer that says only how the first input is normalised."""
    builder = flatbuffers.Builder()

    def table(children, tag=0):
        builder.StartObject(5)
        builder.PrependUint8Slot(0, tag, 0)
        for field, child in children.items():
            builder.PrependUOffsetTRelativeSlot(field, child, 0)
        return builder.EndObject()

    def list_of(child):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(child)
        return builder.EndVector()

    numbers = [builder.CreateNumpyVector(np.float32(values)) for values in (mean, deviation)]
    unit = table({1: table(dict(enumerate(numbers)))}, tag=1)
    tensor = table({4: list_of(unit)})
    subgraph = table({2: list_of(tensor)})
    builder.Finish(table({3: list_of(subgraph)}), file_identifier=b"M001")
    return bytes(builder.Output())


def feed_black_and_white(model, run, folder):
    """The source of the input's range, and what the two pixels become."""
    path, picture = folder / "model.tflite", folder / "black_white.png"
    path.write_bytes(model.serialise())
    Image.fromarray(np.uint8([[[0] * 3, [255] * 3]])).save(picture)
    result = run("cleat", "run", path, "--input", picture, "--output", folder, "--json")
    source = json.loads(result.stdout)["inputs"][0]["range_source"]
    return source, np.load(folder / "0.npy")[:, 0].tolist()


@pytest.mark.parametrize(
    ("metadata", "expected", "source"),
    [
        (None, [-1, 1], "default"),
        (normalisation_metadata([0], [255]), [0, 1], "metadata"),
        (normalisation_metadata([51] * 3, [25.5] * 3), [-2, 8], "metadata"),
        (normalisation_metadata([124, 116, 104], [58]), [-1, 1], "default"),
        (normalisation_metadata([0], [0]), [-1, 1], "default"),
        (normalisation_metadata([0], [255])[:-6], [-1, 1], "default"),
    ],
    ids=["none", "single", "uniform", "per_channel", "zero_deviation", "damaged"],
)
def test_the_input_range_comes_from_the_metadata(model, run, tmp_path, metadata, expected, source):
    model.emit("RESHAPE", [model.data(1, 1, 2, 3), model.ints([2, 3])])
    if metadata:
        model.metadata("TFLITE_METADATA", metadata)
    assert feed_black_and_white(model, run, tmp_path) == (source, pytest.approx(expected, abs=1e-5))


@pytest.mark.parametrize(
    ("kind", "expected", "source"),
    [
        (plain(np.uint8), [0, 255], "type"),
        (quantised(np.int8, scale=0), [-128, 127], "type"),
        (quantised(np.uint8, 1 / 128, 128), [128, 255], "metadata"),
    ],
    ids=["plain", "scale_of_zero", "quantised"],
)
def test_only_quantised_integer_inputs_are_normalised(model, run, tmp_path, kind, expected, source):
    model.emit("RESHAPE", [model.input([1, 1, 2, 3], **kind), model.ints([2, 3])], gives=kind)
    model.metadata("TFLITE_METADATA", normalisation_metadata([0], [255]))
    assert feed_black_and_white(model, run, tmp_path) == (source, expected)


# ---- Unsupported models ----


def test_everything_unsupported_is_listed_at_once(model, run, tmp_path, info):
    x = model.data(1, 4, 4, 2)
    for _ in range(3):
        moved = model.operator("MATRIX_SET_DIAG", [x, model.weights(1, 4, 2)], shape=[1, 4, 4, 2])
    model.emit("MEAN", [moved, model.ints([3] * 13)], "Reducer")  # Found behind another obstacle.
    model.emit("MyLayer", [x])
    model.emit("STABLEHLO_CBRT", [x])
    model.emit("SIN", [x])
    model.model.operatorCodes[-1].builtinCode = 9999
    for _ in range(2):
        filter_ = model.constant(np.ones((2, 1, 1, 2)), **quantised(np.int8))
        model.conv([x, filter_, model.constant([1, 2], **quantised(np.int32))])
    vast = model.tensor([1 << 15, 1 << 15], sparsity=schema.SparsityParametersT())
    model.emit("ADD", [x, vast])
    model.emit("ADD", [x, x], gives={"is_variable": True})
    model.emit("ADD", [x, model.tensor([2], external_buffer=1)])
    model.emit("ADD", [x, x], "Add", fused_activation_function=FUSED.SIGN_BIT)
    model.emit("MUL", [x, model.weights(2, dtype=np.float64)])
    model.emit("RELU", [model.weights(1, 1, 1, 1, 1, 1, 2)])
    model.emit("RESHAPE", [x, model.ints([1, 1, 1, 1, 1, 1, 32])])
    model.emit("RESHAPE", [x, model.input([2], dtype=np.int32)])
    model.emit("DEQUANTIZE", [model.input([2], **quantised(np.uint8, scale=0))])
    model.emit("RELU", [model.input([2], dtype=np.uint16)])
    model.emit("FULLY_CONNECTED", [x, model.weights(2, 2)], "FullyConnected", weights_format=1)
    model.emit("TANH", [x], "Softmax", beta=2.0)
    model.output(model.operator("LOGISTIC", [x], shape=[1 << 16, 1 << 16]))
    expected = [
        "ADD: a variable tensor as a result",
        "ADD: sparse tensors that cannot be expanded",
        "ADD: the fused activation SIGN_BIT",
        "ADD: weights in another file",
        "BUILTIN_9999: an operator from a newer schema",
        "CONV_2D: tensors of different types (2 times)",
        "DEQUANTIZE: uint8 tensors without a scale",
        "FULLY_CONNECTED: shuffled weights",
        "LOGISTIC: tensors of about 2^31 elements or more",
        "MATRIX_SET_DIAG: not implemented (3 times)",
        "MEAN: lists of more than 12 sizes or axes",
        "MUL: float64 tensors",
        "MyLayer: a custom operator",
        "RELU: tensors of rank above 6",
        "RELU: uint16 tensors",
        "RESHAPE: sizes or axes that are not constant",
        "RESHAPE: tensors of rank above 6",
        "STABLEHLO_CBRT: not implemented",
        "TANH: unknown options",
        "model input: uint16 tensors",
        "model output of LOGISTIC: tensors of about 2^31 elements or more",
    ]
    report = info(model.serialise(), UNSUPPORTED)
    assert report["unsupported"] == expected
    assert report["inputs"][0]["shape"] == [1, 4, 4, 2]
    assert (report["operators"]["ADD"], report["operators"]["MATRIX_SET_DIAG"]) == (4, 3)
    result = cleat_run(run, tmp_path, model.serialise(), model.arrays, status=UNSUPPORTED)
    assert all(line in json.loads(result.stdout)["error"] for line in expected)


def test_every_builtin_and_type_goes_by_its_real_name(model, info):
    def names(enumeration):
        return [name for name in vars(enumeration) if not name.startswith("_")]

    for kind in names(schema.BuiltinOperator):
        model.emit(kind, [model.tensor([1], external_buffer=1)])
    for name in names(schema.TensorType):
        model.input([1], type=getattr(schema.TensorType, name))
    report = info(model.serialise(), UNSUPPORTED)
    assert report["operators"] == dict.fromkeys(names(schema.BuiltinOperator), 1)
    held = {"FLOAT32", "FLOAT16", "UINT8", "INT8", "INT16", "INT32", "INT64", "BOOL"}
    for name in names(schema.TensorType):
        refused = f"model input: {name.lower()} tensors" in report["unsupported"]
        assert refused == (name not in held), name


# ---- Bad files ----


def png():
    stream = io.BytesIO()
    Image.new("RGB", (2, 2)).save(stream, "PNG")
    return stream.getvalue()


def keras_archive():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("config.json", "{}")
    return stream.getvalue()


FOREIGN_FILES = {
    "empty": (b"", "is empty", "download"),
    "picture": (png(), "a picture", "give the model file"),
    "page": (b"\n\n<!DOCTYPE html>\n<html></html>", "web page", "raw file"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS", "git lfs pull"),
    "keras": (keras_archive(), "zip archive", "convert"),
    "hdf5": (b"\x89HDF\r\n\x1a\n" + bytes(64), "HDF5", "convert"),
    "onnx": (b"\x08\x08\x12\x07pytorch\x1a\x052.1.0", "ONNX", "convert"),
    "zeros": (bytes(4096), "not a TFLite model", "give a .tflite"),
}


@pytest.mark.parametrize("kind", FOREIGN_FILES)
def test_other_kinds_of_file_are_named(info, kind):
    content, cause, remedy = FOREIGN_FILES[kind]
    error = info(content, BAD_FILE)["error"].partition("model.tflite")[2]
    assert cause in error
    assert remedy in error


def test_a_missing_file_and_a_folder_are_named(run, tmp_path):
    for path in [tmp_path / "absent.tflite", tmp_path]:
        assert str(path) in run("cleat", "info", path, status=BAD_FILE).stderr


def test_a_file_cut_at_any_byte_is_refused(model, info):
    model.emit("ADD", [model.data(2), model.weights(2)], "Add", fused_activation_function=1)
    content = model.serialise()
    for length in range(1, len(content)):
        assert "is truncated" in info(content[:length], BAD_FILE)["error"], length


def test_a_cut_model_does_not_run(run, root, tmp_path):
    content = (root / "examples" / "demo" / "shapes.tflite").read_bytes()
    result = cleat_run(run, tmp_path, content[: len(content) // 2], [noise(1)], status=BAD_FILE)
    assert "is truncated" in json.loads(result.stdout)["error"]


def test_offsets_that_would_wrap_are_refused(model, info):
    content = small_network(model).serialise()
    (root,) = struct.unpack_from("<I", content)
    for position, value in [(0, 0), (0, 0xFFFFFFFE), (root, 0x7FFFFFFF), (root, 0x80000000)]:
        damaged = bytearray(content)
        struct.pack_into("<I", damaged, position, value)
        assert "damaged" in info(damaged, BAD_FILE)["error"]


# What to change in small_network, whose first operator reads tensors 0, 1 and 2 and makes tensor 3.
PARTS = {
    "model": lambda model: model.model,
    "graph": lambda model: model.graph,
    "code": lambda model: model.model.operatorCodes[0],
    "conv": lambda model: model.graph.operators[0],
    "options": lambda model: model.graph.operators[0].builtinOptions,
    "pooling": lambda model: model.graph.operators[1].builtinOptions,
    "input": lambda model: model.graph.tensors[0],
    "filter": lambda model: model.graph.tensors[1],
    "data": lambda model: model.model.buffers[1],
    "result": lambda model: model.graph.tensors[3],
}
FLAWS = [
    ("model", {"version": 2}, "schema version is 2"),
    ("model", {"subgraphs": []}, "no subgraph"),
    ("graph", {"outputs": []}, "no outputs"),
    ("graph", {"outputs": [99]}, "refers to tensor 99"),
    ("graph", {"inputs": [-1]}, "refers to tensor -1"),
    ("graph", {"inputs": [0, 0]}, "from two places"),
    ("graph", {"operators": []}, "no earlier operator makes it"),
    ("code", {"builtin_code": -5}, "negative"),
    ("conv", {"opcode_index": 50}, "operator code 50"),
    ("conv", {"inputs": [0, 1, 99]}, "refers to tensor 99"),
    ("conv", {"inputs": [0]}, "cannot have 1 inputs"),
    ("conv", {"inputs": [0, ABSENT, 2]}, "input 1 is missing"),
    ("conv", {"inputs": [3, 1, 2]}, "no earlier operator makes it"),
    ("conv", {"outputs": []}, "cannot have 0 outputs"),
    ("conv", {"outputs": [ABSENT]}, "output 0 is missing"),
    ("conv", {"outputs": [0]}, "from two places"),
    ("conv", {"builtin_options_type": schema.BuiltinOptions.Pool2DOptions}, "another operator's"),
    ("conv", {"builtin_options_type": 0}, "stride is 0x0"),
    ("options", {"stride_w": -1}, "stride is 1x-1"),
    ("options", {"dilation_h_factor": 0}, "dilation is 0x1"),
    ("options", {"padding": 7}, "padding is 7"),
    ("pooling", {"stride_h": 0}, "stride is 0x2"),
    ("pooling", {"filter_width": 0}, "window is 2x0"),
    ("input", {"shape": [1, -8, 8, 3]}, "size on axis 1 is -8"),
    ("input", {"shape": [1, 8, 8, 5]}, "operator 0 (CONV_2D)"),
    ("filter", {"buffer": 99}, "refers to buffer 99"),
    ("filter", {"buffer": 0}, "has no data"),
    ("filter", {"shape": [5, 3, 3, 3]}, "needs 540 bytes of float32, but its buffer has 432"),
    ("filter", {"shape": [3, 3, 3, 3]}, "needs 324 bytes of float32, but its buffer has 432"),
    ("filter", {"shape": [1 << 30] * 4}, "but its buffer has 432"),
    ("data", {"offset": (1 << 64) - 8, "size": 432}, "runs past the end"),
    ("result", {"shape": [1, 8, 8, 4]}, "declared as [1,8,8,4], but its operands give [1,6,6,4]"),
    ("result", {"shape": [6, 6, 4]}, "declared as [6,6,4]"),
]


@pytest.mark.parametrize(("part", "fields", "cause"), FLAWS, ids=str)
def test_a_model_that_contradicts_itself_is_refused(model, info, part, fields, cause):
    small_network(model).infer_shapes()
    with_fields(PARTS[part](model), **fields)
    error = info(model.serialise(), BAD_FILE)["error"]
    assert cause in error
    assert "convert the model again" in error


class Shared:
    """A table that is written once, however many offsets lead to it."""

    def __init__(self, table):
        self.table, self.offset = table, None

    def Pack(self, builder):
        self.offset = self.offset or self.table.Pack(builder)
        return self.offset


def test_shared_tables_cannot_multiply_the_work(model, info):
    model.emit("RELU", [model.data(4, name="x" * 100_000)])
    model.graph.tensors += [Shared(model.graph.tensors[0])] * 1000
    assert "far more often" in info(model.serialise(), BAD_FILE)["error"]
