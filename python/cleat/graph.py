"""Graphs: operators joined by values, and compiled as a whole.

Images are [batch, height, width, channels]. The operators are those of include/cleat/ops.h and
train.h, where each is described in full. Wherever a value is expected, an array or a number may
stand, and becomes a constant.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Sequence
from typing import Any, Literal, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _structs as structs
from ._fields import Struct, encode, integers, nonzero, pair
from ._library import c
from ._options import (
    Activation,
    FilterLayout,
    Ints,
    Margins,
    Padding,
    activated,
    axis_flags,
    axis_numbers,
    convolved,
    margins,
    pooled,
)
from ._turns import Handle
from .context import Place, Precision, get_context
from .errors import ArgumentError
from .plan import Memory, Plan, read_memory
from .tensors import as_array, c_quantisation, c_shape, c_tensor, read_info
from .tuning import Tuning, tune


class Value:
    """A tensor inside one graph. Arithmetic on values adds operators to it."""

    __array_ufunc__ = None  # So that an array on the left leaves the arithmetic to the value.

    def __init__(self, graph: Graph, number: int) -> None:
        self.graph = graph
        self._number = number
        info = read_info(c.graph_value(graph._handle, number))
        self.name, self.shape, self.dtype = info.name, info.shape, info.dtype
        self.quantisation = info.quantisation
        self.ndim = len(info.shape)

    def __repr__(self) -> str:
        return f"<cleat.Value {self.name or self._number!r}: {self.dtype} {self.shape}>"

    def __neg__(self) -> Value:
        return self.graph.unary("negate", self)

    def __add__(self, other: Operand) -> Value:
        return self.graph.binary("add", self, other)

    def __radd__(self, other: Operand) -> Value:
        return self.graph.binary("add", other, self)

    def __sub__(self, other: Operand) -> Value:
        return self.graph.binary("subtract", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return self.graph.binary("subtract", other, self)

    def __mul__(self, other: Operand) -> Value:
        return self.graph.binary("multiply", self, other)

    def __rmul__(self, other: Operand) -> Value:
        return self.graph.binary("multiply", other, self)

    def __truediv__(self, other: Operand) -> Value:
        return self.graph.binary("divide", self._real(), other)

    def __rtruediv__(self, other: Operand) -> Value:
        return self.graph.binary("divide", other, self._real())

    def __matmul__(self, other: Operand) -> Value:
        return self.graph.gemm(self, other)

    def _real(self) -> Value:
        """Cleat divides integers as C does, which `/` must not."""
        return self if self.dtype.kind == "f" else self.graph.convert(self, "float32")


Operand = Union[Value, ArrayLike]


class Graph:
    """It lives on the host. An operator that is refused raises at once."""

    def __init__(self) -> None:
        self._handle = Handle(c.graph_create).owned(c.graph_destroy)
        self._lock = threading.Lock()

    def _make(self, function: str, *arguments: Any) -> Value:
        number = ctypes.c_int()
        with self._lock:
            getattr(c, "graph_" + function)(self._handle, *arguments, ctypes.byref(number))
            return Value(self, number.value)

    def _value(self, operand: Operand) -> Value:
        if not isinstance(operand, Value):
            return self.constant(operand)
        if operand.graph is not self:
            raise ArgumentError(f"{operand} belongs to another graph")
        return operand

    def _number(self, operand: Operand | None) -> int:
        return 0 if operand is None else self._value(operand)._number

    def _numbers(self, operands: Sequence[Operand]) -> Any:
        return (ctypes.c_int * len(operands))(*map(self._number, operands))

    def _add(self, operator: str, desc: Struct, *operands: Operand | None) -> Value:
        return self._make(operator, ctypes.byref(desc), *map(self._number, operands))

    # Inputs, outputs and what the plan keeps

    def input(
        self,
        shape: Sequence[int],
        dtype: DTypeLike = "float32",
        *,
        name: str | None = None,
        quantisation: tuple[float, int] | None = None,
    ) -> Value:
        """Adds the plan's next input."""
        return self._add("input", c_tensor(shape, dtype, name, quantisation))

    def constant(
        self,
        data: ArrayLike,
        dtype: DTypeLike | None = None,
        *,
        name: str | None = None,
        quantisation: tuple[float, int] | None = None,
    ) -> Value:
        """Adds a copy of `data`. By default float64 becomes float32, and Python's ints int32."""
        array = as_array(data, dtype, name or "a constant")
        return self._add("constant", c_tensor(array.shape, array.dtype, name, quantisation, array))

    def state(
        self, first: ArrayLike, dtype: DTypeLike | None = None, *, name: str | None = None
    ) -> Value:
        """Adds a value that lasts from run to run. In a trainer's step it needs a name."""
        array = as_array(first, dtype, name or "a state")
        return self._add("state", c_tensor(array.shape, array.dtype, name, None, array))

    def update(self, state: Value, following: Operand) -> None:
        """Makes `following` what `state` holds in the next run."""
        numbers = self._number(state), self._number(following)
        with self._lock:
            c.graph_update(self._handle, *numbers)

    def weight(
        self,
        first: ArrayLike,
        name: str,
        *,
        frozen: bool = False,
        undecayed: bool = False,
        l1: float = 0.0,
        l2: float = 0.0,
    ) -> Value:
        """Adds a float32 state for a trainer to train. `l1` and `l2` are its penalties."""
        array = as_array(first, "float32", name)
        tensor = c_tensor(array.shape, array.dtype, name, None, array)
        desc = structs.WeightDesc(frozen=frozen, undecayed=undecayed, l1=l1, l2=l2)
        return self._make("weight", ctypes.byref(tensor), ctypes.byref(desc))

    def counter(self, name: str) -> Value:
        """Adds an int32 state that counts the runs from 0, as dropout needs."""
        return self._make("counter", encode(name, "name"))

    def output(self, value: Operand, *, name: str | None = None) -> None:
        """Makes `value` the plan's next output."""
        layout = None if name is None else ctypes.byref(structs.TensorDesc(name=name))
        number = self._number(value)
        with self._lock:
            c.graph_output(self._handle, number, layout)

    # Compiling

    def compile(self, device: Place = None, *, precision: Precision | None = None) -> Plan:
        """Folds, fuses, picks kernels and plans memory. The graph does not change."""
        context = get_context(device, precision)

        def create() -> Plan:
            with self._lock:
                return Plan(context, c.graph_compile, context._handle, self._handle)

        return context._turns.run(create)

    def memory(self, device: Place = None, *, precision: Precision | None = None) -> Memory:
        """The memory that the plan would take, found without compiling."""
        context = get_context(device, precision)

        def measure() -> Memory:
            with self._lock:
                return read_memory(c.graph_memory, context._handle, self._handle)

        return context._turns.run(measure)

    def tune(
        self, device: Place = None, *, precision: Precision | None = None, seconds: float = 60
    ) -> Tuning:
        """Searches for faster kernels. What it finds serves all later plans, in any process."""
        context = get_context(device, precision)

        def search(*arguments: Any) -> None:
            with self._lock:
                c.graph_tune(context._handle, self._handle, *arguments)

        return tune(context, search, seconds)

    # Gradients and losses

    def gradients(
        self, output: Value, values: Sequence[Value], output_gradient: Operand | None = None
    ) -> list[Value]:
        """The gradient of `output` with respect to each value. `output_gradient` defaults to 1."""
        numbers = self._number(output), self._number(output_gradient), self._numbers(values)
        found = (ctypes.c_int * len(values))()
        with self._lock:
            c.graph_gradients(self._handle, *numbers, len(values), found)
            return [Value(self, number) for number in found]

    def stop_gradient(self, x: Operand) -> Value:
        """The same value, through which no gradient flows."""
        return self._make("stop_gradient", self._number(x))

    def loss(
        self,
        loss: str,
        predictions: Operand,
        targets: Operand,
        weights: Operand | None = None,
        *,
        from_logits: bool = False,
        label_smoothing: float = 0.0,
        reduction: Literal["mean", "sum", "weighted_mean", "each"] = "mean",
        name: str | None = None,
    ) -> Value:
        """A loss over the last axis, as Keras defines it.

        It is sparse_cross_entropy, cross_entropy, binary_cross_entropy, squared_error or
        absolute_error.
        """
        desc = structs.LossDesc(
            name=name,
            loss=loss,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            reduction=reduction,
        )
        return self._add("loss", desc, predictions, targets, weights)

    # Layers

    def activation(
        self, activation: str | Activation, x: Operand, *, name: str | None = None
    ) -> Value:
        """Applies relu, relu6, elu, sigmoid, tanh, silu, hard_swish, gelu, gelu_tanh, mish,
        softplus or identity, or an Activation with parameters: clamp, leaky_relu or elu."""
        desc = structs.ActivationDesc(name=name, **activated(activation))
        return self._add("activation", desc, x)

    def softmax(
        self,
        x: Operand,
        axis: int = -1,
        *,
        scale: float = 1.0,
        logarithm: bool = False,
        name: str | None = None,
    ) -> Value:
        """The softmax of `scale * x`, or its logarithm."""
        desc = structs.SoftmaxDesc(name=name, axis=axis, scale=scale, logarithm=logarithm)
        return self._add("softmax", desc, x)

    def gemm(
        self,
        a: Operand,
        b: Operand,
        c: Operand | None = None,
        bias: Operand | None = None,
        *,
        transpose_a: bool = False,
        transpose_b: bool = False,
        alpha: float = 1.0,
        beta: float | None = None,
        activation: str | Activation | None = None,
        name: str | None = None,
    ) -> Value:
        """activation(alpha * a @ b + beta * c + bias). With a `c`, beta defaults to 1."""
        desc = structs.GemmDesc(
            name=name,
            transpose_a=transpose_a,
            transpose_b=transpose_b,
            alpha=alpha,
            beta=float(c is not None) if beta is None else beta,
            **activated(activation),
        )
        return self._add("gemm", desc, a, b, c, bias)

    def conv2d(
        self,
        x: Operand,
        filter: Operand,
        bias: Operand | None = None,
        *,
        stride: Ints = 1,
        dilation: Ints = 1,
        padding: Padding = "valid",
        groups: int = 1,
        filter_layout: FilterLayout = "hwio",
        activation: str | Activation | None = None,
        name: str | None = None,
    ) -> Value:
        """Convolution. The filter is [height, width, inputs / groups, outputs], as in Keras.

        `padding` is "valid", "same", a number of pixels, or ((top, bottom), (left, right)).
        """
        window = convolved(stride, dilation, padding, groups, filter_layout)
        desc = structs.Conv2dDesc(name=name, **window, **activated(activation))
        return self._add("conv2d", desc, x, filter, bias)

    def transposed_conv2d(
        self,
        x: Operand,
        filter: Operand,
        bias: Operand | None = None,
        *,
        size: Ints | None = None,
        stride: Ints = 1,
        dilation: Ints = 1,
        padding: Padding = "valid",
        groups: int = 1,
        filter_layout: FilterLayout = "hwio",
        activation: str | Activation | None = None,
        name: str | None = None,
    ) -> Value:
        """Transposed convolution to an image of `size`, with a filter as Keras keeps it."""
        desc = structs.TransposedConv2dDesc(
            name=name,
            size=None if size is None else pair(size, "size"),
            **convolved(stride, dilation, padding, groups, filter_layout),
            **activated(activation),
        )
        return self._add("transposed_conv2d", desc, x, filter, bias)

    def pool2d(
        self,
        pooling: Literal["max", "average"],
        x: Operand,
        window: Ints | None = None,
        *,
        stride: Ints | None = None,
        padding: Padding = "valid",
        count_padding: bool = False,
        name: str | None = None,
    ) -> Value:
        """Pooling, by default over the whole image. The stride defaults to the window."""
        desc = structs.Pool2dDesc(
            name=name,
            pooling=pooling,
            count_padding=count_padding,
            **pooled(window, stride, padding),
        )
        return self._add("pool2d", desc, x)

    def batch_norm(
        self,
        x: Operand,
        scale: Operand | None = None,
        shift: Operand | None = None,
        moving_mean: Operand | None = None,
        moving_variance: Operand | None = None,
        *,
        epsilon: float = 1e-3,
        training: bool = False,
        momentum: float = 0.99,
        name: str | None = None,
    ) -> Value:
        """Normalises each channel. In training, the moving values are states or are left out."""
        desc = structs.BatchNormDesc(
            name=name, epsilon=nonzero(epsilon, "epsilon"), training=training, momentum=momentum
        )
        return self._add("batch_norm", desc, x, scale, shift, moving_mean, moving_variance)

    def layer_norm(
        self,
        x: Operand,
        scale: Operand | None = None,
        shift: Operand | None = None,
        *,
        axes: Ints = -1,
        epsilon: float = 1e-3,
        name: str | None = None,
    ) -> Value:
        """Normalises over `axes`, whose sizes `scale` and `shift` have."""
        value = self._value(x)
        flags = axis_flags(axes, value.ndim, "axes")
        nonzero(sum(flags), "the number of axes")
        desc = structs.LayerNormDesc(name=name, epsilon=nonzero(epsilon, "epsilon"), axes=flags)
        return self._add("layer_norm", desc, value, scale, shift)

    def dropout(
        self,
        x: Operand,
        counter: Operand,
        *,
        rate: float,
        seed: int = 0,
        shared_axes: Ints = (),
        name: str | None = None,
    ) -> Value:
        """Zeroes elements by chance. The choice follows from the seed and the int32 `counter`."""
        value = self._value(x)
        flags = axis_flags(shared_axes, value.ndim, "shared_axes")
        desc = structs.DropoutDesc(name=name, rate=rate, seed=seed, shared_axes=flags)
        return self._add("dropout", desc, value, counter)

    # Arithmetic

    def convert(
        self,
        x: Operand,
        dtype: DTypeLike,
        *,
        quantisation: tuple[float, int] | None = None,
        reinterpret: bool = False,
        name: str | None = None,
    ) -> Value:
        """Changes the type. `quantisation` is the result's scale and zero point."""
        desc = structs.ConvertDesc(
            name=name,
            dtype=np.dtype(dtype).name,
            quantisation=c_quantisation(quantisation),
            reinterpret=reinterpret,
        )
        return self._add("convert", desc, x)

    def unary(self, op: str, x: Operand, *, name: str | None = None) -> Value:
        """abs, negate, sign, floor, ceil, round, square, sqrt, rsqrt, exp, log, sin, cos or not."""
        return self._add("unary", structs.UnaryDesc(name=name, op=op), x)

    def binary(
        self,
        op: str,
        a: Operand,
        b: Operand,
        *,
        activation: str | Activation | None = None,
        name: str | None = None,
    ) -> Value:
        """Arithmetic with broadcasting: add, subtract, multiply, divide, minimum, maximum, power,
        squared_difference, prelu, floor_divide, floor_modulo, atan2, equal, not_equal, less,
        less_equal, greater, greater_equal, and, or. Integers divide towards 0."""
        desc = structs.BinaryDesc(name=name, op=op, **activated(activation))
        return self._add("binary", desc, a, b)

    def select(
        self, condition: Operand, a: Operand, b: Operand, *, name: str | None = None
    ) -> Value:
        """`a` where the boolean `condition` holds, and elsewhere `b`."""
        return self._add("select", structs.SelectDesc(name=name), condition, a, b)

    def reduce(
        self,
        reduction: Literal["sum", "mean", "max", "min", "product"],
        x: Operand,
        axes: Ints | None = None,
        *,
        keep_dims: bool = False,
        name: str | None = None,
    ) -> Value:
        """Reduces along `axes`, by default all."""
        value = self._value(x)
        flags = axis_flags(range(value.ndim) if axes is None else axes, value.ndim, "axes")
        desc = structs.ReduceDesc(name=name, reduction=reduction, axes=flags, keep_dims=keep_dims)
        return self._add("reduce", desc, value)

    def arg_reduce(
        self, x: Operand, axis: int = -1, *, smallest: bool = False, name: str | None = None
    ) -> Value:
        """The int32 index of the first largest, or smallest, element along an axis."""
        desc = structs.ArgReduceDesc(name=name, axis=axis, smallest=smallest)
        return self._add("arg_reduce", desc, x)

    def cumsum(
        self,
        x: Operand,
        axis: int = -1,
        *,
        exclusive: bool = False,
        reverse: bool = False,
        name: str | None = None,
    ) -> Value:
        """Running sums along an axis."""
        desc = structs.CumsumDesc(name=name, axis=axis, exclusive=exclusive, reverse=reverse)
        return self._add("cumsum", desc, x)

    # Moving data

    def pad(
        self, x: Operand, widths: int | Margins, *, value: float = 0.0, name: str | None = None
    ) -> Value:
        """Adds cells of `value`. `widths` has (before, after) for each axis."""
        operand = self._value(x)
        before, after = margins(widths, operand.ndim, "widths")
        desc = structs.PadDesc(name=name, before=before, after=after, value=value)
        return self._add("pad", desc, operand)

    def concat(
        self, inputs: Sequence[Operand], axis: int = -1, *, name: str | None = None
    ) -> Value:
        """Joins tensors along an axis, by default the channels."""
        desc = structs.ConcatDesc(name=name, axis=axis)
        return self._make("concat", ctypes.byref(desc), self._numbers(inputs), len(inputs))

    def reshape(self, x: Operand, shape: Ints, *, name: str | None = None) -> Value:
        """One dimension may be -1, for whatever is left."""
        return self._add("reshape", structs.ReshapeDesc(name=name, shape=c_shape(shape)), x)

    def transpose(self, x: Operand, order: Sequence[int], *, name: str | None = None) -> Value:
        """Axis i of the result is axis order[i] of `x`."""
        value = self._value(x)
        axes = axis_numbers(order, value.ndim, "order")
        if len(axes) != value.ndim:
            raise ArgumentError(f"order must name all {value.ndim} axes, not {order}")
        return self._add("transpose", structs.TransposeDesc(name=name, order=axes), value)

    def slice(
        self,
        x: Operand,
        start: Sequence[int],
        shape: Sequence[int],
        *,
        step: Sequence[int] | None = None,
        name: str | None = None,
    ) -> Value:
        """A tensor of `shape`. Along each axis, its element i is element start + i * step."""
        value, starts = self._value(x), integers(start, "start")
        steps = [nonzero(each, "step") for each in ([1] * len(starts) if step is None else step)]
        if not len(starts) == len(steps) == len(shape) == value.ndim:
            raise ArgumentError(
                f"start, shape and step take a number for each of {value.ndim} axes"
            )
        desc = structs.SliceDesc(name=name, start=starts, step=steps, shape=c_shape(shape))
        return self._add("slice", desc, value)

    def broadcast(self, x: Operand, shape: Ints, *, name: str | None = None) -> Value:
        """Repeats `x` to fill `shape`, as NumPy's broadcast_to does."""
        return self._add("broadcast", structs.BroadcastDesc(name=name, shape=c_shape(shape)), x)

    def gather(
        self,
        x: Operand,
        indices: Operand,
        axis: int = 0,
        *,
        batch_dims: int = 0,
        coordinates: bool = False,
        name: str | None = None,
    ) -> Value:
        """Picks slices along an axis. An index out of range, or negative, raises RangeError."""
        desc = structs.GatherDesc(
            name=name, axis=axis, batch_dims=batch_dims, coordinates=coordinates
        )
        return self._add("gather", desc, x, indices)

    def resize(
        self,
        x: Operand,
        size: Ints,
        *,
        interpolation: Literal["bilinear", "nearest"] = "bilinear",
        align_corners: bool = False,
        half_pixel_centers: bool = False,
        fixed_point: bool = False,
        name: str | None = None,
    ) -> Value:
        """Resamples images to a height and a width, with TensorFlow's options."""
        desc = structs.ResizeDesc(
            name=name,
            size=pair(size, "size"),
            interpolation=interpolation,
            align_corners=align_corners,
            half_pixel_centers=half_pixel_centers,
            fixed_point=fixed_point,
        )
        return self._add("resize", desc, x)
