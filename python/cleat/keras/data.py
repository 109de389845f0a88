"""Batches of NumPy arrays from any data that Keras takes, epoch by epoch."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
from keras.src.trainers import data_adapters
from keras.src.trainers.data_adapters.array_slicing import convert_to_sliceable


class Batch(NamedTuple):
    """Each part is an array, a nest of them, or None."""

    x: Any
    y: Any
    weights: Any


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


def take(parts: Any, rows: Any) -> Any:
    """Those rows of each of Keras's sliceables, as arrays."""
    return keras.tree.map_structure(
        lambda part: None if part is None else part.convert_to_numpy(part[rows]), parts
    )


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
        batch_size, steps = batch_size and int(batch_size), steps and int(steps)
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
        self._steps = steps
        self._shuffles_rows = self.is_arrays and bool(shuffle) and shuffle != "batch"
        self._is_generator = isinstance(x, Generator)
        self._spent = False  # A generator has ended.
        self.count: int | None = self._steps or self._adapter.num_batches
        self.key = self.position = 0
        self._pass: Iterator[Any] | None = None
        self._opened: Iterator[Any] | None = None
        self.first = self._peek()

    def _peek(self) -> Batch:
        adapter = self._adapter
        batches: Iterator[Any]
        if hasattr(adapter, "py_dataset"):  # An iterator would start its workers.
            batches = (adapter._standardize_batch(adapter.py_dataset[0]) for _ in range(1))
        else:
            batches = self._open()
        first = None if adapter.num_batches == 0 else next(batches, None)
        if first is None:
            raise ValueError("the data has no batch")
        # Data that Keras does not order may not come twice, so this pass serves as the first.
        if not self.is_arrays and not hasattr(adapter, "py_dataset"):
            self._opened = itertools.chain([first], batches)
        return Batch(*keras.utils.unpack_x_y_sample_weight(first))

    def _open(self) -> Iterator[Any]:
        adapter = self._adapter
        if self._spent:
            warn(
                "the generator has ended, so only its first batches come again: make it endless "
                "and give the number of steps, or use a PyDataset"
            )
        if not self._shuffles_rows:
            batches: Iterator[Any] = iter(adapter.get_numpy_iterator())
            return batches
        # Some versions of Keras would draw from NumPy's global generator, which no key repeats.
        order = np.random.default_rng(self.key).permutation(adapter._num_samples)
        parts, size = convert_to_sliceable(adapter._inputs, "numpy"), adapter._batch_size
        return (take(parts, order[start : start + size]) for start in range(0, len(order), size))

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
                batches = self._opened or self._open()
                self._pass, self._opened = itertools.islice(batches, self.position, None), None
            for data in itertools.islice(self._pass, self._steps and self._steps - done):
                self.position += 1
                done += 1
                yield Batch(*keras.utils.unpack_x_y_sample_weight(data))
            if self._steps and done < self._steps:
                warn(f"the data ran out after {done} of {self._steps} steps, so the epoch is short")
            if done != self._steps or self.position == self._adapter.num_batches:
                self._spent = self._is_generator
                self.rewind()
        finally:
            self._adapter.on_epoch_end()
