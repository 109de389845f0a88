"""The steps that random graphs are made of. Each adds an operator, or a usual group of them.

A step takes the Sketch `g` and returns its results. It calls require() to decline what it drew.
"""

import math
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from draws import require
from sketch import ANY, BOOL, INTEGER, NUMBER, REAL


@dataclass
class Step:
    function: object
    dtypes: tuple  # That a graph which starts with it may compute on.
    share: int
    weighted: bool  # It has weights for the converter to compress.
    quantisable: bool


STEPS = {}


def step(dtypes=REAL, share=1, weighted=False, quantisable=True, name=None):
    def register(function):
        STEPS[name or function.__name__] = Step(function, dtypes, share, weighted, quantisable)
        return function

    return register


def steps(functions, dtypes=REAL, **settings):
    """Registers body(g, function) once for each of the named functions."""

    def register(body):
        for name, function in functions.items():
            step(dtypes, name=name, **settings)(lambda g, function=function: body(g, function))
        return body

    return register


def named(module, *names):
    return {name: getattr(module, name) for name in names}


def index_type(g):
    return np.int64 if g.chance(0.2) else np.int32


def either_order(g, x, y):
    return (x, y) if g.chance() else (y, x)


def padding_mode(g):
    return g.one_of(["SAME", "VALID"])


# ---- Functions of one element ----

CLAMPS = {
    "relu": tf.nn.relu,
    "relu6": tf.nn.relu6,
    "relu_n1_to_1": lambda x: tf.maximum(tf.minimum(x, 1.0), -1.0),
    "relu_0_to_1": lambda x: tf.maximum(tf.minimum(x, 1.0), 0.0),
}
SMOOTH = {
    **named(tf.math, "sin", "cos", "tanh", "sigmoid", "softplus"),
    **named(tf.nn, "elu", "silu", "gelu"),
    "gelu_tanh": lambda x: tf.nn.gelu(x, approximate=True),
    "hard_swish": lambda x: x * tf.nn.relu6(x + 3) * (1 / 6),
}


def activate(g, x):
    """Often follows x with an activation that the converter fuses."""
    if x.dtype != "float32" or g.chance(0.6):
        return x
    return g.apply(g.one_of(list(CLAMPS.values())[:3]), x, exact=True)


@steps(CLAMPS)
def clamp(g, function):
    return g.apply(function, g.pick(fresh=lambda shape: g.uniform(shape, -4, 8)), exact=True)


@steps(SMOOTH)
def smooth(g, function):
    reach = g.one_of([1, 4, 12])
    return g.apply(function, g.pick(fresh=lambda shape: g.uniform(shape, -reach, reach)))


@steps(named(tf.math, "abs", "negative"), NUMBER)
def change_sign(g, function):
    return g.apply(function, g.pick(NUMBER), exact=True)


@step(NUMBER)
def square(g):
    return g.arithmetic(tf.square, g.pick(NUMBER))


@step()
def exp(g):
    return g.apply(tf.exp, g.pick(where=lambda x: x.data.max() < 3))


def positive(g):
    x = g.pick(fresh=lambda shape: g.uniform(shape, 0.3, 4))
    return x if x.data.min() > 0.25 else g.apply(lambda x: tf.abs(x) + 0.5, x)


@steps(named(tf.math, "sqrt", "rsqrt", "log"))
def of_positive(g, function):
    return g.apply(function, positive(g))


@step()
def leaky_relu(g):
    slope = g.one_of([0.01, 0.2, 0.3, 1.5, -0.5])
    return g.apply(lambda x: tf.nn.leaky_relu(x, slope), g.pick())


@step(share=2, weighted=True)
def prelu(g):
    x = g.pick(low=2)
    slopes = g.normal([1 if g.chance() else size for size in x.shape[1:]], 0.5)
    return g.apply(lambda x: tf.nn.relu(x) + -slopes * tf.nn.relu(-x), x)


@step(quantisable=False, share=2)
def not_finite(g):
    """Arguments at and beyond the edges of a function's domain, and what follows from them."""
    require(not g.nodes)
    edges = np.float32([0, 0, -1, -2.5, 1, 2, 3, np.inf, -np.inf, np.nan])
    shape = g.shape(1)
    unary = [tf.math.log, tf.sqrt, tf.math.rsqrt, tf.exp, tf.abs, tf.negative, tf.floor, tf.square]
    binary = [tf.divide, tf.multiply, tf.subtract, tf.pow, tf.less, tf.equal, tf.not_equal]
    function = g.one_of(unary + binary)
    operands = [g.input(g.random.choice(edges, shape)) for _ in range(1 + (function in binary))]
    return g.apply(function, *operands, final=True)


# ---- Discontinuous functions: their operands are exact, or clear of every jump ----


def from_whole(data):
    return np.abs(data - np.round(data))


JUMPS = {
    "floor": (tf.floor, from_whole),
    "ceil": (tf.math.ceil, from_whole),
    "round": (tf.round, lambda data: from_whole(data + 0.5)),
    "sign": (tf.sign, np.abs),
}


@steps(JUMPS, quantisable=False)
def jump(g, entry):
    function, distances = entry
    dtypes = NUMBER if function is tf.sign else REAL
    x = g.pick(dtypes, where=lambda x: g.is_clear(x, distances(x.data)), fresh=g.grid)
    return g.apply(function, x, exact=True)


@step(ANY, share=4, quantisable=False)
def cast(g):
    if not g.nodes and g.chance(0.3):
        narrow = np.iinfo(g.one_of(["uint8", "int8", "int16"]))
        x = g.input(g.integers(g.shape(), narrow.min, narrow.max, narrow.dtype))
    else:
        x = g.pick(ANY, where=lambda x: g.is_clear(x, from_whole(x.data * 1.0)), fresh=g.grid)
    targets = [*ANY, *ANY, "int16", "int8", "uint8"]
    target = g.one_of(each for each in targets if each != x.dtype)
    # C leaves a real number undefined in a type that cannot hold it.
    require(x.dtype != "float32" or target != "uint8" or x.data.min() >= 0)
    return g.apply(lambda x: tf.cast(x, target), x, exact=True)


COMPARISONS = named(tf, "less", "less_equal", "greater", "greater_equal", "equal", "not_equal")


@steps(COMPARISONS, NUMBER, share=2)
def compare(g, function):
    x = g.pick(NUMBER, where=lambda x: x.exact or not g.quantised, fresh=g.grid)
    shape = g.broadcast_shape(x)
    if g.quantised:
        # Two scales round one number differently, so the operands stay several steps apart.
        require(not g.nodes)
        others = g.grid(shape) + np.float32(0.125)
    else:
        others = g.random.choice(x.data.ravel(), shape) if x.exact else g.grid(shape)
    require(g.is_clear(x, np.abs(x.data - others)))
    return g.apply(function, *either_order(g, x, g.operand(others)))


@steps(named(tf, "argmax", "argmin"), NUMBER, share=2)
def arg_reduce(g, function):
    x = g.pick(NUMBER, 1, fresh=g.grid)
    axis, dtype = g.axis(x.rank), g.one_of(INTEGER)
    require(x.shape[axis] > 1)
    gaps = np.diff(np.sort(x.data, axis), axis=axis)
    require(g.is_clear(x, gaps.take(-1 if function is tf.argmax else 0, axis)))
    g.keep(x)
    return g.apply(lambda x: function(x, axis, dtype), x)


@steps(named(tf.math, "floordiv", "floormod"), NUMBER, quantisable=False, share=2)
def floor_divide(g, function):
    # An odd number of eighths is no whole multiple of any number of quarters.
    x = g.pick(NUMBER, fresh=lambda shape: g.grid(shape) + np.float32(0.125))
    require(x.dtype in INTEGER or not g.nodes)
    return g.apply(function, x, divisor(g, x))


def divisor(g, x):
    shape = g.broadcast_shape(x)
    whole = g.integers(shape, 2, 9) * g.random.choice([-1, 1], shape)
    return g.operand(np.asarray(whole / 4 if x.dtype == "float32" else whole, x.dtype))


@step(quantisable=False)
def fake_quant(g):
    require(not g.nodes)
    x = g.pick(fresh=lambda shape: g.grid(shape) + np.float32(1 / 256))
    quantise = tf.quantization.fake_quant_with_min_max_args
    return g.apply(lambda x: quantise(x, -2, 2 - 1 / 64), x, final=True)


# ---- Arithmetic and logic ----


@steps(named(tf.math, "add", "subtract", "multiply"), NUMBER, share=4, weighted=True)
def binary(g, function):
    x = g.pick(NUMBER)
    return activate(g, g.arithmetic(function, *either_order(g, x, g.partner(x))))


@step(NUMBER, share=2)
def squared_difference(g):
    x = g.pick(NUMBER, where=lambda x: np.abs(x.data).max() < 1000)
    y = g.partner(x)
    require(np.abs(y.data).max() < 1000)
    return g.apply(tf.math.squared_difference, *either_order(g, x, y))


@steps(named(tf, "minimum", "maximum"), NUMBER, share=2)
def extreme(g, function):
    x = g.pick(NUMBER)
    return g.apply(function, *either_order(g, x, g.partner(x)), exact=True)


@step(NUMBER, share=2)
def divide(g):
    if g.dtype == "float32" and g.chance(0.3):
        x = positive(g)
        return g.apply(tf.divide, g.partner(x), x)
    x = g.pick(NUMBER)
    return activate(g, g.apply(lambda x, y: tf.raw_ops.Div(x=x, y=y), x, divisor(g, x)))


@step(NUMBER, share=2)
def power(g):
    if g.dtype == "float32" and g.chance():
        x = positive(g)
        return g.apply(tf.pow, x, g.operand(g.uniform(g.broadcast_shape(x), -2, 2)))
    x = g.pick(NUMBER)
    require(not g.quantised)  # Rounding would make fractions of the exponents.
    return g.arithmetic(tf.pow, x, g.operand(g.integers(g.broadcast_shape(x), 0, 3, x.dtype)))


@step(quantisable=False)
def atan2(g):
    y = g.pick(where=lambda y: g.is_clear(y, np.abs(y.data)))
    return g.apply(tf.atan2, y, g.operand(g.uniform(y.shape)))


@step(NUMBER)
def add_n(g):
    x = g.pick(NUMBER)
    others = [g.twin(x) for _ in range(g.between(2, 4))]
    return g.arithmetic(lambda *terms: tf.add_n(terms), x, *others)


@steps(named(tf, "logical_and", "logical_or"), BOOL)
def logic(g, function):
    x = g.pick(BOOL)
    return g.apply(function, *either_order(g, x, g.partner(x)))


@step(BOOL)
def logical_not(g):
    return g.apply(tf.logical_not, g.pick(BOOL))


def condition_for(g, x, shape):
    known = [each for each in g.readable if each.dtype == "bool" and each.shape == x.shape]
    return g.one_of(known) if known else g.input(g.data(shape, "bool"))


@step(ANY, share=2)
def where(g):
    x = g.pick(ANY)
    condition = condition_for(g, x, g.broadcast_shape(x))
    return g.apply(tf.where, condition, *either_order(g, x, g.partner(x)), exact=True)


@step(ANY)
def select(g):
    x = g.pick(ANY, 1)
    condition = condition_for(g, x, x.shape[: g.one_of([1, x.rank])])
    return g.apply(tf.compat.v1.where, condition, x, g.twin(x), exact=True)


# ---- Along axes ----


def reduction(g, function, rank):
    axes, keep = None if g.chance(0.1) else g.axes(rank), g.chance()
    return lambda x: function(x, axes, keep)


@steps(named(tf, "reduce_sum", "reduce_mean"), NUMBER, share=3)
def total(g, function):
    x = g.pick(NUMBER, 1)
    if x.dtype in INTEGER:
        require(np.abs(x.data.astype(np.float64)).sum() < np.iinfo(x.dtype).max)
    y = g.apply(reduction(g, function, x.rank), x)
    require(np.abs(y.data).max() > np.abs(x.data).max() / 100)  # Not all lost to cancellation.
    return y


@steps(named(tf, "reduce_max", "reduce_min"), NUMBER, share=2)
def reduce_extreme(g, function):
    x = g.pick(NUMBER, 1)
    return g.apply(reduction(g, function, x.rank), x, exact=True)


@step(NUMBER, share=2)
def reduce_prod(g):
    x = g.pick(NUMBER, 1, where=lambda x: x.exact, fresh=lambda shape: g.uniform(shape, 0.6, 1.5))
    y = g.arithmetic(reduction(g, tf.reduce_prod, x.rank), x)
    require(x.data.size <= 32 * y.data.size)  # Long products leave float32's range on the way.
    return y


@steps(named(tf, "reduce_any", "reduce_all"), BOOL)
def reduce_logic(g, function):
    x = g.pick(BOOL, 1)
    return g.apply(reduction(g, function, x.rank), x)


@step(NUMBER, share=2)
def cumsum(g):
    x = g.pick(NUMBER, 1)
    axis, exclusive, backwards = g.axis(x.rank), g.chance(), g.chance()
    return g.arithmetic(lambda x: tf.cumsum(x, axis, exclusive, backwards), x)


@steps(named(tf.nn, "softmax", "log_softmax"), share=2)
def softmax(g, function):
    x = g.pick(low=1)
    axis = -1 if g.chance(0.8) else g.axis(x.rank)
    g.keep(x)
    return g.apply(lambda x: function(x, axis), x)


@step()
def l2_normalise(g):
    x = g.pick(low=1, where=lambda x: np.linalg.norm(x.data, axis=-1).min() > 0.3)
    return g.apply(lambda x: tf.math.l2_normalize(x, -1), x)


@step()
def layer_norm(g):
    x = g.pick(low=2, where=lambda x: x.data.std(-1).min() > 0.2)
    gain, bias = g.uniform(x.shape[-1:], 0.5, 1.5), g.normal(x.shape[-1:])

    def normalise(x):
        return tf.nn.batch_normalization(x, *tf.nn.moments(x, -1, keepdims=True), bias, gain, 1e-3)

    return g.apply(normalise, x)


@step(quantisable=False, share=3)
def spectrum(g):
    x = g.pick(low=1, high=4)
    lengths = [2 ** g.between(1, 6) for _ in range(g.between(1, min(x.rank, 2)))]
    transform = tf.signal.rfft if len(lengths) == 1 else tf.signal.rfft2d
    parts = g.one_of([[tf.abs], [tf.math.real], [tf.math.real, tf.math.imag], [tf.identity]])
    return g.apply(lambda x: [part(transform(x, lengths)) for part in parts], x)


# ---- Weights ----


def finish_layer(g, x):
    if g.chance(0.8):
        bias = g.normal(x.shape[-1:], 0.5)
        x = g.apply(lambda x: x + bias, x)
    return activate(g, x)


def stride_and_dilation(g):
    """TensorFlow allows only one of them to be above 1."""
    return g.one_of([(g.pair(1, 3), [1, 1]), ([1, 1], [1, 1]), ([1, 1], g.pair(1, 3))])


def maybe_padded(g, x):
    widths = [[0, 0], g.pair(0, 2), g.pair(0, 2), [0, 0]]
    return g.apply(lambda x: tf.pad(x, widths), x, exact=True) if g.chance(0.15) else x


@step(share=14, weighted=True)
def conv(g):
    x = maybe_padded(g, g.image())
    window, padding = g.one_of([[1, 1], [3, 3], g.pair(1, 5)]), padding_mode(g)
    stride, dilation = stride_and_dilation(g)
    groups = g.one_of([n for n in (1, 2, 3, 4) if x.shape[3] % n == 0]) if g.chance(0.25) else 1
    shape = [*window, x.shape[3] // groups, -(-g.channels() // groups) * groups]
    weights = g.weights(shape, x, math.prod(shape[:3]))
    filters = g.input(weights) if g.chance(0.05) else g.constant(weights)
    y = g.apply(lambda x, w: tf.nn.conv2d(x, w, stride, padding, dilations=dilation), x, filters)
    return finish_layer(g, y)


@step(share=7, weighted=True)
def depthwise_conv(g):
    x = maybe_padded(g, g.image())
    window, padding = g.one_of([[3, 3], [3, 3], [5, 5], g.pair(1, 4)]), padding_mode(g)
    (stride, _), dilation = stride_and_dilation(g)
    weights = g.weights([*window, x.shape[3], g.one_of([1, 1, 1, 2, 3])], x, math.prod(window))
    strides = [1, stride, stride, 1]
    y = g.apply(lambda x: tf.nn.depthwise_conv2d(x, weights, strides, padding, None, dilation), x)
    return finish_layer(g, y)


@step(share=5, weighted=True)
def transposed_conv(g):
    x = g.image()
    window, stride, padding, channels = g.pair(1, 4), g.pair(1, 3), padding_mode(g), g.channels()
    # Several sizes of output convolve to the input's size.
    sizes = [
        (size - 1) * by + (taps if padding == "VALID" else 1) + g.one_of([0, by - 1])
        for size, by, taps in zip(x.shape[1:3], stride, window, strict=True)
    ]
    fan_in = x.shape[3] * max(1, math.prod(window) / math.prod(stride))
    weights = g.weights([*window, channels, x.shape[3]], x, fan_in)

    def transposed(x):
        shape = [tf.shape(x)[0], *sizes, channels]
        return tf.nn.conv2d_transpose(x, weights, shape, stride, padding)

    return finish_layer(g, g.apply(transposed, x))


@step(share=10, weighted=True)
def dense(g):
    x = g.pick(low=2, high=g.one_of([2, 5]), fresh=lambda s: g.data([*s[:-1], g.channels()]))
    weights = g.weights([x.shape[-1], g.channels()], x, x.shape[-1])
    product = g.one_of([tf.matmul, lambda x, weights: tf.tensordot(x, weights, 1)])
    return finish_layer(g, g.apply(lambda x: product(x, weights), x))


@step(share=5, weighted=True)
def batch_matmul(g):
    x = g.pick(low=2, high=5)
    flip_x, flip_y = g.chance(0.3), g.chance(0.3)
    depth = x.shape[-2 if flip_x else -1]
    batch = [1 if g.chance(0.25) else size for size in x.shape[g.between(0, 1) : -2]]
    weights = g.weights([*batch, depth, g.channels()], x, depth)
    y = g.operand(weights.swapaxes(-1, -2).copy() if flip_y else weights)
    return g.apply(lambda x, y: tf.matmul(x, y, adjoint_a=flip_x, adjoint_b=flip_y), x, y)


@step(share=2, weighted=True)
def embedding(g):
    require(not g.nodes)
    table = g.normal([g.between(30, 70), g.channels()])
    tokens = g.input(g.integers(g.shape(1, 2), 0, len(table) - 1, index_type(g)))
    return g.apply(lambda tokens: tf.gather(table, tokens), tokens)


# ---- Sampling ----


@steps(named(tf.nn, "max_pool2d", "avg_pool2d"), share=3)
def pool(g, function):
    x = g.image()
    window = x.shape[1:3] if g.chance(0.15) else g.pair(1, 4)
    stride, padding = g.pair(1, 3), padding_mode(g)
    return activate(g, g.apply(lambda x: function(x, window, stride, padding), x))


@steps(named(tf.compat.v1.image, "resize_bilinear", "resize_nearest_neighbor"), share=3)
def resize(g, function):
    x = g.image()
    sizes = [2 * size for size in x.shape[1:3]] if g.chance(0.3) else g.pair(1, 19)
    flags = g.one_of([{}, {"align_corners": True}, {"half_pixel_centers": True}])
    return g.apply(lambda x: function(x, sizes, **flags), x)


# ---- Moving data ----


def move(g, function, *operands):
    return g.apply(function, *operands, exact=True)


@step(ANY, share=3)
def reshape(g):
    x = g.pick(ANY)
    left, shape = math.prod(x.shape[x.open :]), []
    for _ in range(g.between(0, 4)):
        shape.append(g.one_of(size for size in range(1, left + 1) if left % size == 0))
        left //= shape[-1]
    if x.open and g.chance():
        return move(g, lambda x: tf.reshape(x, [tf.shape(x)[0], *shape, -1]), x)
    shape = [-1, *shape, left] if x.open else [*shape, g.one_of([left, -1])]
    return move(g, lambda x: tf.reshape(x, shape), x)


@step(ANY)
def squeeze(g):
    x = g.pick(ANY, 1, where=lambda x: 1 in x.shape)
    axis = g.one_of(axis for axis in range(-x.rank, x.rank) if x.shape[axis] == 1)
    return move(g, lambda x: tf.squeeze(x, axis), x)


@step(ANY)
def expand_dims(g):
    x = g.pick(ANY, 0, 5)
    axis = g.axis(x.rank + 1)
    return move(g, lambda x: tf.expand_dims(x, axis), x)


@step(ANY, share=3)
def transpose(g):
    x = g.pick(ANY, 2)
    order = g.random.permutation(x.rank).tolist()
    require(order != sorted(order))
    return move(g, lambda x: tf.transpose(x, order), x)


@step(ANY)
def reverse(g):
    x = g.pick(ANY, 1)
    axes = g.axes(x.rank)[: g.one_of([1, 1, 6])]
    return move(g, lambda x: tf.reverse(x, axes), x)


@step(ANY, share=4)
def concat(g):
    x = g.pick(ANY, 1)
    axis, parts = -1 if g.chance(0.4) else g.axis(x.rank), [x]
    for _ in range(g.between(1, 3)):
        shape = x.shape
        shape[axis] = g.between(1, 9)
        part = g.twin(x) if g.chance() else g.operand(g.data(shape, x.dtype))
        parts.insert(g.between(0, len(parts)), part)
    return activate(g, move(g, lambda *parts: tf.concat(parts, axis), *parts))


@step(ANY, share=2)
def stack(g):
    x = g.pick(ANY, 0, 5)
    axis, others = g.axis(x.rank + 1), [g.twin(x) for _ in range(g.between(1, 3))]
    return move(g, lambda *parts: tf.stack(parts, axis), x, *others)


@step(ANY, share=2)
def unstack(g):
    x = g.pick(ANY, 1)
    axis = g.one_of(axis for axis in range(-x.rank, x.rank) if x.shape[axis] <= 5)
    count = x.shape[axis]
    return move(g, lambda x: tf.unstack(x, count, axis), x)


@step(ANY, share=2)
def split(g):
    x = g.pick(ANY, 1)
    axis = g.axis(x.rank)
    count = g.one_of(count for count in (2, 3, 4) if x.shape[axis] % count == 0)
    return move(g, lambda x: tf.split(x, count, axis), x)


@step(ANY, share=2)
def split_unevenly(g):
    x = g.pick(ANY, 1)
    axis = g.axis(x.rank)
    cuts = sorted({g.between(1, x.shape[axis]) for _ in range(3)} | {0, x.shape[axis]})
    sizes = np.diff(cuts).tolist()
    require(len(sizes) > 1)
    if g.chance():
        sizes[g.between(0, len(sizes) - 1)] = -1
    return move(g, lambda x: tf.split(x, sizes, axis), x)


@step(ANY, share=2)
def slice_box(g):
    x = g.pick(ANY, 1)
    begin = [g.between(0, size // 2) * g.chance() for size in x.shape]
    sizes = [g.one_of([-1, g.between(1, n - at)]) for n, at in zip(x.shape, begin, strict=True)]
    dtype = index_type(g)
    return move(g, lambda x: tf.slice(x, np.array(begin, dtype), np.array(sizes, dtype)), x)


def subscript(g, size):
    """An index or a slice, whose ends may be missing, negative or out of range."""
    if g.chance(0.15):
        return g.axis(size)
    stride = g.one_of([1, 1, 1, 2, 3, -1, -2])
    first = g.one_of([None, g.between(0, size // 3), g.between(0, size // 3) - size])
    last = g.one_of([None, size + 2, -1 - size // 4, size - size // 3])
    return slice(first, last, stride) if stride > 0 else slice(last, first, stride)


@step(ANY, share=4)
def strided_slice(g):
    x = g.pick(ANY, 1)
    subscripts = [subscript(g, size) for size in x.shape]
    if g.chance(0.25):
        at = g.between(0, x.rank)
        subscripts[at : g.between(at, x.rank)] = [Ellipsis]
    if g.chance(0.2):
        subscripts.insert(g.between(0, len(subscripts)), tf.newaxis)
    return move(g, lambda x: x[tuple(subscripts)], x)


def pad_widths(g, limits):
    widths = [[g.between(0, min(limit, 3)) * g.chance(0.6) for _ in "ab"] for limit in limits]
    require(np.any(widths))
    return np.array(widths, index_type(g))


@step(NUMBER, share=2)
def pad(g):
    x = g.pick(NUMBER, 1)
    widths = pad_widths(g, [3] * x.rank)
    return move(g, lambda x: tf.pad(x, widths), x)


@step(NUMBER)
def pad_with_value(g):
    x = g.pick(NUMBER, 1)
    widths, value = pad_widths(g, [3] * x.rank), g.operand(g.data([], x.dtype))
    return move(g, lambda x, value: tf.pad(x, widths, constant_values=value), x, value)


@step(NUMBER, share=2)
def mirror_pad(g):
    x, mode = g.pick(NUMBER, 1), g.one_of(["REFLECT", "SYMMETRIC"])
    widths = pad_widths(g, [size - (mode == "REFLECT") for size in x.shape])
    return move(g, lambda x: tf.pad(x, widths, mode), x)


@step(ANY, share=2)
def tile(g):
    x = g.pick(ANY, 1)
    counts = np.array([g.one_of([1, 1, 2, 3]) for _ in x.shape], index_type(g))
    return move(g, lambda x: tf.tile(x, counts), x)


@step(ANY, share=2)
def broadcast_to(g):
    x = g.pick(ANY, 0, 5)
    shape = [g.between(1, 3), *(g.between(1, 5) if size == 1 else size for size in x.shape)]
    return move(g, lambda x: tf.broadcast_to(x, shape), x)


@step(ANY, share=3)
def gather(g):
    x = g.pick(ANY, 1)
    axis = g.axis(x.rank)
    batch_axes = g.between(0, axis % x.rank) if g.chance(0.3) else 0
    shape = x.shape[:batch_axes] + [g.between(1, 5) for _ in range(g.between(0, 2))]
    indices = g.operand(g.integers(shape, 0, x.shape[axis] - 1, index_type(g)))
    function = tf.raw_ops.GatherV2
    return move(
        g,
        lambda x, at: function(params=x, indices=at, axis=axis, batch_dims=batch_axes),
        x,
        indices,
    )


@step(ANY, share=2)
def gather_nd(g):
    x = g.pick(ANY, 1)
    depth, shape = g.between(1, x.rank), [g.between(1, 6) for _ in range(g.between(0, 2))]
    indices = g.integers([*shape, depth], 0, np.array(x.shape[:depth]) - 1, index_type(g))
    return move(g, tf.gather_nd, x, g.operand(indices))


@step(INTEGER, share=2)
def one_hot(g):
    x = g.pick(INTEGER, 0, 4, where=lambda x: np.abs(x.data).max() < 70)
    depth, axis = g.between(2, 9), g.between(-1, x.rank)
    on, off = g.one_of([(1.0, 0.0), (0.9, 0.1), (5, -2), (True, False)])
    return move(g, lambda x: tf.one_hot(x, depth, on, off, axis), x)


@step(NUMBER, share=2)
def depth_to_space(g):
    block = g.between(2, 3)
    x = g.image(NUMBER, lambda x: x.shape[3] % block**2 == 0)
    return move(g, lambda x: tf.nn.depth_to_space(x, block), x)


@step(NUMBER, share=2)
def space_to_depth(g):
    block = g.between(2, 3)
    x = g.image(NUMBER, lambda x: x.shape[1] % block == x.shape[2] % block == 0)
    return move(g, lambda x: tf.nn.space_to_depth(x, block), x)


@step(NUMBER, share=2)
def space_to_batch(g):
    x = g.pick(NUMBER, 3, 4)
    blocks = g.pair(1, 3)[: x.rank - 2]
    before = [g.between(0, 2) for _ in blocks]
    widths = [[a, -(a + n) % by] for a, n, by in zip(before, x.shape[1:-1], blocks, strict=True)]
    return move(g, lambda x: tf.space_to_batch(x, blocks, widths), x)


@step(NUMBER, share=2)
def batch_to_space(g):
    x = g.pick(NUMBER, 3, 4)
    blocks = g.pair(1, 3)[: x.rank - 2]
    require(math.prod(blocks) > 1 and x.shape[0] % math.prod(blocks) == 0)
    crops = [g.pair(0, 1) for _ in blocks]
    return move(g, lambda x: tf.batch_to_space(x, blocks, crops), x)


# ---- Values that follow from shapes: the converter folds them unless the batch is open ----

FROM_SHAPES = {
    "fill": lambda x: tf.concat([x, tf.fill(tf.shape(x), tf.cast(2, x.dtype))], -1),
    "zeros_like": lambda x: tf.concat([tf.zeros_like(x), x], -1),
    "range": lambda x: tf.gather(x, tf.range(tf.shape(x)[0] - 1, -1, -1)),
    "scale_by_batch": lambda x: x + tf.cast(tf.shape(x)[0] * 3 // 2, x.dtype),
    "flatten": lambda x: tf.reshape(x, [tf.shape(x)[0], tf.reduce_prod(tf.shape(x)[1:])]),
}


@steps(FROM_SHAPES, NUMBER)
def from_shape(g, function):
    return g.apply(function, g.pick(NUMBER, 2, where=lambda x: x.open))
