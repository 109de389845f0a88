"""One runtime's turn at training: a first step to check, and then timed epochs."""

import importlib
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..layers import Array
from ..turns import Turn
from .networks import Lesson

LOSS_TOLERANCE = 1e-3
# A ReLU's input near 0 falls on either side in two right runtimes, and deep networks have many.
CHANGE_TOLERANCE = 3e-2


@dataclass(frozen=True)
class Pupil:
    """What a module's load(lesson, setting) gives."""

    # Takes a step on each batch in order, waits for the last, and gives the mean loss.
    train: Callable[[Array, Array], float]
    first_filter: Callable[[], Array]  # A copy, as Keras keeps it.
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    ms: float  # For a step.
    steps: int
    loss: float  # Of the first step.
    # That it made to the first filter, whose gradient has passed through every layer.
    change: Array
    details: dict[str, Any]

    def beside(self, other: "Outcome") -> Turn:
        """It is right if it agrees with the other."""
        size = float(np.linalg.norm(other.change))
        error = float(np.linalg.norm(self.change - other.change)) / size if size else math.inf
        same_loss = abs(self.loss - other.loss) <= LOSS_TOLERANCE * other.loss
        correct = same_loss and error <= CHANGE_TOLERANCE
        return Turn(self.ms, self.steps, error, correct, self.details)


def first_step(pupil: Pupil, images: Array, classes: Array) -> tuple[float, Array]:
    before = pupil.first_filter()
    return pupil.train(images, classes), pupil.first_filter() - before


def step_in_double(module: str, setting: Any, lesson: Lesson) -> Outcome:
    """A peer's first step in double precision, untimed. For a process of its own."""
    load = importlib.import_module(f".{module}", __package__).load
    batch = (array[: lesson.shape[0]] for array in lesson.data())
    return Outcome(math.nan, 0, *first_step(load(lesson, setting, double=True), *batch), {})


def training_turn(module: str, setting: Any, lesson: Lesson, seconds: float) -> Outcome:
    """For a process of its own."""
    pupil: Pupil = importlib.import_module(f".{module}", __package__).load(lesson, setting)
    images, classes = lesson.data()
    batch = lesson.shape[0]
    loss, change = first_step(pupil, images[:batch], classes[:batch])
    pupil.train(images[: 2 * batch], classes[: 2 * batch])
    times: list[float] = []
    while sum(times) <= seconds:
        start = time.perf_counter()
        last_loss = pupil.train(images, classes)
        times.append(time.perf_counter() - start)
    ms = 1000 * statistics.median(times) / lesson.steps
    loss = loss if math.isfinite(last_loss) else math.nan
    return Outcome(ms, len(times) * lesson.steps, loss, change, pupil.details)
