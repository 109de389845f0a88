"""Plans: graphs that are compiled for one context, and ready to run."""

from __future__ import annotations

import ctypes
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _structs
from ._fields import decode
from ._library import c
from ._turns import Handle, was_short
from .context import Context
from .tensors import Array, fitted, input_labels, pointers, read_infos, read_shape


class Memory(NamedTuple):
    """Device memory, in bytes."""

    weights: int
    scratch: int
    inputs_outputs: int
    largest_buffer: int
    buffer_count: int


class Layer(NamedTuple):
    """An operator with all that was fused into it, and the kernel that runs it."""

    name: str
    op: str
    variant: str
    shape: tuple[int, ...]


def read_memory(measure: Callable[..., Any], *arguments: Any) -> Memory:
    info = _structs.MemoryInfo()
    measure(*arguments, ctypes.byref(info))
    return Memory(**info.as_dict())


def _read_layer(address: int) -> Layer:
    info = _structs.LayerInfo.from_address(address)
    names = decode(info.name), decode(info.op), decode(info.variant)
    return Layer(*names, read_shape(info.output_shape))


class Compiled:
    """What a plan and a training step have in common. `create` is called in the context's turn."""

    def __init__(self, context: Context, create: Callable[..., Any], *arguments: Any) -> None:
        self.context = context
        handle = self._handle = Handle(create, *arguments).owned(c.plan_destroy, context._turns)
        self.inputs = read_infos(c.plan_input, handle, c.plan_input_count(handle))
        self.outputs = read_infos(c.plan_output, handle, c.plan_output_count(handle))
        self.memory = read_memory(c.plan_memory, handle)
        self._short = False

    @property
    def layers(self) -> list[Layer]:
        def read() -> list[Layer]:
            count = c.plan_layer_count(self._handle)
            return [_read_layer(c.plan_layer(self._handle, index)) for index in range(count)]

        return self.context._turns.run(read, short=True)

    def _fit_inputs(self, arrays: Sequence[ArrayLike]) -> list[Array]:
        labels = input_labels(self.inputs, len(arrays))
        return [fitted(*each) for each in zip(arrays, self.inputs, labels)]

    def _new_outputs(self) -> list[Array]:
        return [np.empty(info.shape, info.dtype) for info in self.outputs]


class Plan(Compiled):
    """What Graph.compile gives. Call it with an array for each input, to get its outputs."""

    def __call__(self, *arrays: ArrayLike) -> list[Array]:
        inputs, outputs = self._fit_inputs(arrays), self._new_outputs()

        def run() -> None:
            start = time.monotonic()
            c.plan_run_host(self._handle, pointers(inputs), pointers(outputs))
            self._short = was_short(start)

        self.context._turns.run(run, short=self._short)
        return outputs

    def reset(self) -> None:
        """Gives each state its first value again."""
        self.context._turns.run(lambda: c.plan_reset(self._handle))
