"""cuBLAS and cuDNN, through PyTorch's eager mode in strict float32."""

from typing import Any

import torch
import torch.fx
from torch.nn import functional

from ..cases import Case
from ..errors import Unavailable
from ..layers import LINEAR, Add, Array, Classifier, Convolution, Layer, MaxPool, run_layers
from ..turns import Loaded

WARM_UP_RUNS = 10  # cuDNN tries its algorithms in the first, and the clocks rise in the rest.


def describe(device: Any) -> str:
    if device.type != "cuda":
        return str(torch.__version__)
    libraries = f"CUDA {torch.version.cuda}, cuDNN {torch.backends.cudnn.version()}"
    return f"PyTorch {torch.__version__}, {libraries}, on {torch.cuda.get_device_name(device)}"


def load_product(case: Case, device: Any) -> Loaded:
    """As in cleat-bench, the matrices stay on the device."""
    a, b = (torch.from_numpy(matrix).to(device) for matrix in case.inputs)
    product = torch.full_like(a, torch.nan)

    def run() -> list[Any]:
        torch.mm(a, b, out=product)
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return [product]

    return Loaded(describe(device), run, lambda tensor: tensor.cpu().numpy().copy(), WARM_UP_RUNS)


def limited(tensor: Any, limits: tuple[float, float]) -> Any:
    return tensor if limits == LINEAR else tensor.clamp_(*limits)


def load_network(case: Case, device: Any, memory_format: Any) -> Loaded:
    """As in `cleat run`, the images start in pageable host memory, and the logits end there."""

    def arranged(array: Array) -> Any:
        tensor = torch.from_numpy(array)
        if array.ndim < 4:
            return tensor
        return tensor.permute(0, 3, 1, 2).clone(memory_format=memory_format)

    def module_of(layer: Layer) -> Any:
        """Does the layer, with as little Python as it can."""
        match layer:
            case Convolution(stride=stride, padding=padding, limits=limits):
                weights, bias = arranged(layer.weights).to(device), arranged(layer.bias).to(device)
                groups = len(bias) if layer.depthwise else 1
                return lambda image: limited(
                    functional.conv2d(image, weights, bias, stride, padding, 1, groups), limits
                )
            case Add(limits=limits):
                return lambda image, other: limited(image + other, limits)
            case MaxPool():
                return lambda image: functional.max_pool2d(image, 3, 2, ceil_mode=True)
            case Classifier():
                weights, bias = arranged(layer.weights).to(device), arranged(layer.bias).to(device)
                return lambda image: functional.linear(image.mean((2, 3)), weights, bias)

    layers = case.layers or []
    modules = {id(layer): module_of(layer) for layer in layers}
    images = arranged(case.inputs[0])
    # A trace is straight-line Python, so that walking the layers is not in PyTorch's time.
    forward = torch.fx.symbolic_trace(
        lambda image: run_layers(layers, image, lambda layer, *x: modules[id(layer)](*x))
    ).forward

    def run() -> list[Any]:
        with torch.inference_mode():
            return [forward(images.to(device)).cpu().numpy()]

    return Loaded(describe(device), run, warm_up_runs=WARM_UP_RUNS)


def strict_device(name: str, layout: str) -> tuple[Any, Any]:
    """The device, with TF32 off, and the memory format."""
    device = torch.device(name)
    if device.type == "cuda" and not torch.cuda.is_available():
        raise Unavailable(f"PyTorch {torch.__version__} finds no CUDA device")
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    return device, torch.channels_last if layout == "channels last" else torch.contiguous_format


def load(case: Case, setting: tuple[str, str]) -> Loaded:
    device, memory_format = strict_device(*setting)
    if case.layers is None:
        return load_product(case, device)
    return load_network(case, device, memory_format)
