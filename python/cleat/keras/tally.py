"""The running losses and metrics of an epoch. Metrics are Keras's own objects, on the host."""

from __future__ import annotations

from typing import Any

import keras
import numpy as np

from .data import Batch
from .program import as_output_nest, as_tensors
from .session import Result

CHUNK_BYTES = 4 << 20
WHOLE_BATCH_LOSSES = ("circle", "dice", "tversky")


def adds_up_by_sample(metric: Any) -> bool:
    """Whether it makes no difference how samples are batched, as with most of Keras's own."""
    function = getattr(metric, "_fn", type(metric))
    # A Loss gives one number for a batch, whatever its size.
    if isinstance(function, keras.Loss) or getattr(function, "__name__", "") in WHOLE_BATCH_LOSSES:
        return False
    if getattr(metric, "_fn_kwargs", {}).get("axis", -1) != -1:
        return False
    parts = type(metric), function
    return all(getattr(part, "__module__", "").startswith("keras.") for part in parts)


def joined(*arrays: Any) -> Any:
    return None if arrays[0] is None else np.concatenate(arrays)


def copied(array: Any) -> Any:
    return None if array is None else np.array(array)


class Tally:
    """A metric's update costs milliseconds whatever its size, so batches wait to go together."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._sums: list[float] = []
        self._samples = 0
        self._waiting: list[Any] = []
        self._shapes: list[Any] = []
        model.reset_metrics()

    def hold(self, batch: Batch) -> Batch:
        """What `add` will need of a batch whose source may reuse its arrays."""
        size = len(keras.tree.flatten(batch.x)[0])
        if self._model._compile_metrics is None:
            return Batch(size, None, None)
        return Batch(size, *keras.tree.map_structure(copied, (batch.y, batch.weights)))

    def add(self, held: Batch, result: Result) -> None:
        sums = self._sums or [0.0] * len(result.losses)
        self._sums = [total + loss * held.x for total, loss in zip(sums, result.losses)]
        self._samples += held.x
        if not result.predictions:
            return
        entry = (held.y, as_output_nest(self._model, result.predictions), held.weights)
        arrays = [array for array in keras.tree.flatten(entry) if array is not None]
        shapes = [array.shape for array in arrays]
        if shapes != self._shapes:
            self._flush()
        self._shapes = shapes
        self._waiting.append(entry)
        full = len(self._waiting) * sum(array.nbytes for array in arrays) >= CHUNK_BYTES
        # Without an axis of their own, the samples of a batch would count as one.
        if full or any(array.ndim < 2 for array in result.predictions):
            self._flush()

    def _flush(self) -> None:
        metrics, waiting, self._waiting = self._model._compile_metrics, self._waiting, []
        if len(waiting) > 1 and all(map(adds_up_by_sample, metrics.metrics)):
            waiting = [keras.tree.map_structure(joined, *waiting)]
        for entry in waiting:
            metrics.update_state(*as_tensors(entry))

    def _trackers(self) -> list[Any]:
        return [self._model._loss_tracker, *self._model._compile_loss.metrics]

    def logs(self) -> dict[str, Any]:
        if not self._samples:
            return {}
        self._flush()
        logs = {t.name: total / self._samples for t, total in zip(self._trackers(), self._sums)}
        metrics = self._model._compile_metrics
        return logs | (metrics.result() if metrics is not None and metrics.built else {})

    def close(self) -> dict[str, Any]:
        """The last logs, which the model's own trackers then show too."""
        for tracker, total in zip(self._trackers(), self._sums):
            tracker.total.assign(total)
            tracker.count.assign(self._samples)
        return self.logs()

    def _metric_variables(self) -> list[Any]:
        metrics = self._model._compile_metrics
        return [] if metrics is None else list(metrics.variables)

    def state(self) -> Any:
        self._flush()
        return self._sums, self._samples, [v.numpy().tolist() for v in self._metric_variables()]

    def restore(self, state: Any) -> None:
        self._sums, self._samples, values = state
        for variable, value in zip(self._metric_variables(), values):
            variable.assign(np.array(value, variable.dtype))
