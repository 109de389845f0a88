"""Cleat's own graph and trainer, which need no Keras."""

import statistics
from typing import Any

import cleat
import numpy as np

from ..layers import Array
from .networks import LEARNING_RATE, MOMENTUM, NORM_EPSILON, NORM_MOMENTUM, Lesson
from .turn import Pupil


class GraphKit:
    def __init__(self) -> None:
        self.graph = cleat.Graph()
        self.count = 0

    def name(self) -> str:
        self.count += 1
        return str(self.count)

    def weight(self, values: Array) -> Any:
        return self.graph.weight(values.astype(np.float32), self.name())

    def convolution(self, x: Any, weights: Array, stride: int, pad: int, bias: bool) -> Any:
        operands = [self.weight(weights)] + [self.weight(np.zeros(weights.shape[3]))] * bias
        groups = self.channels(x) // weights.shape[2]
        return self.graph.conv2d(x, *operands, stride=stride, padding=pad, groups=groups)

    def norm(self, x: Any) -> Any:
        zeros, ones = np.zeros(self.channels(x), np.float32), np.ones(self.channels(x), np.float32)
        mean, variance = (self.graph.state(first, name=self.name()) for first in (zeros, ones))
        operands = self.weight(ones), self.weight(zeros), mean, variance
        return self.graph.batch_norm(
            x, *operands, training=True, momentum=NORM_MOMENTUM, epsilon=NORM_EPSILON
        )

    def relu(self, x: Any, six: bool = False) -> Any:
        return self.graph.activation("relu6" if six else "relu", x)

    def add(self, x: Any, y: Any) -> Any:
        return x + y

    def max_pool(self, x: Any, window: int) -> Any:
        padding: Any = "same" if window == 3 else "valid"
        return self.graph.pool2d("max", x, window, stride=2, padding=padding)

    def mean(self, x: Any) -> Any:
        return self.flatten(self.graph.pool2d("average", x))

    def flatten(self, x: Any) -> Any:
        return self.graph.reshape(x, (x.shape[0], -1))

    def dense(self, x: Any, weights: Array) -> Any:
        bias = self.weight(np.zeros(weights.shape[1]))
        return self.graph.gemm(x, self.weight(weights), bias=bias)

    def channels(self, x: Any) -> int:
        return int(x.shape[-1])


def load(lesson: Lesson, device: int) -> Pupil:
    kit, batch = GraphKit(), lesson.shape[0]
    graph = kit.graph
    logits = lesson.logits(kit, graph.input(lesson.shape))
    targets = graph.input((batch,), np.int32)
    trainer = cleat.Trainer("sgd", learning_rate=LEARNING_RATE, momentum=MOMENTUM, device=device)
    loss = graph.loss("sparse_cross_entropy", logits, targets, from_logits=True)
    step = trainer.compile(graph, loss)

    def train(images: Array, classes: Array) -> float:
        losses = []
        for first in range(0, len(images), batch):
            if trainer.in_flight == trainer.STEPS_IN_FLIGHT:
                losses.append(trainer.finish().loss)
            step.start(images[first : first + batch], classes[first : first + batch])
        losses += [trainer.finish().loss for _ in range(trainer.in_flight)]
        return statistics.fmean(losses)

    memory = step.memory
    details = {"device_bytes": memory.weights + memory.scratch + memory.inputs_outputs}
    return Pupil(train, lambda: trainer.read("1"), details)
