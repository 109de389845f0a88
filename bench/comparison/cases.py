"""A piece of work with its known answer, and the judging of results."""

import functools
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .layers import Array, Layer, compute, run_layers
from .networks import network, random_images
from .tflite_file import serialise

Arrays = list[Array]

MODEL_TOLERANCE = 1e-3
PRODUCT_TOLERANCE = 2e-5  # Tight enough to expose TF32.


def differences(got: Array, wanted: Array) -> Array:
    """How far each element is out. Infinite for a NaN, a wrong shape or a wrongly flat result."""
    if got.shape != wanted.shape or (is_flat(got) and not is_flat(wanted)):
        return np.full(1, math.inf)
    errors = np.abs(got.astype(np.float64) - wanted)
    return np.where(np.isnan(errors), math.inf, errors)


def is_flat(array: Array) -> bool:
    return array.size == 0 or bool(array.min() == array.max())


@dataclass(frozen=True)
class Case:
    name: str
    inputs: Arrays
    expected: Arrays
    tolerance: float = MODEL_TOLERANCE  # Of each output's largest magnitude.
    model: Path | None = None  # None for a matrix product.
    weights: Path | None = None  # Of a Darknet model.
    layers: list[Layer] | None = None  # Of a generated network.
    mean_bounds: list[float] | None = None  # For a quantised model, on each output's mean error.
    may_have_state: bool = False  # Then only the first run has a known answer.

    def judge(self, outputs: Arrays) -> tuple[float, bool]:
        """The largest error, and whether the outputs are right."""
        if len(outputs) != len(self.expected):
            return math.inf, False
        largest, correct = 0.0, True
        for index, (got, wanted) in enumerate(zip(outputs, self.expected, strict=True)):
            errors = differences(got, wanted)
            magnitude = float(np.abs(wanted.astype(np.float64)).max(initial=0)) or 1
            error = float(errors.max(initial=0)) / magnitude
            largest = max(largest, error)
            correct &= error <= self.tolerance or (
                self.mean_bounds is not None and float(errors.mean()) <= self.mean_bounds[index]
            )
        return largest, correct


@functools.cache
def network_case(name: str, shape: tuple[int, int, int], folder: Path) -> Case:
    """Writes the model in `folder`. `shape` is the batch, the height and the width."""
    layers, images = network(name), random_images(*shape)
    model = folder / f"{name}_{'x'.join(map(str, shape))}.tflite"
    folder.mkdir(parents=True, exist_ok=True)
    model.write_bytes(serialise(layers, images.shape))
    logits = np.concatenate([run_layers(layers, image[None], compute) for image in images])
    return Case(f"{name}, batch {shape[0]}", [images], [logits], model=model, layers=layers)


def product_case(size: int) -> Case:
    a, b = np.random.default_rng(1).uniform(-1, 1, (2, size, size)).astype(np.float32)
    return Case(f"{size}³", [a, b], [a.astype(np.float64) @ b], PRODUCT_TOLERANCE)
