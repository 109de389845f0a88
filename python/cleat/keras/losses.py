"""The table of losses, and a compiled model's loss as part of a graph."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras.src.losses.losses import LossFunctionWrapper

from ..errors import ArgumentError
from ..tensors import Array
from .tensors import Tensor, where

SPARSE = "sparse_cross_entropy"
LOSSES = {
    keras.losses.sparse_categorical_crossentropy: SPARSE,
    keras.losses.categorical_crossentropy: "cross_entropy",
    keras.losses.binary_crossentropy: "binary_cross_entropy",
    keras.losses.mean_squared_error: "squared_error",
    keras.losses.mean_absolute_error: "absolute_error",
}
OPTIONS = ("from_logits", "label_smoothing", "ignore_class", "axis")
REDUCTIONS = {
    "sum_over_batch_size": "mean",
    "mean": "mean",
    "sum": "sum",
    "mean_with_sample_weight": "weighted_mean",
}


@dataclass
class Term:
    """One loss, and the places of its operands among the flattened outputs and data."""

    loss: Any
    factor: float | None
    prediction: int
    target: int
    weights: int | None
    class_count: int

    def targets(self, given: Any) -> Array:
        """A batch of targets in the type in which it goes to the device."""
        y = np.asarray(given)
        if LOSSES[self.loss.fn] != SPARSE:
            return y.astype(np.float32, copy=False)
        strays = y[~((y > -1) & (y < self.class_count))]
        strays = strays[strays != self.loss._fn_kwargs.get("ignore_class")]
        if strays.size:
            raise ArgumentError(
                f"the targets hold the class number {strays[0]}, but the model has "
                f"{self.class_count} classes: number them from 0 to {self.class_count - 1}"
            )
        return y.astype(np.int32, copy=False)


def as_object(loss: Any) -> Any:
    """The Loss that an argument of `compile` stands for. Keras picks "ce" from three of ours."""
    loss = keras.losses.get("bce" if str(loss).lower() in ("crossentropy", "ce") else loss)
    if isinstance(loss, keras.losses.Loss):
        return loss
    return LossFunctionWrapper(loss, name=getattr(loss, "__name__", type(loss).__name__))


def is_known(loss: Any) -> bool:
    kind = type(loss)
    wraps = getattr(kind, "call", None) is LossFunctionWrapper.call
    return wraps and kind.__call__ is keras.losses.Loss.__call__ and loss.fn in LOSSES


def find_terms(compiled: Any, targets: Any, predictions: Any, weights: Any) -> list[Term]:
    """Keras pairs lists, dicts and names in many ways, so its own code runs, on stand-ins."""
    if not compiled.built:
        compiled(targets, predictions, weights)
    terms: list[Term] = []

    def place(array: Any, structure: Any) -> int:
        for index, each in enumerate(keras.tree.flatten(structure)):
            if each is array:
                return index
        raise ArgumentError("each loss takes one array of targets, and at most one of weights")

    def recorder(entry: Any) -> Callable[..., float]:
        def record(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
            places = place(y_pred, predictions), place(y_true, targets)
            weight = None if sample_weight is None else place(sample_weight, weights)
            count = y_pred.shape[entry.loss._fn_kwargs.get("axis", -1)]
            terms.append(Term(entry.loss, entry.loss_weights, *places, weight, count))
            return 0.0

        return record

    twin = object.__new__(type(compiled))
    vars(twin).update(vars(compiled))
    twin._flat_losses = [entry._replace(loss=recorder(entry)) for entry in compiled._flat_losses]
    twin._metrics = [None] * len(twin._flat_losses)
    twin.call(targets, predictions, weights)
    return terms


def same_rank(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Keras's rule for two tensors of which one has a further last axis of size 1."""
    if b.rank > a.rank:
        return same_rank(b, a)[::-1]
    if a.rank != b.rank + 1 or a.shape[-1] != 1:
        return a, b
    return (a, b.reshape(-1, 1)) if b.rank == 1 else (a.reshape(*a.shape[:-1]), b)


def fit_weights(weights: Tensor, shape: Sequence[int]) -> Tensor:
    if weights.rank == len(shape) + 1 and weights.shape[-1] == 1:
        return weights.reshape(*weights.shape[:-1])
    if weights.rank == len(shape) - 1 and shape[-1] == 1:
        return weights.reshape(*weights.shape, 1)
    return weights


def lower_loss(loss: Any, predictions: Tensor, targets: Tensor, weights: Tensor | None) -> Tensor:
    kind, options, reduction = LOSSES[loss.fn], loss._fn_kwargs, REDUCTIONS[loss.reduction]
    predictions.scope.name = loss.name
    targets, predictions = same_rank(targets, predictions.cast("float32"))
    predictions = predictions.move_axis(options.get("axis", -1), -1)
    if targets.rank == predictions.rank:
        targets = targets.move_axis(options.get("axis", -1), -1)
    from_logits = options.get("from_logits", False)
    # On TensorFlow, any cross-entropy undoes a last softmax or sigmoid, whichever it expects.
    if "entropy" in kind and predictions.logits and keras.config.backend() == "tensorflow":
        predictions, from_logits = predictions.logits, True
    shape = predictions.shape[:-1]
    if weights is not None:
        weights = fit_weights(weights, shape)
    if kind.endswith("error") and targets.shape != predictions.shape:
        common = np.broadcast_shapes(targets.shape, predictions.shape)
        targets, predictions = targets.broadcast(*common), predictions.broadcast(*common)
    if options.get("ignore_class") is not None:
        counted = targets.reshape(*shape).binary("not_equal", options["ignore_class"])
        targets, mask = where(counted, targets.reshape(*shape), 0), counted.cast("float32")
        if reduction == "mean":
            mask = mask * math.prod(shape) / mask.reduce("sum", None).binary("maximum", 1)
        weights = mask if weights is None else mask * weights
    return predictions.apply(
        "loss",
        targets,
        weights,
        kind=kind,
        from_logits=from_logits,
        label_smoothing=options.get("label_smoothing", 0.0),
        reduction=reduction,
    )
