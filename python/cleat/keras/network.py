"""A model as a flat list of calls, with nested models opened out, and that list as a graph."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np
from keras.src.models import Functional

from .builder import Builder
from .layers import LAYERS, known_base, lower_layer
from .operations import find_operation
from .tensors import Tensor


@dataclass(eq=False)
class Slot:
    """A tensor of one call. A model that is called twice has two slots for each of its tensors."""

    dtype: str
    rank: int


@dataclass
class Call:
    operation: Any  # A layer or an operation, or None for the input of a nested model.
    args: Any  # These two have slots in place of tensors.
    kwargs: dict[str, Any]
    results: list[Slot]
    training: bool = False

    def moves_statistics(self) -> bool:
        layer = self.operation
        is_norm = isinstance(layer, keras.layers.BatchNormalization)
        return bool(is_norm and self.training and layer.trainable)


@dataclass
class Network:
    training: bool
    inputs: list[Slot] = field(default_factory=list)
    outputs: list[Slot] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    models: list[Any] = field(default_factory=list)


def functional_of(model: Any) -> Any:
    """The Functional model that computes this one, or None."""
    if isinstance(model, keras.Sequential):
        return model._functional
    return model if isinstance(model, Functional) else None


def flat_inputs(functional: Any, x: Any) -> list[Any]:
    """The parts of `x` in the order of the model's inputs."""
    wanted = functional._inputs_struct
    try:
        if isinstance(x, dict) and isinstance(wanted, dict):
            x = {name: x[name] for name in wanted}
        elif isinstance(x, dict):
            x = [x[tensor.name] for tensor in functional.inputs]
    except KeyError as error:
        raise ValueError(f"the data has no input {error}: its keys are {list(x)}") from None
    if isinstance(wanted, dict) and not isinstance(x, dict) and list(wanted) != sorted(wanted):
        raise ValueError(f"give the inputs as a dict, with the keys {list(wanted)}")
    parts: list[Any] = keras.tree.flatten(x)
    if len(parts) != len(functional.inputs):
        raise ValueError(
            f'model "{functional.name}" has {len(functional.inputs)} inputs, '
            f"but the data has {len(parts)}"
        )
    return parts


def with_rank(shape: Sequence[int], rank: int) -> tuple[int, ...]:
    """A model's input may gain or lose a last axis of size 1."""
    if len(shape) == rank + 1 and shape[-1] == 1:
        return tuple(shape[:-1])
    return (*shape, 1) if len(shape) == rank - 1 else tuple(shape)


@functools.cache
def training_argument() -> tuple[bool, bool]:
    """Whether this Keras obeys a layer's `training=False`, and keeps it for the layers after.

    Its versions differ in both, so it is asked.
    """
    seen = []

    class Probe(keras.layers.Layer):  # type: ignore[misc]
        def call(self, x: Any, training: Any = None) -> Any:
            seen.append(training)
            return x

    x = keras.Input((1,), name="input")
    y = Probe(name="second")(Probe(name="first")(x, training=False))
    keras.Model(x, y, name="probe")(np.zeros((1, 1), np.float32), training=True)
    return not seen[-2], not seen[-1]


class Flattener:
    def __init__(self, training: bool) -> None:
        self.network = Network(training)
        self.training = training  # As the next layer would inherit it.

    def model(self, model: Any, inputs: list[Slot], intended: bool) -> list[Slot]:
        self.network.models.append(model)
        functional = functional_of(model)
        slots = {id(tensor): slot for tensor, slot in zip(functional.inputs, inputs)}
        for _, nodes in sorted(functional._nodes_by_depth.items(), reverse=True):
            for node in nodes:
                if node.operation is None or all(id(y) in slots for y in node.outputs):
                    continue
                args, kwargs = node.arguments.fill_in(slots)
                results = self.node(node, args, dict(kwargs), intended)
                slots.update(zip(map(id, node.outputs), results))
        return [slots[id(tensor)] for tensor in functional.outputs]

    def node(self, node: Any, args: Any, kwargs: dict[str, Any], intended: bool) -> list[Slot]:
        operation, inherited = node.operation, self.training
        if isinstance(operation, keras.Layer) and not args and "inputs" in kwargs:
            args = (kwargs.pop("inputs"),)
        asked, lasts = kwargs.pop("training", None), False
        if asked is not None:
            obeyed, lasts = training_argument()
            if obeyed:
                self.training = intended = bool(asked)
        kwargs = {name: value for name, value in kwargs.items() if value is not None}
        nested = functional_of(operation)
        if nested is not None and len(args) == 1 and not kwargs:
            inputs = [slot_for(tensor) for tensor in nested.inputs]
            for given, slot in zip(flat_inputs(nested, args[0]), inputs):
                self.network.calls.append(Call(None, (given,), {}, [slot]))
            results = self.model(operation, inputs, intended)
        else:
            results = [slot_for(tensor) for tensor in node.outputs]
            self.network.calls.append(Call(operation, args, kwargs, results, self.training))
            if self.training != intended:
                warn_of_mode(operation, self.training)
        if asked is not None and not lasts:
            self.training = inherited
        return results


def warn_of_mode(layer: Any, training: bool) -> None:
    is_norm = isinstance(layer, keras.layers.BatchNormalization) and layer.trainable
    if is_norm or isinstance(layer, keras.layers.Dropout):
        warnings.warn(
            f'layer "{layer.name}" runs with training={training}, because Keras '
            f"{keras.__version__} carries an earlier layer's `training` argument forward",
            stacklevel=1,
        )


def slot_for(tensor: Any) -> Slot:
    return Slot(tensor.dtype, len(tensor.shape))


def flatten(model: Any, training: bool) -> Network:
    flattener = Flattener(training)
    network = flattener.network
    network.inputs = [slot_for(tensor) for tensor in functional_of(model).inputs]
    network.outputs = flattener.model(model, network.inputs, training)
    return network


def lower(builder: Builder, network: Network, inputs: Sequence[Tensor]) -> list[Tensor]:
    tensors = {slot: x.cast(slot.dtype) for slot, x in zip(network.inputs, inputs)}
    for call in network.calls:
        results = keras.tree.flatten(lower_call(builder, call, tensors))
        tensors.update(zip(call.results, results))
    return [tensors[slot] for slot in network.outputs]


def lower_call(builder: Builder, call: Call, tensors: dict[Slot, Tensor]) -> Any:
    operation, result = call.operation, call.results[0]
    if operation is None:
        x = tensors[call.args[0]].cast(result.dtype)
        return x.reshape(*with_rank(x.shape, result.rank))
    builder.name, builder.training = operation.name, call.training
    base = known_base(operation)
    promotes = result.dtype.startswith("float") and not (base and LAYERS[base].takes_integers)

    def fill(argument: Any) -> Any:
        if not isinstance(argument, Slot):
            return builder.constant(argument) if base else argument
        return tensors[argument].cast("float32") if promotes else tensors[argument]

    args, kwargs = keras.tree.map_structure(fill, (call.args, call.kwargs))
    if base:
        return lower_layer(builder, LAYERS[base], operation, args[0])
    row = find_operation(operation)
    assert row, "the survey refuses all others"
    return row.lower(*args, **kwargs, **{n: getattr(operation, n) for n in row.options.split()})
