"""Steps with operators that Cleat is not expected to have. Each gives float32 to later steps."""

import numpy as np
import tensorflow as tf


def vector(g):
    return g.apply(lambda x: tf.reshape(x, [-1]), g.pick(low=1), exact=True)


def conv_3d(g):
    x = g.pick(low=1, high=4)
    weights = g.weights([1, 1, 1, x.shape[-1], 3], x, x.shape[-1])
    shape = [1] * (5 - x.rank) + x.shape
    return g.apply(lambda x: tf.nn.conv3d(tf.reshape(x, shape), weights, [1] * 5, "SAME"), x)


def top_k(g):
    return g.apply(lambda x: tf.math.top_k(x, 2).values, g.pick(low=1))


def segment_sum(g):
    x = vector(g)
    segments = g.integers(x.shape, 0, 2)
    return g.apply(lambda x: tf.math.unsorted_segment_sum(x, segments, 3), x)


def scatter(g):
    x = vector(g)
    size = 2 * x.shape[0]
    positions = g.random.permutation(size)[: size // 2, None].astype(np.int32)
    return g.apply(lambda x: tf.scatter_nd(positions, x, [size]), x)


def reverse_sequence(g):
    x = g.pick(low=2)
    lengths = g.integers(x.shape[:1], 1, x.shape[1])
    return g.apply(lambda x: tf.reverse_sequence(x, lengths, 1, 0), x)


def diagonal(g):
    return g.apply(tf.linalg.diag, g.pick(low=1, high=3))


STEPS = [conv_3d, top_k, segment_sum, scatter, reverse_sequence, diagonal]
