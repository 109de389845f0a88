"""The table of layers: what each one adds to a graph, and which of its options that covers."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import keras
import numpy as np

from .activations import elu, find_activation, relu, softmax
from .builder import Builder
from .tensors import Tensor, concatenate


@dataclass(frozen=True)
class Layer:
    """`lower(builder, layer, x)` sees channels last, and leaves `activation` to its caller."""

    lower: Callable[[Builder, Any, Any], Tensor]
    # The keys of the layer's config that it follows. Any other key must have its default.
    options: str = ""
    # For those with values that it cannot follow, a test of the layer's attribute.
    limits: Mapping[str, Callable[[Any], bool]] = field(default_factory=dict)
    takes_integers: bool = False


def dense(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    rows = x.reshape(-1, x.shape[-1])
    y = rows.apply("gemm", builder.weight(layer.kernel), bias=builder.optional(layer.bias))
    return y.reshape(*x.shape[:-1], layer.units)


def embedding(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    return builder.weight(layer.embeddings).apply("gather", x.cast("int32"), axis=0)


def pair(values: Sequence[int], fill: int = 1) -> tuple[int, ...]:
    """Height and width, where a sequence counts as an image of one row."""
    return (fill, *values)[-2:]


def on_images(
    lower: Callable[[Builder, Any, Tensor], Tensor],
) -> Callable[[Builder, Any, Tensor], Tensor]:
    def lower_any(builder: Builder, layer: Any, x: Tensor) -> Tensor:
        if x.rank == 4:
            return lower(builder, layer, x)
        y = lower(builder, layer, x.reshape(x.shape[0], 1, *x.shape[1:]))
        return y.reshape(y.shape[0], *y.shape[2:])

    return lower_any


def filter_of(builder: Builder, kernel: Any, depthwise: bool = False) -> Tensor:
    *window, inputs, outputs = kernel.shape
    channels = (1, inputs * outputs) if depthwise else (inputs, outputs)
    return builder.weight(kernel, (*pair(window), *channels))


def spans(layer: Any) -> list[int]:
    """The height and width that a dilated window covers."""
    sizes, rates = pair(layer.kernel_size), pair(layer.dilation_rate)
    return [(size - 1) * rate + 1 for size, rate in zip(sizes, rates)]


def convolve(layer: Any, x: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    causal = ((0, 0), (spans(layer)[1] - 1, 0))
    return x.apply(
        "conv2d",
        kernel,
        bias,
        stride=pair(layer.strides),
        dilation=pair(layer.dilation_rate),
        padding=causal if layer.padding == "causal" else layer.padding,
        groups=layer.groups
        if hasattr(layer, "groups")
        else kernel.shape[3] // layer.depth_multiplier,
    )


def convolution(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    return convolve(layer, x, filter_of(builder, layer.kernel), builder.optional(layer.bias))


def depthwise(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    kernel = filter_of(builder, layer.kernel, depthwise=True)
    return convolve(layer, x, kernel, builder.optional(layer.bias))


def separable(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    y = convolve(layer, x, filter_of(builder, layer.depthwise_kernel, depthwise=True), None)
    pointwise = filter_of(builder, layer.pointwise_kernel)
    return y.apply("conv2d", pointwise, builder.optional(layer.bias))


def transposed(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    shape = [x.shape[0], *x.shape[3 - layer.rank :]]
    if layer.data_format == "channels_first":
        size = pair(layer.compute_output_shape((shape[0], shape[-1], *shape[1:-1]))[2:])
    else:
        size = pair(layer.compute_output_shape(tuple(shape))[1:-1])
    reach = (np.array(x.shape[1:3]) - 1) * pair(layer.strides) + spans(layer)
    cuts = np.maximum(reach - size, 0).tolist()
    return x.apply(
        "transposed_conv2d",
        filter_of(builder, layer.kernel),
        builder.optional(layer.bias),
        size=size,
        stride=pair(layer.strides),
        dilation=pair(layer.dilation_rate),
        padding=[(cut // 2, cut - cut // 2) for cut in cuts],
    )


def pooling(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    return x.apply(
        "pool2d",
        kind=layer.pool_mode,
        window=pair(layer.pool_size),
        stride=pair(layer.strides),
        padding=layer.padding,
    )


def global_pooling(reduction: str) -> Layer:
    return Layer(
        lambda _, layer, x: x.reduce(reduction, range(1, x.rank - 1), layer.keepdims),
        "data_format keepdims",
    )


def batch_normalisation(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    x = x.move_axis(layer.axis, -1)
    training = builder.training and layer.trainable
    moving = (layer.moving_mean, layer.moving_variance)
    # The operator can move a state only once in a step.
    by_hand = training and builder.is_shared(layer)
    if by_hand:
        others = range(x.rank - 1)
        mean = x.reduce("mean", others)
        variance = x.binary("squared_difference", mean).reduce("mean", others)
        for variable, value in zip(moving, (mean, variance)):
            kept = builder.weight(variable) * layer.momentum
            builder.assign(variable, kept + value * (1 - layer.momentum))
    y = x.apply(
        "batch_norm",
        builder.optional(layer.gamma),
        builder.optional(layer.beta),
        *(None if by_hand else builder.weight(variable) for variable in moving),
        epsilon=nonzero(layer.epsilon),
        momentum=layer.momentum,
        training=training,
    )
    return y.move_axis(-1, layer.axis)


def layer_normalisation(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    return x.apply(
        "layer_norm",
        builder.optional(layer.gamma),
        builder.optional(layer.beta),
        axes=x.axes(layer.axis),
        epsilon=nonzero(layer.epsilon),
    )


def nonzero(epsilon: float) -> float:
    """To the operators, 0 would mean their default."""
    return epsilon or float(np.finfo(np.float32).tiny)


def drop(builder: Builder, layer: Any, x: Tensor, shared_axes: Sequence[int]) -> Tensor:
    if not builder.training or not layer.rate:
        return x
    seed = builder.next_seed(layer.seed)
    return x.apply(
        "dropout", builder.counter(), rate=layer.rate, seed=seed, shared_axes=shared_axes
    )


def dropout(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    noise = x.shape if layer.noise_shape is None else tuple(layer.noise_shape)
    noise = (1,) * (x.rank - len(noise)) + noise
    return drop(builder, layer, x, [axis for axis, size in enumerate(noise) if size == 1])


def spatial_dropout(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    return drop(builder, layer, x, range(1, x.rank - 1))


def padding(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    return x.pad([(0, 0), *np.reshape(layer.padding, (-1, 2)).tolist(), (0, 0)])


def cropping(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    cuts = np.reshape(layer.cropping, (-1, 2)).tolist()
    return x[(slice(None), *(slice(first, -last or None) for first, last in cuts))]


def upsampling(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    size = np.multiply(x.shape[1:3], pair(np.ravel(layer.size).tolist())).tolist()
    interpolation = getattr(layer, "interpolation", "nearest")
    return x.apply("resize", size=size, interpolation=interpolation, half_pixel_centers=True)


def repeat_vector(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    return x.reshape(x.shape[0], 1, -1).broadcast(x.shape[0], layer.n, x.shape[1])


def rescaling(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    scale = keras.ops.convert_to_numpy(layer.scale)
    offset = keras.ops.convert_to_numpy(layer.offset)
    if scale.ndim and keras.config.image_data_format() == "channels_first":
        scale = scale.reshape(scale.shape + (1,) * (3 - scale.ndim))
    y: Tensor = x * scale
    return y.binary("add", offset) if offset.any() else y


def normalisation(builder: Builder, layer: Any, x: Tensor) -> Tensor:
    mean, variance = map(keras.ops.convert_to_numpy, (layer.mean, layer.variance))
    deviation = np.maximum(np.sqrt(variance), keras.config.epsilon())
    y: Tensor = x * deviation + mean if layer.invert else (x - mean) / deviation
    return y


def merged(operation: Callable[[Tensor, Tensor], Tensor], parts: Sequence[Tensor]) -> Tensor:
    """A part of lower rank gains axes after its batch axis."""
    rank = max(x.rank for x in parts)
    aligned = (x.reshape(x.shape[0], *[1] * (rank - x.rank), *x.shape[1:]) for x in parts)
    return reduce(operation, aligned)


def merging(op: str) -> Layer:
    return Layer(lambda _, layer, parts: merged(lambda a, b: a.binary(op, b), parts))


def dot(builder: Builder, layer: Any, parts: Sequence[Tensor]) -> Tensor:
    axes = np.broadcast_to(layer.axes, 2).tolist()
    a, b = parts[0].move_axis(axes[0], -1), parts[1].move_axis(axes[1], 1)
    if layer.normalize:
        a, b = unit_length(a, -1), unit_length(b, 1)
    batch, depth = b.shape[:2]
    y = a.reshape(batch, -1, depth).apply("gemm", b.reshape(batch, depth, -1))
    return y.reshape(batch, *(a.shape[1:-1] + b.shape[2:] or (1,)))


def unit_length(x: Tensor, axis: int) -> Tensor:
    squares = x.unary("square").reduce("sum", axis, keep=True)
    return x * squares.clamp(keras.config.epsilon() ** 2, math.inf).unary("rsqrt")


def is_activation_layer(function: Any) -> bool:
    """Whether it is a layer without weights that may serve as another's `activation`."""
    known = keras.layers
    return isinstance(
        function, (known.Activation, known.ELU, known.LeakyReLU, known.ReLU, known.Softmax)
    )


ACTIVATION = {"activation": lambda f: is_activation_layer(f) or find_activation(f) is not None}
RATE = {"rate": lambda rate: rate < 1}
WINDOW = "kernel_size strides padding data_format dilation_rate activation use_bias"

# "#" stands for 1 and for 2.
ROWS = {
    "Dense": Layer(dense, "units activation use_bias", ACTIVATION),
    "Embedding": Layer(embedding, "input_dim output_dim", takes_integers=True),
    "Conv#D": Layer(on_images(convolution), f"{WINDOW} filters groups", ACTIVATION),
    "DepthwiseConv#D": Layer(on_images(depthwise), f"{WINDOW} depth_multiplier", ACTIVATION),
    "SeparableConv#D": Layer(
        on_images(separable), f"{WINDOW} filters depth_multiplier", ACTIVATION
    ),
    "Conv#DTranspose": Layer(on_images(transposed), f"{WINDOW} filters output_padding", ACTIVATION),
    "MaxPooling#D": Layer(on_images(pooling), "pool_size strides padding data_format"),
    "AveragePooling#D": Layer(on_images(pooling), "pool_size strides padding data_format"),
    "GlobalMaxPooling#D": global_pooling("max"),
    "GlobalAveragePooling#D": global_pooling("mean"),
    # With one device, there is nothing to synchronise.
    "BatchNormalization": Layer(
        batch_normalisation, "axis momentum epsilon center scale synchronized"
    ),
    "LayerNormalization": Layer(layer_normalisation, "axis epsilon center scale"),
    "Dropout": Layer(dropout, "rate seed noise_shape", RATE),
    "SpatialDropout#D": Layer(spatial_dropout, "rate seed data_format", RATE),
    "Activation": Layer(lambda _, layer, x: x, "activation", ACTIVATION),
    "ReLU": Layer(
        lambda _, layer, x: relu(x, layer.negative_slope, layer.max_value, layer.threshold),
        "negative_slope max_value threshold",
    ),
    "LeakyReLU": Layer(lambda _, layer, x: relu(x, layer.negative_slope), "negative_slope"),
    "PReLU": Layer(
        lambda builder, layer, x: x.binary("prelu", builder.weight(layer.alpha)), "shared_axes"
    ),
    "ELU": Layer(lambda _, layer, x: elu(x, layer.alpha), "alpha"),
    "Softmax": Layer(lambda _, layer, x: softmax(x, layer.axis), "axis"),
    "Identity": Layer(lambda _, layer, x: x),
    "Flatten": Layer(lambda _, layer, x: x.reshape(x.shape[0], -1), "data_format"),
    "Reshape": Layer(
        lambda _, layer, x: x.reshape(x.shape[0], *layer.target_shape), "target_shape"
    ),
    "Permute": Layer(lambda _, layer, x: x.transpose([0, *layer.dims]), "dims"),
    "RepeatVector": Layer(repeat_vector, "n"),
    "ZeroPadding#D": Layer(padding, "padding data_format"),
    "Cropping#D": Layer(cropping, "cropping data_format"),
    "UpSampling#D": Layer(
        on_images(upsampling),
        "size data_format interpolation",
        {"interpolation": lambda name: name in (None, "nearest", "bilinear")},
    ),
    "Rescaling": Layer(rescaling, "scale offset"),
    "Normalization": Layer(normalisation, "axis mean variance invert"),
    "Add": merging("add"),
    "Subtract": merging("subtract"),
    "Multiply": merging("multiply"),
    "Maximum": merging("maximum"),
    "Minimum": merging("minimum"),
    "Average": Layer(lambda _, layer, parts: merged(operator.add, parts) / len(parts)),
    "Concatenate": Layer(lambda _, layer, parts: concatenate(parts, layer.axis), "axis"),
    "Dot": Layer(dot, "axes normalize"),
}

LAYERS: dict[type, Layer] = {
    getattr(keras.layers, name.replace("#", rank)): row
    for name, row in ROWS.items()
    for rank in "12"
}


def known_base(layer: Any) -> type | None:
    return next((base for base in type(layer).__mro__ if base in LAYERS), None)


def lower_layer(builder: Builder, row: Layer, layer: Any, x: Any) -> Tensor:
    if getattr(layer, "data_format", None) == "channels_first":
        y = row.lower(builder, layer, x.move_axis(1, -1)).move_axis(-1, 1)
    else:
        y = row.lower(builder, layer, x)
    function = layer.activation if "activation" in row.limits else None
    if base := known_base(function):
        return lower_layer(builder, LAYERS[base], function, y)
    activation = function and find_activation(function)
    return activation(y) if activation else y
