"""The table of `keras.ops` operations, which `x + y` and the like leave in a Functional model."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .activations import ACTIVATIONS
from .tensors import Tensor, concatenate, where


@dataclass(frozen=True)
class Operation:
    """`lower` takes the call's arguments, and by name those of `options` that the operation has."""

    lower: Callable[..., Any]
    options: str = ""
    limits: Mapping[str, Callable[[Any], bool]] = field(default_factory=dict)


def unary(op: str) -> Operation:
    return Operation(lambda x: x.unary(op))


def binary(op: str) -> Operation:
    def lower(x1: Any, x2: Any) -> Tensor:
        left: Tensor = x1 if isinstance(x1, Tensor) else x2.operand(x1)
        return left.binary(op, x2)

    return Operation(lower)


def reduction(name: str) -> Operation:
    return Operation(lambda x, axis, keepdims: x.reduce(name, axis, keepdims), "axis keepdims")


def activation(name: str, options: str = "") -> Operation:
    return Operation(ACTIVATIONS[name], options)


def expand_dims(x: Tensor, axis: Any) -> Tensor:
    return x.reshape(*np.expand_dims(x.outline(), axis).shape)


def stack(x: Sequence[Tensor], axis: int) -> Tensor:
    return concatenate([expand_dims(part, axis) for part in x], axis)


def split(x: Tensor, indices_or_sections: Any, axis: int) -> list[Tensor]:
    before = (slice(None),) * (axis % x.rank)
    parts = np.split(np.arange(x.shape[axis]), indices_or_sections)
    return [x[(*before, slice(int(part[0]), int(part[-1]) + 1))] for part in parts]


def transpose(x: Tensor, axes: Sequence[int] | None) -> Tensor:
    return x.transpose([axis % x.rank for axis in axes or range(x.rank)[::-1]])


def flip(x: Tensor, axis: Any) -> Tensor:
    return x[tuple(slice(None, None, -1 if a in x.axes(axis) else 1) for a in range(x.rank))]


def join(xs: Sequence[Any], axis: int) -> Tensor:
    first = next(x for x in xs if isinstance(x, Tensor))
    return concatenate([first.operand(x) for x in xs], axis)


def is_basic_index(key: Any) -> bool:
    parts = key if isinstance(key, (tuple, list)) else (key,)
    fields = [(p.start, p.stop, p.step) if isinstance(p, slice) else (p,) for p in parts]
    return all(f is None or f is ... or type(f) is int for three in fields for f in three)


OPERATIONS = {
    "Add": binary("add"),
    "Subtract": binary("subtract"),
    "Multiply": binary("multiply"),
    "Divide": binary("divide"),
    "TrueDivide": binary("divide"),
    "Power": binary("power"),
    "Maximum": binary("maximum"),
    "Minimum": binary("minimum"),
    "Less": binary("less"),
    "LessEqual": binary("less_equal"),
    "Greater": binary("greater"),
    "GreaterEqual": binary("greater_equal"),
    "Equal": binary("equal"),
    "NotEqual": binary("not_equal"),
    "Where": Operation(lambda condition, x1, x2: where(condition, x1, x2)),
    "Negative": unary("negate"),
    "Abs": unary("abs"),
    "Absolute": unary("abs"),
    "Square": unary("square"),
    "Sqrt": unary("sqrt"),
    "Rsqrt": unary("rsqrt"),
    "Exp": unary("exp"),
    "Log": unary("log"),
    "Sin": unary("sin"),
    "Cos": unary("cos"),
    "Clip": Operation(
        lambda x, x_min, x_max: x.clamp(x_min, x_max),
        "x_min x_max",
        {"x_min": np.isscalar, "x_max": np.isscalar},
    ),
    "Sum": reduction("sum"),
    "Mean": reduction("mean"),
    "Max": reduction("max"),
    "Amax": reduction("max"),
    "Min": reduction("min"),
    "Amin": reduction("min"),
    "Cast": Operation(
        lambda x, dtype: x.cast(dtype),
        "dtype",
        {"dtype": lambda dtype: dtype in ("float32", "int32", "int64", "bool")},
    ),
    "StopGradient": Operation(lambda variable: variable.apply("stop_gradient")),
    "Reshape": Operation(lambda x, newshape: x.reshape(*np.ravel(newshape).tolist()), "newshape"),
    "ExpandDims": Operation(expand_dims, "axis"),
    "Squeeze": Operation(lambda x, axis: x.reshape(*x.outline().squeeze(axis).shape), "axis"),
    "Transpose": Operation(transpose, "axes"),
    "Flip": Operation(flip, "axis"),
    "GetItem": Operation(lambda x, key: x[tuple(key) if isinstance(key, list) else key]),
    "Concatenate": Operation(join, "axis"),
    "Stack": Operation(stack, "axis"),
    "Split": Operation(split, "indices_or_sections axis"),
    "Celu": activation("celu", "alpha"),
    "Elu": activation("elu", "alpha"),
    "Gelu": activation("gelu", "approximate"),
    "Glu": activation("glu", "axis"),
    "HardShrink": activation("hard_shrink", "threshold"),
    "HardSigmoid": activation("hard_sigmoid"),
    "HardSilu": activation("hard_silu"),
    "HardTanh": activation("hard_tanh"),
    "LeakyRelu": activation("leaky_relu", "negative_slope"),
    "LogSigmoid": activation("log_sigmoid"),
    "LogSoftmax": activation("log_softmax", "axis"),
    "Mish": activation("mish"),
    "ReLU": activation("relu", "negative_slope max_value threshold"),
    "Relu": activation("relu"),
    "Relu6": activation("relu6"),
    "Selu": activation("selu"),
    "Sigmoid": activation("sigmoid"),
    "Silu": activation("silu"),
    "SoftShrink": activation("soft_shrink", "threshold"),
    "Softmax": activation("softmax", "axis"),
    "Softplus": activation("softplus"),
    "Softsign": activation("softsign"),
    "SparsePlus": activation("sparse_plus"),
    "SparseSigmoid": activation("sparse_sigmoid"),
    "Squareplus": activation("squareplus", "b"),
    "Tanh": activation("tanh"),
    "TanhShrink": activation("tanh_shrink"),
}


def find_operation(operation: Any) -> Operation | None:
    kind = type(operation)
    is_keras = kind.__module__.startswith(("keras.src.ops.", "keras.src.activations."))
    return OPERATIONS.get(kind.__name__) if is_keras else None


def operation_config(operation: Any) -> dict[str, Any]:
    parameters = inspect.signature(type(operation).__init__).parameters
    return {name: getattr(operation, name) for name in parameters if hasattr(operation, name)}
