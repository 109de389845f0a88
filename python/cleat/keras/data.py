"""Batches of NumPy arrays from any data that Keras takes, epoch by epoch."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import keras
from keras.src.trainers import data_adapters


class Batch(NamedTuple):
    """Each part is an array, a nest of them, or None."""

    x: Any
    y: Any
    weights: Any


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


class Batches:
    """With `steps`, an epoch has that many, and the next goes on from where it stopped.

    A *pass* is one way through the data. Its order follows from its `key` alone, so `key` and
    `position` are all that a checkpoint needs.
    """

    def __init__(
        self,
        x: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        batch_size: int | None,
        steps: int | None,
        shuffle: bool | str = False,
        class_weight: Any = None,
    ) -> None:
        for name, number in {"batch size": batch_size, "number of steps": steps}.items():
            if number is not None and (number != int(number) or number < 1):
                raise ValueError(f"the {name} must be a positive whole number, not {number}")
        self._adapter = data_adapters.get_data_adapter(
            x=x,
            y=y,
            sample_weight=sample_weight,
            batch_size=batch_size,
            steps_per_epoch=steps,
            shuffle=shuffle,
            class_weight=class_weight,
        )
        self.is_arrays = isinstance(self._adapter, data_adapters.ArrayDataAdapter)
        self._steps = steps and int(steps)
        self.count: int | None = self._steps or self._adapter.num_batches
        self.key = self.position = 0
        self._pass: Iterator[Any] | None = None
        self._opened: Iterator[Any] | None = None
        self.first = self._peek()

    def _peek(self) -> Batch:
        adapter = self._adapter
        if hasattr(adapter, "py_dataset"):  # An iterator would start its workers.
            batches = (adapter._standardize_batch(adapter.py_dataset[0]) for _ in range(1))
        else:
            batches = iter(adapter.get_numpy_iterator())
        first = None if adapter.num_batches == 0 else next(batches, None)
        if first is None:
            raise ValueError("the data has no batch")
        # Data that Keras does not order may not come twice, so this pass serves as the first.
        if not self.is_arrays and not hasattr(adapter, "py_dataset"):
            self._opened = itertools.chain([first], batches)
        return Batch(*keras.utils.unpack_x_y_sample_weight(first))

    def rewind(self) -> None:
        self._pass, self.position = None, 0

    def epoch(self, key: int = 0, done: int = 0) -> Generator[Batch, None, None]:
        """The batches after the first `done`. `key` serves if a pass has to begin."""
        if not self.position:
            self.key = key
        self._adapter._epoch = self.key
        self._adapter.on_epoch_begin()
        try:
            if self._pass is None:
                batches = self._opened or self._adapter.get_numpy_iterator()
                self._pass, self._opened = itertools.islice(batches, self.position, None), None
            for data in itertools.islice(self._pass, self._steps and self._steps - done):
                self.position += 1
                done += 1
                yield Batch(*keras.utils.unpack_x_y_sample_weight(data))
            if self._steps and done < self._steps:
                warn(f"the data ran out after {done} of {self._steps} steps, so the epoch is short")
            if done != self._steps or self.position == self._adapter.num_batches:
                self.rewind()
        finally:
            self._adapter.on_epoch_end()
