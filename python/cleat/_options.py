"""Operators' keyword arguments, as the fields of their descriptors."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Union

from . import _structs
from ._fields import integers, nonzero, pair
from .errors import ArgumentError

Ints = Union[int, Sequence[int]]
Margins = Sequence[Union[int, Sequence[int]]]
Padding = Union[Literal["valid", "same"], int, Margins]
FilterLayout = Literal["hwio", "ohwi"]


class Activation(NamedTuple):
    """An activation with parameters. For one without, its name will do."""

    name: str
    slope: float = 0.0  # leaky_relu
    alpha: float = 1.0  # elu
    min: float = -math.inf  # clamp
    max: float = math.inf


def activated(activation: str | Activation | None) -> dict[str, Any]:
    if activation is None:
        return {}
    if activation in ("leaky_relu", "clamp"):
        example = "slope=0.1" if activation == "leaky_relu" else "min=-1, max=1"
        raise ArgumentError(f'{activation} needs parameters: Activation("{activation}", {example})')
    if not isinstance(activation, Activation):
        return {"activation": activation}
    used = {"leaky_relu": ("slope",), "elu": ("alpha",), "clamp": ("min", "max")}
    names = used.get(activation.name, ())
    for name, default in Activation._field_defaults.items():
        if name not in names and getattr(activation, name) != default:
            raise ArgumentError(f"the activation {activation.name} takes no {name}")
    nonzero(activation.alpha, "alpha")
    params = _structs.ActivationParams(**{name: getattr(activation, name) for name in names})
    return {"activation": activation.name, "activation_params": params}


def margins(widths: int | Margins, rank: int, name: str) -> tuple[list[int], list[int]]:
    """The cells before and after each of `rank` axes. One number serves both sides."""
    each: Any = [widths] * rank if isinstance(widths, numbers.Integral) else widths
    sides = [integers(width, name) for width in each]
    if len(sides) != rank or any(len(both) not in (1, 2) for both in sides):
        raise ArgumentError(f"{name} takes (before, after) for each of {rank} axes, not {widths!r}")
    return [both[0] for both in sides], [both[-1] for both in sides]


def padded(padding: Padding) -> dict[str, Any]:
    if not isinstance(padding, str):
        before, after = margins(padding, 2, "padding")
        return {"padding": "explicit", "pad_before": before, "pad_after": after}
    if padding not in ("valid", "same"):
        raise ArgumentError(
            f'padding cannot be {padding!r}: give "valid", "same" or ((top, bottom), (left, right))'
        )
    return {"padding": padding}


def convolved(
    stride: Ints, dilation: Ints, padding: Padding, groups: int, filter_layout: FilterLayout
) -> dict[str, Any]:
    return {
        "stride": pair(stride, "stride"),
        "dilation": pair(dilation, "dilation"),
        "groups": nonzero(groups, "groups"),
        "filter_layout": filter_layout,
        **padded(padding),
    }


def pooled(window: Ints | None, stride: Ints | None, padding: Padding) -> dict[str, Any]:
    return {
        "global": window is None,
        "window": None if window is None else pair(window, "window"),
        "stride": None if stride is None else pair(stride, "stride"),
        **padded(padding),
    }


def axis_numbers(axes: Ints, rank: int, name: str) -> list[int]:
    """Distinct axes, counted from the start."""
    given = integers(axes, name)
    found = [axis % rank for axis in given if -rank <= axis < rank]
    if len(set(found)) != len(given):
        raise ArgumentError(f"{name} must be distinct axes of a tensor of rank {rank}, not {axes}")
    return found


def axis_flags(axes: Ints, rank: int, name: str) -> list[bool]:
    chosen = axis_numbers(axes, rank, name)
    return [axis in chosen for axis in range(rank)]
