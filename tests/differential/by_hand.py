"""Models of the operators and options that TensorFlow's converter does not write."""

import struct

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from tflite_writer import ABSENT, Writer, options

ACTIVATION = schema.ActivationFunctionType
CLAMPS = [ACTIVATION.NONE, ACTIVATION.RELU, ACTIVATION.RELU_N1_TO_1, ACTIVATION.RELU6]
PADDINGS = [schema.Padding.SAME, schema.Padding.VALID]
# MediaPipe's options are TFLite's C structs, which number the paddings differently.
SAME_IN_C, VALID_IN_C = 1, 2

RECIPES = []


def recipe(share=1, quantisable=False):
    def register(function):
        RECIPES.extend([(function, quantisable)] * share)
        return function

    return register


class Handmade(Writer):
    def __init__(self, draws):
        super().__init__()
        self.draws, self.arrays = draws, []
        self.declares_shapes = False

    def given(self, array, **fields):
        self.arrays.append(array)
        return self.input(array.shape, f"x{len(self.arrays) - 1}", array.dtype, **fields)

    def data(self, shape):
        return self.given(self.draws.uniform(shape))

    def ints(self, values):
        return self.constant(values, dtype=np.int32)

    def weights(self, shape, fan_in, in_int8=False):
        values = self.draws.normal(shape, fan_in**-0.5 / 1.5)
        if not in_int8:
            return self.constant(values)
        step = np.abs(values).max() / 127
        return self.constant(np.round(values / step), dtype=np.int8, quantization=grid(step))

    def state(self, shape):
        return self.tensor(shape, is_variable=True)

    def more_results(self, *shapes):
        results = [self.tensor(shape) for shape in shapes]
        self.graph.operators[-1].outputs += results
        return results

    def custom(self, kind, inputs, settings, shape):
        self.declares_shapes = True
        result = self.operator(kind, inputs, shape=shape)
        self.graph.operators[-1].customOptions = np.frombuffer(bytes(settings), np.uint8)
        return result

    def result(self, kind, inputs, table=None, dtype=np.float32, **fields):
        return self.operator(kind, inputs, table and options(table, **fields), dtype=dtype)


def grid(step, zero_point=0):
    quantisation = schema.QuantizationParametersT()
    quantisation.scale, quantisation.zeroPoint = [float(step)], [zero_point]
    return quantisation


def write(draws, function):
    """Returns the model and its inputs."""
    model = Handmade(draws)
    outputs = function(draws, model)
    model.output(*(outputs if isinstance(outputs, list) else [outputs]))
    if not model.declares_shapes:
        model.infer_shapes()
    return model.serialise(), model.arrays


def image_shape(g):
    return [g.between(1, 3), *g.pair(4, 11), *g.sizes(1)]


def window_options(g):
    (stride_h, stride_w), clamp = g.pair(1, 3), g.one_of(CLAMPS)
    fields = {"stride_h": stride_h, "stride_w": stride_w, "padding": g.one_of(PADDINGS)}
    return fields | {"fused_activation_function": clamp}


# ---- Builtins ----


def pool(g, m, kind):
    (height, width), x = g.pair(1, 4), m.data(image_shape(g))
    fields = window_options(g) | {"filter_height": height, "filter_width": width}
    return m.result(kind, [x], "Pool2D", **fields)


@recipe()
def l2_pool(g, m):
    return pool(g, m, "L2_POOL_2D")


@recipe(quantisable=True)
def clamped_pool(g, m):
    return pool(g, m, g.one_of(["MAX_POOL_2D", "AVERAGE_POOL_2D"]))


@recipe(2, quantisable=True)
def strided_and_dilated(g, m):
    shape, window, (down, across) = image_shape(g), g.pair(1, 2), g.pair(1, 3)
    fields = window_options(g) | {"dilation_h_factor": down, "dilation_w_factor": across}
    multiplier = g.between(1, 3)
    channels = shape[3] * multiplier
    x, bias = m.data(shape), m.weights([channels], 1)
    if g.chance():
        weights = m.weights([channels, *window, shape[3]], np.prod(window) * shape[3])
        return m.result("CONV_2D", [x, weights, bias], "Conv2D", **fields)
    operands = [x, m.weights([1, *window, channels], np.prod(window)), bias]
    fields["depth_multiplier"] = multiplier
    return m.result("DEPTHWISE_CONV_2D", operands, "DepthwiseConv2D", **fields)


@recipe(quantisable=True)
def tempered_softmax(g, m):
    return m.result("SOFTMAX", [m.data(g.sizes(g.between(1, 4)))], "Softmax", beta=g.real(0.2, 3))


@recipe()
def local_response(g, m):
    fields = {"radius": g.between(0, 5), "bias": g.real(0.5, 2)}
    fields |= {"alpha": g.real(0.01, 1), "beta": g.one_of([0.5, 0.75, 1.0])}
    x = m.data(image_shape(g))
    return m.result("LOCAL_RESPONSE_NORMALIZATION", [x], "LocalResponseNormalization", **fields)


@recipe(quantisable=True)
def add_and_drop_axes(g, m):
    shape = g.sizes(g.between(1, 5))
    axis = g.axis(len(shape) + 1)
    x = m.result("EXPAND_DIMS", [m.result("RELU_0_TO_1", [m.data(shape)]), m.ints(axis)])
    return [x, m.result("SQUEEZE", [x], "Squeeze", squeeze_dims=[axis] if g.chance() else [])]


@recipe()
def from_shapes(g, m):
    shape = g.sizes(g.between(1, 4))
    x, y = m.data(shape), m.data([1, shape[-1]])
    sizes = [
        m.result("SHAPE", [z], "Shape", np.int32, out_type=schema.TensorType.INT32) for z in (x, y)
    ]
    both = m.result("BROADCAST_ARGS", sizes, dtype=np.int32)
    filled = m.result("FILL", [both, m.data([])])
    rank = m.result("RANK", [x], dtype=np.int32)
    counting = m.result("RANGE", [m.ints(g.between(-9, -2)), rank, m.ints(2)], dtype=np.int32)
    stretched = m.result("BROADCAST_TO", [y, both])
    zeros = m.result("ZEROS_LIKE", [x])
    sums = [m.result("ADD", [x, z], "Add") for z in (filled, stretched, zeros)]
    return [*sums, counting]


@recipe()
def fake_quant(g, m):
    # The inputs lie a quarter of a step from the grid.
    x = m.given(np.float32((g.integers(g.sizes(3), -200, 200) + 0.25) / 64))
    return m.result("FAKE_QUANT", [x], "FakeQuant", min=-2.0, max=2 - 1 / 64, num_bits=8)


@recipe()
def update_slice(g, m):
    """A start that would put the update out of bounds is moved inside."""
    shape = g.sizes(g.between(1, 4))
    update = m.data([g.between(1, size) for size in shape])
    start = g.integers([len(shape)], -2, np.array(shape))
    operands = [m.data(shape), update, m.given(start) if g.chance() else m.ints(start)]
    return m.result("DYNAMIC_UPDATE_SLICE", operands)


@recipe()
def embedding_lookup(g, m):
    rows, size = g.between(2, 50), g.between(2, 40)
    tokens = m.given(g.integers([g.between(12, 20)], 0, rows - 1))
    return m.result("EMBEDDING_LOOKUP", [tokens, m.weights([rows, size], 1, g.chance())])


# ---- Recurrent layers ----


def lstm_operands(g, m, x, batch, size):
    """All 24, with or without an input gate, peepholes, a projection and layer normalisation."""
    cells, in_int8 = g.between(4, 33), g.chance(0.3)
    coupled, peepholes, projects, normalises = (g.chance(0.3) for _ in range(4))
    outputs = g.between(3, 20) if projects else cells

    def gates(make, wanted=True, count=4):
        return [make() if wanted and (gate or not coupled) else ABSENT for gate in range(count)]

    return [
        x,
        *gates(lambda: m.weights([cells, size], size, in_int8)),
        *gates(lambda: m.weights([cells, outputs], outputs / 4, in_int8)),
        *gates(lambda: m.weights([cells], 1, in_int8), peepholes, 3),
        *gates(lambda: m.weights([cells], 1)),
        m.weights([outputs, cells], cells / 9, in_int8) if projects else ABSENT,
        m.weights([outputs], 4) if projects and g.chance() else ABSENT,
        m.state([batch, outputs]),
        m.state([batch, cells]),
        *gates(lambda: m.constant(g.uniform([cells], 0.5, 1.5)), normalises),
    ]


def lstm_options(g):
    return {
        "fused_activation_function": g.one_of([ACTIVATION.TANH] * 3 + [ACTIVATION.RELU6]),
        "cell_clip": g.one_of([0.0, 10.0, 0.5]),
        "proj_clip": g.one_of([0.0, 0.0, 0.7]),
        "asymmetric_quantize_inputs": g.chance(),
    }


@recipe(4, quantisable=True)
def sequence_lstm(g, m):
    batch, steps, size, time_major = g.between(1, 3), g.between(3, 7), g.between(1, 20), g.chance()
    x = m.data([steps, batch, size] if time_major else [batch, steps, size])
    operands, fields = lstm_operands(g, m, x, batch, size), lstm_options(g)
    kind, table = "UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM"
    return m.result(kind, operands, table, time_major=time_major, **fields)


@recipe(2)
def lstm_step(g, m):
    batch, size = g.between(1, 4), g.between(1, 20)
    operands = lstm_operands(g, m, m.data([batch, size]), batch, size)
    return m.result("LSTM", operands, "LSTM", **lstm_options(g))


@recipe()
def basic_lstm(g, m):
    batch, size, cells = g.between(1, 3), g.between(1, 20), g.between(2, 20)
    x, previous, cell = m.data([batch, size]), m.data([batch, cells]), m.data([batch, cells])
    weights, bias = m.weights([4 * cells, size + cells], size + cells), m.weights([4 * cells], 1)
    fields = {"kernel_type": schema.LSTMKernelType.BASIC}
    fields["fused_activation_function"] = ACTIVATION.TANH
    y = m.result("LSTM", [x, previous, weights, bias, cell], "LSTM", **fields)
    return [y, m.more_results([], [], [])[0]]


# ---- Custom operators ----


@recipe(2)
def transposed_conv_with_bias(g, m):
    shape, stride, channels = image_shape(g), g.pair(1, 2), g.between(1, 20)
    window = [by + g.between(0, 2) for by in stride]
    weights = m.weights([channels, *window, shape[3]], shape[3])
    operands = [m.data(shape), weights, m.weights([channels], 1)]
    settings = struct.pack("<3i", SAME_IN_C, stride[1], stride[0])
    result = [shape[0], shape[1] * stride[0], shape[2] * stride[1], channels]
    return m.custom("Convolution2DTransposeBias", operands, settings, result)


@recipe(2)
def pool_and_unpool(g, m):
    pooled, (height, width) = image_shape(g), g.pair(2, 3)
    shape = [pooled[0], pooled[1] * height, pooled[2] * width, pooled[3]]
    settings = struct.pack("<10i", VALID_IN_C, width, height, width, height, *[0] * 5)
    maxima = m.custom("MaxPoolingWithArgmax2D", [m.data(shape)], settings, pooled)
    (positions,) = m.more_results(pooled)
    changed = m.operator("TANH", [maxima], shape=pooled)
    return [changed, m.custom("MaxUnpooling2D", [changed, positions], settings, shape)]


@recipe(3)
def detection(g, m):
    """Overlaps are near 1 or 0, and no scores are close, so rounding cannot change the choice."""
    anchors, classes, most = g.between(12, 40), g.between(2, 5), g.between(2, 6)
    centres = (g.integers([anchors, 2], 0, 2) + 0.5) / 3
    boxes = m.constant(np.concatenate([centres, np.full([anchors, 2], 0.2)], 1))
    scores = g.random.permutation(250)[: anchors * (classes + 1)].reshape(1, anchors, -1)
    offsets = g.integers([1, anchors, 4], 0, 255)
    if g.chance():
        offsets = m.given(np.uint8(offsets), quantization=grid(1 / 512, 128))
        scores = m.given(np.uint8(scores), quantization=grid(1 / 256))
    else:
        offsets, scores = (
            m.given(np.float32(offsets / 512 - 0.25)),
            m.given(np.float32(scores / 256)),
        )
    settings = {"max_detections": most, "max_classes_per_detection": 1, "num_classes": classes}
    settings |= {"detections_per_class": g.between(2, 9), "use_regular_nms": g.chance()}
    settings |= {"nms_score_threshold": 0.301, "nms_iou_threshold": 0.5}
    settings |= {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0}
    operands = [offsets, scores, boxes]
    chosen = m.custom("TFLite_Detection_PostProcess", operands, flexbuffers.Dumps(settings), [])
    return [chosen, *m.more_results([], [], [])]
