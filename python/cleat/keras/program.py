"""One step's graph, for batches of one shape: the model, its loss and what the host gets back."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any

import keras
import numpy as np

from ..errors import ArgumentError
from ..graph import Value
from ..tensors import Array, as_array
from .builder import Builder, State, penalty
from .data import Batch
from .losses import Term, find_terms, lower_loss
from .network import flat_inputs, functional_of, lower, with_rank
from .survey import Survey
from .tensors import DEVICE_TYPES, Tensor


def check_sizes(tensor: Any, shape: tuple[int, ...], given: tuple[int, ...]) -> None:
    """`shape` is what the `given` one has become."""
    sizes = zip(shape[1:], tensor.shape[1:])
    if len(shape) != len(tensor.shape) or any(b not in (a, None) for a, b in sizes):
        raise ArgumentError(
            f'input "{tensor.name}" has the shape {tensor.shape}, but a batch has {given}'
        )


def input_arrays(model: Any, x: Any) -> list[Array]:
    """The model's inputs in order, in the types and ranks in which they go to the device."""
    functional, arrays = functional_of(model), []
    for tensor, part in zip(functional.inputs, flat_inputs(functional, x)):
        array, what = np.asarray(part), f'input "{tensor.name}"'
        if array.dtype.kind not in "biuf":
            raise ArgumentError(f"{what} must hold real numbers, not {array.dtype}")
        shape = with_rank(array.shape, len(tensor.shape))
        # As in Keras, a Sequential model leaves the sizes for its layers to check.
        if functional is model or len(shape) != len(tensor.shape):
            check_sizes(tensor, shape, array.shape)
        # Bytes become floats on the device, so a quarter as much is uploaded.
        if not (array.dtype == np.uint8 and tensor.dtype.startswith("float")):
            array = as_array(
                array.astype(tensor.dtype, copy=False), DEVICE_TYPES[tensor.dtype], what
            )
        arrays.append(array.reshape(shape))
    return arrays


def layout_of(inputs: list[Array], batch: Batch) -> str:
    """Batches of one layout can share a program."""
    labels = keras.tree.map_structure(np.shape, (batch.y, batch.weights))
    return repr(([(x.shape, x.dtype.char) for x in inputs], labels))


def as_output_nest(model: Any, outputs: list[Any]) -> Any:
    nest = keras.tree.pack_sequence_as(functional_of(model)._outputs_struct, outputs)
    return nest[0] if isinstance(nest, (list, tuple)) and len(nest) == 1 else nest


def stand_in(like: Any, value: float) -> Array | None:
    """One sample of that shape."""
    return None if like is None else np.full((1, *like.shape[1:])[: len(like.shape)], value, "f")


class Program:
    """Its outputs are `loss_count` losses, and then the predictions if anyone needs them.

    The losses are the total, unless the trainer gives that, and then each term of several.
    """

    def __init__(
        self,
        model: Any,
        survey: Survey,
        states: Mapping[int, State],
        inputs: list[Array],
        batch: Batch,
    ) -> None:
        moving = [call.operation for call in survey.network.calls if call.moves_statistics()]
        builder = Builder(states, moving)
        try:
            predictions = lower(builder, survey.network, [builder.input(x) for x in inputs])
        except ValueError:
            # Data of the wrong size is a plainer cause than the operator that it upsets.
            given = flat_inputs(functional_of(model), batch.x)
            for tensor, x, part in zip(functional_of(model).inputs, inputs, given):
                check_sizes(tensor, x.shape, np.shape(part))
            raise
        builder.finish()
        self.graph = builder.graph
        self.loss: Value | None = None  # For the trainer to lower.
        self._terms: list[Term] = []
        outputs = [] if survey.task == "predict" else self._add_loss(model, predictions, batch)
        if any(state.trained for state in states.values()):
            self.loss = outputs.pop(0).value
        elif outputs and (extra := penalty(model.trainable_weights)):
            outputs[0] += extra
        self.loss_count = len(outputs)
        if survey.task == "predict" or model._compile_metrics is not None:
            outputs += predictions
        for output in outputs:
            self.graph.output(output.value)

    def _add_loss(self, model: Any, predictions: list[Tensor], batch: Batch) -> list[Tensor]:
        if batch.y is None:
            raise ArgumentError("the data has no targets: give `y`, or batches of (x, y)")
        samples = (
            keras.tree.map_structure(lambda y: stand_in(y, 0), batch.y),
            as_output_nest(model, [stand_in(y, 0.5) for y in predictions]),
            keras.tree.map_structure(lambda weights: stand_in(weights, 1), batch.weights),
        )
        self._terms = find_terms(model._compile_loss, *samples)
        metrics = model._compile_metrics
        if metrics is not None and not metrics.built:
            metrics.update_state(*as_tensors(samples))
            metrics.reset_state()
        scope, labels = predictions[0].scope, iter(self.labels(batch))
        terms, weighted = [], []
        for term in self._terms:
            targets = scope.input(next(labels))
            weights = None if term.weights is None else scope.input(next(labels))
            loss = lower_loss(term.loss, predictions[term.prediction], targets, weights)
            terms.append(loss)
            weighted.append(loss if term.factor is None else loss * term.factor)
        return [reduce(operator.add, weighted), *(terms if len(terms) > 1 else [])]

    def labels(self, batch: Batch) -> list[Array]:
        """The graph's inputs after the model's: each term's targets, and any weights."""
        targets, weights = keras.tree.flatten(batch.y), keras.tree.flatten(batch.weights)
        arrays = []
        for term in self._terms:
            arrays.append(term.targets(targets[term.target]))
            if term.weights is not None:
                arrays.append(np.asarray(weights[term.weights], np.float32))
        return arrays


def as_tensors(nest: Any) -> Any:
    """Arrays as the backend's tensors, as Keras would hand them to a metric."""

    def convert(array: Any) -> Any:
        if array is None:
            return None
        return keras.ops.convert_to_tensor(array, "float32" if array.dtype.kind == "f" else None)

    return keras.tree.map_structure(convert, nest)
