"""tinygrad's OpenCL back end, under its JIT. BEAM in the environment turns on its search."""

import math
import os
from importlib.metadata import version
from typing import Any

from ..cases import Case
from ..layers import Add, Classifier, Convolution, Layer, MaxPool, run_layers
from ..turns import Loaded
from . import channels_first


def limited(tensor: Any, limits: tuple[float, float]) -> Any:
    low, high = limits
    tensor = tensor.maximum(low) if math.isfinite(low) else tensor
    return tensor.minimum(high) if math.isfinite(high) else tensor


def load(case: Case, _device: str) -> Loaded:
    os.environ["DEV"] = "CL"
    from tinygrad import Tensor, TinyJit

    layers = case.layers or []
    constants = {
        id(layer): [
            Tensor(channels_first(array) if array.ndim == 4 else array).realize()
            for array in (layer.weights, layer.bias)
        ]
        for layer in layers
        if isinstance(layer, Convolution | Classifier)
    }

    def apply(layer: Layer, image: Any, other: Any = None) -> Any:
        match layer:
            case Convolution(stride=stride, padding=padding):
                groups = len(layer.bias) if layer.depthwise else 1
                sums = image.conv2d(*constants[id(layer)], groups, stride, padding=padding)
                return limited(sums, layer.limits)
            case Add():
                return limited(image + other, layer.limits)
            case MaxPool():
                return image.max_pool2d(3, 2, ceil_mode=True)
            case Classifier():
                weights, bias = constants[id(layer)]
                return image.mean((2, 3)).linear(weights.T, bias)

    forward = TinyJit(lambda images: run_layers(layers, images, apply).realize())
    images = channels_first(case.inputs[0])
    # The JIT records the second run, and replays it from the third.
    return Loaded(version("tinygrad"), lambda: [forward(Tensor(images)).numpy()])
