"""Keras's activation functions, with Keras's names and parameters."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, cast

import keras

from .tensors import Tensor, where

SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805


def relu(
    x: Tensor, negative_slope: float = 0, max_value: float | None = None, threshold: float = 0
) -> Tensor:
    if negative_slope and max_value is None and not threshold:
        return x.activation("leaky_relu", slope=negative_slope)
    y = where(x.binary("greater", threshold), x, 0) if threshold else x
    if max_value is not None:
        y = y.clamp(0, max_value)
    elif not threshold:
        y = y.activation("relu")
    return y - relu(threshold - x) * negative_slope if negative_slope else y


def elu(x: Tensor, alpha: float = 1) -> Tensor:
    return x.activation("elu", alpha=alpha) if alpha else relu(x)


def softmax(x: Tensor, axis: Any = -1, logarithm: bool = False) -> Tensor:
    axes = x.axes(axis)
    if len(axes) == 1:
        y = x.apply("softmax", axis=axes[0], logarithm=logarithm)
        return y if logarithm else y.with_logits(x)
    order = [a for a in range(x.rank) if a not in axes] + axes
    moved = x.transpose(order)
    y = softmax(moved.reshape(*moved.shape[: -len(axes)], -1), logarithm=logarithm)
    return y.reshape(*moved.shape).transpose([order.index(a) for a in range(x.rank)])


def glu(x: Tensor, axis: int = -1) -> Tensor:
    before, half = (slice(None),) * (axis % x.rank), x.shape[axis] // 2
    return x[(*before, slice(half))] * x[(*before, slice(half, None))].activation("sigmoid")


ACTIVATIONS: dict[str, Any] = {
    "celu": lambda x, alpha=1: relu(x) + elu(x.binary("minimum", 0) / alpha) * alpha,
    "elu": elu,
    "exponential": lambda x: x.unary("exp"),
    "gelu": lambda x, approximate=False: x.activation("gelu_tanh" if approximate else "gelu"),
    "glu": glu,
    "hard_shrink": lambda x, threshold=0.5: where(abs(x).binary("greater", threshold), x, 0),
    "hard_sigmoid": lambda x: (x + 3).clamp(0, 6) * (1 / 6),
    "hard_silu": lambda x: x.activation("hard_swish"),
    "hard_tanh": lambda x: x.clamp(-1, 1),
    "leaky_relu": lambda x, negative_slope=0.2: relu(x, negative_slope),
    "linear": lambda x: x,
    "log_sigmoid": lambda x: -(-x).activation("softplus"),
    "log_softmax": lambda x, axis=-1: softmax(x, axis, logarithm=True),
    "mish": lambda x: x.activation("mish"),
    "relu": relu,
    "relu6": lambda x: x.activation("relu6"),
    "selu": lambda x: elu(x, SELU_ALPHA) * SELU_SCALE,
    "sigmoid": lambda x: x.activation("sigmoid").with_logits(x),
    "silu": lambda x: x.activation("silu"),
    "soft_shrink": lambda x, threshold=0.5: relu(x - threshold) - relu(-threshold - x),
    "softmax": softmax,
    "softplus": lambda x: x.activation("softplus"),
    "softsign": lambda x: x / (abs(x) + 1),
    "sparse_plus": lambda x: (x + 1).clamp(0, 2).unary("square") * 0.25 + relu(x - 1),
    "sparse_sigmoid": lambda x: ((x + 1) * 0.5).clamp(0, 1),
    "squareplus": lambda x, b=4: (x + (x.unary("square") + b).unary("sqrt")) * 0.5,
    "tanh": lambda x: x.activation("tanh"),
    "tanh_shrink": lambda x: x - x.activation("tanh"),
}


def find_activation(function: Any) -> Callable[..., Tensor] | None:
    """The rule for a function of Keras's or of `tf.nn`. Another of the same name has none."""
    modules = keras.activations, keras.ops, getattr(sys.modules.get("tensorflow"), "nn", None)
    for name, rule in ACTIVATIONS.items():
        if any(hasattr(each, name) and function is getattr(each, name) for each in modules):
            return cast("Callable[..., Tensor]", rule)
    return None
