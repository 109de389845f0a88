"""The random choices that every source of models makes."""

import math

import numpy as np

# On, beside and far from the widths of vectors and tiles.
SIZES = (1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17, 24, 31, 32, 33, 64, 67)
MOST_ELEMENTS = 1500


class UnsuitableError(Exception):
    """What was drawn makes no fair test, and is to be drawn again."""


def require(condition, reason="unsuitable operands"):
    if not condition:
        raise UnsuitableError(reason)


class Draws:
    """Plain Python values from a seed, since TensorFlow's attributes refuse NumPy's scalars."""

    def __init__(self, *seed):
        self.random = np.random.default_rng(seed)

    def chance(self, probability=0.5):
        return bool(self.random.random() < probability)

    def between(self, low, high):
        """An integer, with both ends included."""
        return int(self.random.integers(low, high + 1))

    def real(self, low, high):
        return float(self.random.uniform(low, high))

    def one_of(self, choices):
        choices = list(choices)
        require(choices)
        return choices[self.between(0, len(choices) - 1)]

    def weighted(self, weights):
        return self.one_of(key for key, weight in weights.items() for _ in range(weight))

    def pair(self, low, high):
        """For height and width, which are equal half of the time."""
        first = self.between(low, high)
        return [first, first if self.chance() else self.between(low, high)]

    def sizes(self, rank):
        shape = [self.one_of(SIZES) for _ in range(rank)]
        while math.prod(shape) > MOST_ELEMENTS:
            axis = self.between(0, rank - 1)
            shape[axis] = (shape[axis] + 1) // 2
        return shape

    def axis(self, rank):
        return self.between(-rank, rank - 1)

    def axes(self, rank):
        chosen = self.random.permutation(rank)[: self.between(1, rank)]
        return [int(axis) - rank * self.chance(0.3) for axis in chosen]

    def uniform(self, shape, low=-3.0, high=3.0):
        return np.asarray(self.random.uniform(low, high, shape), np.float32)

    def normal(self, shape, deviation=1.0):
        return np.asarray(self.random.normal(0, deviation, shape), np.float32)

    def integers(self, shape, low, high, dtype=np.int32):
        return np.asarray(self.random.integers(low, high + 1, shape), dtype)
