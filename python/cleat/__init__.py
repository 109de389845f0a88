"""Cleat runs and trains neural networks on any OpenCL device.

scores, = cleat.Model("classifier.tflite")(pictures)
features = cleat.ops.conv2d(pictures, filters, padding="same", activation="relu")
history = cleat.keras.fit(keras_model, x, y, epochs=5)
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from . import ops
from ._fields import decode
from ._library import c
from ._options import Activation
from .context import Context, Device, devices, get_context
from .errors import (
    ArgumentError,
    CompilerError,
    DeviceMemoryError,
    DriverError,
    Error,
    FileError,
    HostMemoryError,
    NoDeviceError,
    RangeError,
    UnsupportedError,
)
from .graph import Graph, Value
from .model import Model, delegate_path
from .plan import Layer, Memory, Plan
from .tensors import Quantisation, TensorInfo
from .train import Step, StepResult, Trainer
from .tuning import Tuning

__all__ = [
    "Activation",
    "ArgumentError",
    "CompilerError",
    "Context",
    "Device",
    "DeviceMemoryError",
    "DriverError",
    "Error",
    "FileError",
    "Graph",
    "HostMemoryError",
    "Layer",
    "Memory",
    "Model",
    "NoDeviceError",
    "Plan",
    "Quantisation",
    "RangeError",
    "Step",
    "StepResult",
    "TensorInfo",
    "Trainer",
    "Tuning",
    "UnsupportedError",
    "Value",
    "delegate_path",
    "devices",
    "get_context",
    "ops",
]

if TYPE_CHECKING:
    from . import keras as keras

    __version__: str
else:

    def __getattr__(name: str) -> Any:
        if name == "keras":  # Keras is optional, and takes seconds to import.
            return importlib.import_module(".keras", __name__)
        if name == "__version__":
            return decode(c.version())
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
