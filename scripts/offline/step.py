"""Starts one training step of a network with the usual kinds of layer, for a recording."""

import itertools
from typing import Any

import cleat
import numpy as np

BATCH, CLASSES, WORDS = 16, 100, 40


class Network:
    def __init__(self) -> None:
        self.graph = cleat.Graph()
        self.names = map(str, itertools.count())
        self.counter = self.graph.counter("steps")

    def weight(self, *shape: int) -> Any:
        return self.graph.weight(np.ones(shape, np.float32), next(self.names), l2=1e-4)

    def conv(self, x: Any, filters: int, window: int, stride: int = 1, groups: int = 1) -> Any:
        weights = self.weight(window, window, x.shape[-1] // groups, filters)
        return self.graph.conv2d(x, weights, stride=stride, padding="same", groups=groups)

    def norm(self, x: Any) -> Any:
        scale, shift = self.weight(x.shape[-1]), self.weight(x.shape[-1])
        return self.graph.batch_norm(x, scale, shift, training=True)

    def residual_stages(self, x: Any) -> Any:
        graph = self.graph
        x = graph.activation("relu", self.norm(self.conv(x, 64, 7, 2)))
        x = graph.pool2d("max", x, 3, stride=2, padding="same")
        for channels in 128, 256, 512:
            y = graph.activation("relu", self.norm(self.conv(x, channels, 3, 2)))
            y = self.norm(self.conv(y, channels, 3)) + self.conv(x, channels, 1, 2)
            x = graph.activation("relu", y)
        return x

    def mobile_stages(self, x: Any) -> Any:
        x = self.conv(x, 24, 3, 2)
        for window, stride, activation in (3, 1, "relu6"), (3, 2, "hard_swish"), (5, 2, "silu"):
            x = self.graph.activation(activation, self.norm(self.conv(x, 96, 1)))
            x = self.graph.activation(activation, self.norm(self.conv(x, 96, window, stride, 96)))
            x = self.norm(self.conv(x, 24, 1))
        return x

    def autoencoder(self, x: Any) -> Any:
        graph = self.graph
        for channels in 5, 19:
            x = graph.activation("relu", self.conv(x, channels, 3) + self.weight(channels))
            x = graph.pool2d("max", x, 2)
        x = graph.resize(graph.pool2d("average", x, 2), x.shape[1:3])
        return graph.transposed_conv2d(x, self.weight(4, 4, 8, 19), stride=2, activation="tanh")

    def text(self, words: Any) -> Any:
        graph = self.graph
        x = graph.layer_norm(graph.gather(self.weight(5000, 64), words), self.weight(64))
        x = graph.dropout(graph.activation("gelu", x @ self.weight(64, 64)), self.counter, rate=0.1)
        return graph.softmax(graph.reshape(x, (BATCH, 1, WORDS, 64)))


def main() -> None:
    net = Network()
    graph = net.graph
    images, words = graph.input((BATCH, 112, 112, 3)), graph.input((BATCH, WORDS), "int32")
    ends = net.residual_stages(images), net.mobile_stages(images), net.autoencoder(images)
    features = graph.concat([graph.pool2d("average", x) for x in (*ends, net.text(words))])
    logits = graph.reshape(features, (BATCH, -1)) @ net.weight(features.shape[-1], CLASSES)
    targets = graph.input((BATCH,), "int32")
    loss = graph.loss("sparse_cross_entropy", logits, targets, from_logits=True)
    step = cleat.Trainer("adam", clipping="norm", clip=1).compile(graph, loss)
    step.start(*(np.zeros(port.shape, port.dtype) for port in step.inputs))


if __name__ == "__main__":
    main()
