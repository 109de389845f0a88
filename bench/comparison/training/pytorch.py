"""PyTorch's eager mode, in strict float32."""

from typing import Any

import torch
import torch.fx
from torch import nn
from torch.nn import functional

from ..layers import Array
from ..peers.pytorch import describe, strict_device
from .networks import LEARNING_RATE, MOMENTUM, NORM_EPSILON, NORM_MOMENTUM, Lesson
from .turn import Pupil


class TorchKit:
    """Writes the calls into a graph, so that a step runs as little Python as it can."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.modules = nn.Sequential()
        self.graph = torch.fx.Graph()
        self.images = self.graph.placeholder("images")
        self.samples = {self.images: torch.zeros(2, shape[3], shape[1], shape[2])}

    def layer(self, module: Any, x: Any, weights: Any = None) -> Any:
        if weights is not None:
            module.weight.data.copy_(weights)
        if getattr(module, "bias", None) is not None:
            module.bias.data.zero_()
        y = self.graph.call_module(str(len(self.modules)), (x,))
        self.modules.append(module)
        self.samples[y] = module(self.samples[x]).detach()
        return y

    def call(self, function: Any, *operands: Any, **options: Any) -> Any:
        y = self.graph.call_function(function, operands, options)
        self.samples[y] = function(*(self.samples[x] for x in operands), **options)
        return y

    def convolution(self, x: Any, weights: Array, stride: int, pad: int, bias: bool) -> Any:
        window, _, inputs, outputs = weights.shape
        channels = self.channels(x)
        module = nn.Conv2d(channels, outputs, window, stride, pad, 1, channels // inputs, bias)
        return self.layer(module, x, torch.from_numpy(weights).permute(3, 2, 0, 1))

    def norm(self, x: Any) -> Any:
        return self.layer(nn.BatchNorm2d(self.channels(x), NORM_EPSILON, 1 - NORM_MOMENTUM), x)

    def relu(self, x: Any, six: bool = False) -> Any:
        return self.layer((nn.ReLU6 if six else nn.ReLU)(inplace=True), x)

    def add(self, x: Any, y: Any) -> Any:
        return self.call(torch.add, x, y)

    def max_pool(self, x: Any, window: int) -> Any:
        return self.layer(nn.MaxPool2d(window, 2, ceil_mode=window == 3), x)

    def mean(self, x: Any) -> Any:
        return self.call(torch.mean, x, dim=(2, 3))

    def flatten(self, x: Any) -> Any:
        return self.call(torch.flatten, self.call(torch.permute, x, dims=(0, 2, 3, 1)), start_dim=1)

    def dense(self, x: Any, weights: Array) -> Any:
        return self.layer(nn.Linear(*weights.shape), x, torch.from_numpy(weights).T)

    def channels(self, x: Any) -> int:
        return int(self.samples[x].shape[1])


def load(lesson: Lesson, setting: tuple[str, str], double: bool = False) -> Pupil:
    device, memory_format = strict_device(*setting)
    kit, batch = TorchKit(lesson.shape), lesson.shape[0]
    kit.graph.output(lesson.logits(kit, kit.images))
    dtype = torch.float64 if double else torch.float32
    model = torch.fx.GraphModule(kit.modules, kit.graph)
    model.to(device, dtype, memory_format=memory_format)
    optimiser = torch.optim.SGD(model.parameters(), LEARNING_RATE, MOMENTUM)

    def train(images: Array, classes: Array) -> float:
        """As for Cleat, each batch starts in pageable host memory."""
        losses = []
        for first in range(0, len(images), batch):
            x = torch.from_numpy(images[first : first + batch]).to(device, dtype)
            x = x.permute(0, 3, 1, 2)
            y = torch.from_numpy(classes[first : first + batch]).to(device, torch.int64)
            optimiser.zero_grad()
            loss = functional.cross_entropy(model(x.contiguous(memory_format=memory_format)), y)
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        return float(torch.stack(losses).mean())

    def first_filter() -> Any:
        return kit.modules[0].weight.detach().permute(2, 3, 1, 0).cpu().numpy().copy()

    return Pupil(train, first_filter, {"version": describe(device)})
