"""The enums and structs of include/cleat. `cleat_pool2d_desc` is Pool2dDesc here, and so on."""

from __future__ import annotations

from ctypes import (
    POINTER,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

from ._fields import Choice, Struct

MAX_RANK = 6
STEPS_IN_FLIGHT = 2


def _enum(prefix: str, names: str) -> type[Choice]:
    return type("Choice", (Choice,), {"prefix": prefix, "names": tuple(names.split())})


def _struct(**fields: Any) -> type[Struct]:
    return type("Struct", (Struct,), {"_fields_": list(fields.items())})


def _descriptor(**fields: Any) -> type[Struct]:
    return _struct(struct_size=c_size_t, **fields)


def _operator(**fields: Any) -> type[Struct]:
    return _descriptor(name=c_char_p, **fields)


_Pair = c_int * 2
_PerAxis = c_int * MAX_RANK
_Axes = c_bool * MAX_RANK

# device.h
DeviceType = _enum("CLEAT_DEVICE_", "gpu cpu other")
Precision = _enum("CLEAT_PRECISION_", "f32 f16")
Checking = _enum("CLEAT_CHECK_", "default always never")
DeviceInfo = _struct(
    index=c_int,
    platform=c_int,
    name=c_char_p,
    vendor=c_char_p,
    version=c_char_p,
    language_version=c_char_p,
    driver_version=c_char_p,
    extensions=c_char_p,
    family=c_char_p,
    problem=c_char_p,
    type=DeviceType,
    integrated=c_bool,
    embedded_profile=c_bool,
    vendor_id=c_uint32,
    compute_units=c_uint32,
    clock_mhz=c_uint32,
    vector_width=c_uint32,
    max_work_group_size=c_uint64,
    global_memory=c_uint64,
    max_buffer_size=c_uint64,
    local_memory=c_uint64,
    quirks=c_char_p,
)
ContextDesc = _descriptor(
    device=c_char_p,
    family=c_char_p,
    cache_dir=c_char_p,
    tuning_file=c_char_p,
    opencl_queue=c_void_p,
    opencl_context=c_void_p,
    opencl_device=c_void_p,
    max_buffer_size=c_uint64,
    max_launch_work=c_uint64,
    poison_memory=c_bool,
    precision=Precision,
    own_kernels_only=c_bool,
    check_variants=Checking,
)

# tensor.h
Dtype = _enum("CLEAT_", "float32 float16 int32 uint8 int8 int16 int64 bool")
Quantisation = _struct(
    scale=c_float,
    zero_point=c_int,
    channel_scales=POINTER(c_float),
    channel_axis=c_int,
    reserved=c_void_p * 2,
)
Shape = _struct(rank=c_int, dims=_PerAxis)
TensorDesc = _descriptor(
    name=c_char_p,
    dtype=Dtype,
    shape=Shape,
    row_stride=c_int,
    offset=c_int,
    data=c_void_p,
    quantisation=Quantisation,
)

# plan.h
LayerInfo = _struct(
    name=c_char_p,
    op=c_char_p,
    variant=c_char_p,
    candidates=POINTER(c_char_p),
    candidate_count=c_int,
    launch_count=c_int,
    output_shape=Shape,
    flops=c_double,
    bytes=c_double,
)
MemoryInfo = _descriptor(
    weights=c_uint64,
    scratch=c_uint64,
    inputs_outputs=c_uint64,
    largest_buffer=c_uint64,
    buffer_count=c_uint64,
)

# model.h
ModelDesc = _descriptor(
    path=c_char_p,
    data=c_void_p,
    size=c_size_t,
    weights_path=c_char_p,
    weights_data=c_void_p,
    weights_size=c_size_t,
)
ModelInfo = _struct(
    format=c_char_p,
    input_count=c_int,
    output_count=c_int,
    operator_count=c_int,
    unsupported_count=c_int,
)

# tune.h
TuneProgress = _descriptor(
    seconds=c_double,
    layer_count=c_int,
    improved_count=c_int,
    trial_count=c_int,
    rejected_count=c_int,
    complete=c_bool,
)
TuneDesc = _descriptor(seconds=c_double, callback=c_void_p, user=c_void_p)

# ops.h
Activation = _enum(
    "CLEAT_",
    "identity relu relu6 clamp leaky_relu elu sigmoid tanh silu hard_swish gelu gelu_tanh mish "
    "softplus",
)
Padding = _enum("CLEAT_PAD_", "valid same explicit")
FilterLayout = _enum("CLEAT_FILTER_", "ohwi hwio")
Pooling = _enum("CLEAT_POOL_", "max average")
UnaryOp = _enum("CLEAT_", "abs negate sign floor ceil round square sqrt rsqrt exp log sin cos not")
BinaryOp = _enum(
    "CLEAT_",
    "add subtract multiply divide minimum maximum power squared_difference prelu floor_divide "
    "floor_modulo atan2 equal not_equal less less_equal greater greater_equal and or",
)
Reduction = _enum("CLEAT_REDUCE_", "sum mean max min product")
Interpolation = _enum("CLEAT_", "bilinear nearest")

ActivationParams = _struct(slope=c_float, alpha=c_float, min=c_float, max=c_float)
_ACTIVATED = {"activation": Activation, "activation_params": ActivationParams}
_PADDED = {"padding": Padding, "pad_before": _Pair, "pad_after": _Pair}
_CONVOLVED = {
    "stride": _Pair,
    "dilation": _Pair,
    **_PADDED,
    "groups": c_int,
    "filter_layout": FilterLayout,
    **_ACTIVATED,
}
ConvertDesc = _operator(quantisation=Quantisation, dtype=Dtype, reinterpret=c_bool)
ActivationDesc = _operator(**_ACTIVATED)
SoftmaxDesc = _operator(axis=POINTER(c_int), scale=POINTER(c_float), logarithm=c_bool)
GemmDesc = _operator(
    transpose_a=c_bool, transpose_b=c_bool, alpha=POINTER(c_float), beta=c_float, **_ACTIVATED
)
Conv2dDesc = _operator(**_CONVOLVED)
TransposedConv2dDesc = _operator(size=_Pair, **_CONVOLVED)
Pool2dDesc = _operator(
    pooling=Pooling,
    **{"global": c_bool},
    count_padding=c_bool,
    window=_Pair,
    stride=_Pair,
    **_PADDED,
)
BatchNormDesc = _operator(epsilon=c_float, training=c_bool, momentum=POINTER(c_float))
LayerNormDesc = _operator(epsilon=c_float, axes=_Axes)
DropoutDesc = _operator(rate=c_float, seed=c_uint64, shared_axes=_Axes)
UnaryDesc = _operator(op=UnaryOp)
BinaryDesc = _operator(op=BinaryOp, **_ACTIVATED)
SelectDesc = _operator()
ReduceDesc = _operator(reduction=Reduction, axes=_Axes, keep_dims=c_bool)
ArgReduceDesc = _operator(axis=c_int, smallest=c_bool)
CumsumDesc = _operator(axis=c_int, exclusive=c_bool, reverse=c_bool)
PadDesc = _operator(before=_PerAxis, after=_PerAxis, value=c_double)
ConcatDesc = _operator(axis=c_int)
ReshapeDesc = _operator(shape=Shape)
TransposeDesc = _operator(order=_PerAxis)
SliceDesc = _operator(start=_PerAxis, step=_PerAxis, shape=Shape)
BroadcastDesc = _operator(shape=Shape)
GatherDesc = _operator(axis=c_int, batch_dims=c_int, coordinates=c_bool)
ResizeDesc = _operator(
    size=_Pair,
    interpolation=Interpolation,
    align_corners=c_bool,
    half_pixel_centers=c_bool,
    fixed_point=c_bool,
)

# train.h
Loss = _enum(
    "CLEAT_", "sparse_cross_entropy cross_entropy binary_cross_entropy squared_error absolute_error"
)
LossReduction = _enum("CLEAT_LOSS_", "mean sum weighted_mean each")
Optimiser = _enum("CLEAT_", "sgd rmsprop adam")
Clipping = _enum("CLEAT_CLIP_", "nothing value norm global_norm")
WeightDesc = _descriptor(frozen=c_bool, undecayed=c_bool, l1=c_float, l2=c_float)
LossDesc = _operator(
    loss=Loss, from_logits=c_bool, label_smoothing=c_float, reduction=LossReduction
)
TrainerDesc = _descriptor(
    optimiser=Optimiser,
    learning_rate=POINTER(c_double),
    weight_decay=c_double,
    momentum=c_double,
    nesterov=c_bool,
    centred=c_bool,
    amsgrad=c_bool,
    rho=POINTER(c_double),
    beta_1=POINTER(c_double),
    beta_2=POINTER(c_double),
    epsilon=POINTER(c_double),
    clipping=Clipping,
    clip=c_double,
)
StepDesc = _descriptor(loss=c_int, evaluate=c_bool)
