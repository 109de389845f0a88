"""A graph's values with NumPy's manners, so that a layer's rule reads like its formula."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import keras
import numpy as np

from .._options import Activation
from ..graph import Graph, Value
from ..tensors import Array

# What stands for each of Keras's types. Some devices have no 64-bit integers.
DEVICE_TYPES = {
    **dict.fromkeys(["float16", "float32", "float64"], "float32"),
    **dict.fromkeys(["uint16", "int32", "uint32", "int64", "uint64"], "int32"),
    **{name: name for name in ["bool", "int8", "uint8", "int16"]},
}


class Scope:
    """A graph, and the name that its next operators get."""

    def __init__(self) -> None:
        self.graph = Graph()
        self.name = ""

    def input(self, array: Array) -> Tensor:
        return Tensor(self, self.graph.input(array.shape, array.dtype))

    def constant(self, data: Any, dtype: str = "float32") -> Tensor:
        return Tensor(self, self.graph.constant(keras.ops.convert_to_numpy(data).astype(dtype)))


class Tensor:
    __array_ufunc__ = None

    def __init__(self, scope: Scope, value: Value, logits: Tensor | None = None) -> None:
        self.scope, self.value = scope, value
        self.shape: tuple[int, ...] = value.shape
        self.rank = len(self.shape)
        self.logits = logits  # What a softmax or a sigmoid made it from.

    def apply(self, operator: str, *operands: Any, kind: Any = None, **options: Any) -> Tensor:
        """Calls a method of Graph, with this as its first operand."""
        args = [] if kind is None else [kind]
        args += [plain(each) for each in (self, *operands)]
        options = {name: plain(each) for name, each in options.items()}
        if operator != "stop_gradient":
            options["name"] = self.scope.name
        return Tensor(self.scope, getattr(self.scope.graph, operator)(*args, **options))

    def operand(self, other: Any) -> Tensor:
        """`other`, or a constant for it that keeps arithmetic on integers in integers."""
        if isinstance(other, Tensor):
            return other
        whole = (
            self.value.dtype.kind in "iu" and keras.ops.convert_to_numpy(other).dtype.kind != "f"
        )
        return self.scope.constant(other, "int32" if whole else "float32")

    def with_logits(self, logits: Tensor) -> Tensor:
        return Tensor(self.scope, self.value, logits)

    def outline(self) -> Array:
        """An array of this shape that takes no memory, for NumPy to work out shapes with."""
        return np.broadcast_to(np.zeros((), bool), self.shape)

    def axes(self, axes: int | Iterable[int] | None) -> list[int]:
        chosen = range(self.rank) if axes is None else np.ravel(axes).tolist()  # type: ignore[arg-type]
        return sorted(axis % self.rank for axis in chosen)

    def cast(self, keras_type: str) -> Tensor:
        dtype = DEVICE_TYPES[keras_type]
        return self if self.value.dtype == dtype else self.apply("convert", dtype)

    def activation(self, name: str, **parameters: float) -> Tensor:
        return self.apply("activation", kind=Activation(name, **parameters))

    def clamp(self, low: float, high: float) -> Tensor:
        if (low, high) == (0, 6):
            return self.activation("relu6")
        return self.activation("clamp", min=low, max=high)

    def unary(self, op: str) -> Tensor:
        return self.apply("unary", kind=op)

    def binary(self, op: str, other: Any) -> Tensor:
        return self.apply("binary", self.operand(other), kind=op)

    def reduce(self, reduction: str, axes: Any, keep: bool = False) -> Tensor:
        return self.apply("reduce", self.axes(axes), kind=reduction, keep_dims=keep)

    def reshape(self, *shape: int) -> Tensor:
        shape = self.outline().reshape(shape).shape
        return self if shape == self.shape else self.apply("reshape", shape)

    def broadcast(self, *shape: int) -> Tensor:
        return self if shape == self.shape else self.apply("broadcast", shape)

    def transpose(self, order: Sequence[int]) -> Tensor:
        return self if list(order) == sorted(order) else self.apply("transpose", order)

    def move_axis(self, source: int, destination: int) -> Tensor:
        order = list(range(self.rank))
        order.insert(destination % self.rank, order.pop(source))
        return self.transpose(order)

    def pad(self, widths: Sequence[Sequence[int]]) -> Tensor:
        return self.apply("pad", widths) if np.any(widths) else self

    def __getitem__(self, key: Any) -> Tensor:
        """NumPy's basic indexing."""
        parts = [part for part in (key if isinstance(key, tuple) else (key,)) if part is not None]
        at = parts.index(...) if ... in parts else len(parts)
        parts[at : at + 1] = [slice(None)] * (self.rank - len(parts) + (... in parts))
        picked = [range(size)[part] for size, part in zip(self.shape, parts)]
        spans = [range(each, each + 1) if isinstance(each, int) else each for each in picked]
        starts, steps = [span.start for span in spans], [span.step for span in spans]
        y = self.apply("slice", starts, [len(span) for span in spans], step=steps)
        return y.reshape(*self.outline()[key].shape)

    def __add__(self, other: Any) -> Tensor:
        return self.binary("add", other)

    def __sub__(self, other: Any) -> Tensor:
        return self.binary("subtract", other)

    def __rsub__(self, other: Any) -> Tensor:
        return self.operand(other) - self

    def __mul__(self, other: Any) -> Tensor:
        return self.binary("multiply", other)

    def __truediv__(self, other: Any) -> Tensor:
        return self.binary("divide", other)

    def __neg__(self) -> Tensor:
        return self.unary("negate")

    def __abs__(self) -> Tensor:
        return self.unary("abs")


def plain(argument: Any) -> Any:
    return argument.value if isinstance(argument, Tensor) else argument


def where(condition: Any, a: Any, b: Any) -> Tensor:
    first = next(each for each in (a, b, condition) if isinstance(each, Tensor))
    return first.operand(condition).cast("bool").apply("select", first.operand(a), first.operand(b))


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    scope = parts[0].scope
    return Tensor(scope, scope.graph.concat([x.value for x in parts], axis, name=scope.name))
