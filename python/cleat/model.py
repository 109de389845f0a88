"""Running TFLite and Darknet models."""

from __future__ import annotations

import ctypes
import os

from numpy.typing import ArrayLike

from . import _structs
from ._cache import PlanCache
from ._fields import Path, decode, encode_path
from ._library import c, shared_library
from ._turns import Handle
from .context import Place, Precision, get_context
from .errors import UnsupportedError
from .plan import Plan
from .tensors import Array, as_array, c_shape, input_labels, read_infos, read_shape

Shapes = tuple[tuple[int, ...], ...]
# Enough for a full batch and a short last one to alternate without compiling.
_PLANS_KEPT = 2


def delegate_path() -> str:
    """The library to give to TensorFlow Lite's or LiteRT's `load_delegate`."""
    return str(shared_library("libcleat_delegate"))


class Model:
    """A .tflite file, or a Darknet .cfg with its `weights`, on an OpenCL device.

    Call it with an array for each input, to get a list of its outputs. It compiles at the first
    call, and again for other shapes. `inputs` and `outputs` describe the file's own tensors, and
    `input_signatures` has -1 on the axes that the file leaves open.
    """

    def __init__(
        self,
        path: Path,
        weights: Path | None = None,
        *,
        device: Place = None,
        precision: Precision | None = None,
    ) -> None:
        desc = _structs.ModelDesc(
            path=encode_path(path), weights_path=None if weights is None else encode_path(weights)
        )
        self.path = os.fsdecode(path)
        handle = self._handle = Handle(c.model_open, ctypes.byref(desc)).owned(c.model_destroy)
        info = _structs.ModelInfo.from_address(c.model_describe(handle))
        if info.unsupported_count:
            lines = [decode(c.model_unsupported(handle, i)) for i in range(info.unsupported_count)]
            raise UnsupportedError("\n  ".join([f"{self.path} needs what Cleat lacks:", *lines]))
        self.inputs = read_infos(c.model_input, handle, info.input_count)
        self.outputs = read_infos(c.model_output, handle, info.output_count)
        self.input_signatures = tuple(
            read_shape(_structs.Shape.from_address(c.model_input_signature(handle, index)))
            for index in range(info.input_count)
        )
        self.context = get_context(device, precision)
        self._plans: PlanCache[Shapes] = PlanCache(_PLANS_KEPT)

    def __repr__(self) -> str:
        return f"<cleat.Model {self.path!r} on {self.context.device.name!r}>"

    def _compile(self, shapes: Shapes) -> Plan:
        own = shapes == tuple(info.shape for info in self.inputs)
        wanted = None if own else (_structs.Shape * len(shapes))(*map(c_shape, shapes))
        context = self.context
        return context._turns.run(
            lambda: Plan(context, c.model_compile, context._handle, self._handle, wanted)
        )

    def __call__(self, *arrays: ArrayLike) -> list[Array]:
        labels = input_labels(self.inputs, len(arrays))
        inputs = [
            as_array(array, info.dtype, label)
            for array, info, label in zip(arrays, self.inputs, labels)
        ]
        shapes = tuple(array.shape for array in inputs)
        return self._plans.get(shapes, lambda: self._compile(shapes))(*inputs)

    def reset(self) -> None:
        """Makes a recurrent model forget its earlier calls."""
        for plan in self._plans.plans():
            plan.reset()
