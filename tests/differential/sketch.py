"""A random graph that is computed as it grows, so each step can see the numbers it will get."""

import math
from dataclasses import dataclass

import formats
import numpy as np
import tensorflow as tf
from draws import MOST_ELEMENTS, Draws, UnsuitableError, require
from verdicts import FEWEST_FOR_A_MEAN

REAL = ("float32",)
INTEGER = ("int32", "int64")
NUMBER = REAL + INTEGER
BOOL = ("bool",)
ANY = NUMBER + BOOL
RANKS = {0: 1, 1: 3, 2: 5, 3: 5, 4: 8, 5: 2, 6: 2}

# Rounding moves a float32 result by about 1e-6 of its tensor's largest magnitude.
CLEARANCE = 1e-4


@dataclass(eq=False)
class Value:
    data: np.ndarray
    placeholder: np.ndarray  # The data when an open batch is 1.
    exact: bool = True  # Every correct implementation gives the same bits.
    final: bool = False  # No later step may read it.

    @property
    def shape(self):
        return list(self.data.shape)

    @property
    def rank(self):
        return self.data.ndim

    @property
    def dtype(self):
        return self.data.dtype.name

    @property
    def open(self):
        return self.data.shape != self.placeholder.shape


@dataclass
class Node:
    function: object
    operands: tuple
    results: list


def as_list(results):
    return list(results) if isinstance(results, list | tuple) else [results]


def evaluate(function, arrays):
    try:
        return [np.asarray(each) for each in as_list(function(*map(tf.constant, arrays)))]
    except (tf.errors.OpError, ValueError) as error:
        raise UnsuitableError("TensorFlow refused the operands") from error


def is_tame(value):
    """Whether a value can feed any step without cancellation or overflow deciding the result."""
    data = value.data
    if value.dtype != "float32":
        return data.size == 1 or data.min() != data.max()
    largest = np.abs(data).max()
    return 0.05 < largest < 20 and (data.size == 1 or data.std() > largest / 20)


class Sketch(Draws):
    """Steps `pick` values, make operands to go with them, and `apply` TensorFlow's functions."""

    def begin(self, form, dtype, batch):
        """`dtype` is for the first input. `batch` is what an open batch is resized to, or None."""
        self.form, self.dtype, self.batch = form, dtype, batch
        self.quantised = form in formats.QUANTISED
        self.inputs, self.nodes, self.readable, self.kept = [], [], [], []

    def attempt(self, step):
        """Adds a step, or nothing if it does not suit the values at hand."""
        lists = (self.inputs, self.nodes, self.readable, self.kept)
        lengths = [len(each) for each in lists]
        try:
            results = as_list(step(self))
            for value in results:
                require(value.data.size == 1 or np.unique(value.data).size > 1)
                require(not self.quantised or value.data.size >= FEWEST_FOR_A_MEAN)
        except UnsuitableError:
            for each, length in zip(lists, lengths, strict=True):
                del each[length:]
            return False
        self.readable += [value for value in results if not value.final and is_tame(value)]
        return True

    # ---- Operands ----

    def input(self, data):
        data = np.asarray(data)
        is_open = data.ndim > 0 and data.shape[0] == self.batch
        self.inputs.append(Value(data, data[:1] if is_open else data))
        return self.inputs[-1]

    def constant(self, data):
        return Value(np.asarray(data), np.asarray(data))

    def operand(self, data):
        return self.input(data) if self.chance() else self.constant(data)

    def shape(self, low=0, high=6):
        rank = self.weighted({rank: RANKS[rank] for rank in range(low, high + 1)})
        if rank == 4 and self.chance(0.7):
            shape = [self.one_of([1, 1, 2, 3]), *self.pair(1, 12), self.channels()]
        else:
            shape = self.sizes(rank)
        return [self.batch, *shape[1:]] if self.batch and rank else shape

    def channels(self):
        # The converter leaves weights of fewer than 1024 elements in float32.
        return self.between(16, 48) if self.form == "dynamic" else self.sizes(1)[0]

    def data(self, shape, dtype="float32"):
        if dtype == "bool":
            return self.integers(shape, 0, 1, dtype)
        if dtype == "float32":
            return self.uniform(shape, self.real(-3, -0.5), self.real(0.5, 3))
        # The larger limits are beyond what float32, and then int32, can hold.
        limit = self.one_of([5, 5, 100, 2**27 if dtype == "int32" else 2**55])
        return self.integers(shape, -limit, limit, dtype)

    def grid(self, shape):
        """Quarters: they tie with one another and with whole numbers, in float16 too."""
        return np.asarray(self.integers(shape, -12, 12) / 4, np.float32)

    def weights(self, shape, x, fan_in):
        """Scaled so that sums of `fan_in` products with x have a variance near 1."""
        weights = self.normal(shape, 1 / math.sqrt(fan_in * np.mean(x.data**2)))
        if self.form == "sparse":
            block = self.one_of([1, 4])
            kept = self.uniform([*shape[:-2], -(-shape[-2] // block), shape[-1]], 0, 1) < 0.25
            weights *= 2 * kept.repeat(block, -2)[..., : shape[-2], :]
        return weights

    def pick(self, dtypes=REAL, low=0, high=6, where=lambda value: True, fresh=None):
        """A value of rank `low` to `high`. The first step gets an input, from fresh(shape)."""
        if not self.nodes:
            shape = self.shape(low, high)
            dtype = self.dtype if self.dtype in dtypes else self.one_of(dtypes)
            use_fresh = fresh and dtype == "float32"
            value = self.input(fresh(shape) if use_fresh else self.data(shape, dtype))
            require(where(value) and is_tame(value))
            self.readable.append(value)
            return value
        suitable = [
            value
            for value in self.readable
            if value.dtype in dtypes and low <= value.rank <= high and where(value)
        ]
        return self.one_of(suitable[-1:] if self.chance(0.7) else suitable)

    def image(self, dtypes=REAL, where=lambda value: True):
        return self.pick(dtypes, 4, 4, where)

    def broadcast_shape(self, x):
        """A shape that broadcasts with x's: equal, smaller, or larger on some axes."""
        if self.chance(0.35):
            return x.shape
        shape = [self.between(2, 4) if size == 1 and self.chance(0.3) else size for size in x.shape]
        shape = [1 if self.chance(0.35) else size for size in shape]
        if x.rank < 6 and not x.open and self.chance(0.1):
            return [self.between(1, 3), *shape]
        return shape[self.between(0, x.rank) if self.chance() else 0 :]

    def twin(self, x):
        """A value of x's shape and type: one from the graph, which may be x, or a new one."""
        alike = [each for each in self.readable if (each.shape, each.dtype) == (x.shape, x.dtype)]
        if alike and self.chance(0.7 if len(alike) > 1 else 0.15):
            return self.one_of(alike)
        return (self.input if x.open else self.operand)(self.data(x.shape, x.dtype))

    def partner(self, x):
        shape = self.broadcast_shape(x)
        return self.twin(x) if shape == x.shape else self.operand(self.data(shape, x.dtype))

    def is_clear(self, value, distances):
        """Whether rounding cannot carry a value over a discontinuity that is `distances` away."""
        if value.exact:
            return True
        is_known = self.form == "float32"  # In other forms the model's numbers are not these.
        return is_known and np.min(distances) > CLEARANCE * np.abs(value.data).max()

    # ---- Results ----

    def apply(self, function, *operands, exact=False, final=False):
        """`exact` says that the function does no rounding of its own."""
        results = evaluate(function, [value.data for value in operands])
        placeholders = results
        if any(value.open for value in operands):
            placeholders = evaluate(function, [value.placeholder for value in operands])
        exact = exact and not self.quantised and all(value.exact for value in operands)
        values = []
        for data, placeholder in zip(results, placeholders, strict=True):
            require(0 < data.size <= 16 * MOST_ELEMENTS and placeholder.size and data.ndim <= 6)
            value = Value(data, placeholder, exact or data.dtype.kind in "biu", final)
            value.final |= value.open and data.shape != (self.batch, *placeholder.shape[1:])
            values.append(value)
        self.nodes.append(Node(function, operands, values))
        return values[0] if len(values) == 1 else values

    def arithmetic(self, function, *operands):
        """As apply(), but integers must not overflow: TFLite leaves that undefined."""
        if operands[0].dtype in INTEGER:
            magnitudes = [np.abs(value.data).astype(np.float64) for value in operands]
            reach = np.abs(evaluate(function, magnitudes)[0]).max() + sum(map(np.max, magnitudes))
            require(reach < np.iinfo(operands[0].dtype).max / 2)
        return self.apply(function, *operands)

    def keep(self, value):
        """Makes an output of a value that later steps read."""
        if value not in self.inputs and value not in self.kept:
            self.kept.append(value)

    def convert(self):
        """Returns the model and its inputs."""
        read = {operand for node in self.nodes for operand in node.operands}
        results = [value for node in self.nodes for value in node.results]
        outputs = [value for value in results if value not in read or value in self.kept]
        inputs = [value for value in self.inputs if value in read]

        def replay(*arguments):
            tensors = dict(zip(inputs, arguments, strict=True))
            for node in self.nodes:
                operands = [
                    tensors[x] if x in tensors else tf.constant(x.data) for x in node.operands
                ]
                tensors.update(zip(node.results, as_list(node.function(*operands)), strict=True))
            return [tensors[value] for value in outputs]

        specs = [
            tf.TensorSpec([None, *x.shape[1:]] if x.open else x.shape, x.dtype, f"x{number}")
            for number, x in enumerate(inputs)
        ]
        try:
            function = tf.function(replay, autograph=False).get_concrete_function(*specs)
        except ValueError as error:
            raise UnsuitableError("TensorFlow refused the operands") from error
        converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
        return formats.convert(self, converter, self.form, [value.data for value in inputs])
