"""`fit`: the epochs, their validation and their checkpoints."""

from __future__ import annotations

import contextlib
import itertools
import random
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import keras
from keras.src.trainers.data_adapters.array_slicing import train_validation_split
from keras.src.utils import io_utils, rng_utils

from .._fields import Path
from ..context import Place as Device
from ..context import get_context
from .checkpoint import Checkpoint, Place
from .data import Batches, warn
from .inference import build, check_batch_size, check_model, get_ready, test
from .loop import Loop, callback_list, using
from .session import Session, session_for
from .survey import Survey


@dataclass
class Validation:
    session: Session
    batches: Batches
    frequency: int | list[int]


@dataclass
class Fit:
    session: Session
    batches: Batches
    callbacks: Any
    validation: Validation | None
    checkpoint: Checkpoint | None
    checkpoint_batches: int | None  # Between two checkpoints inside an epoch.

    def run(self, initial_epoch: int, epochs: int) -> None:
        model, logs = self.session.model, None
        model.stop_training = False
        self.callbacks.on_train_begin()
        # BackupAndRestore leaves its epoch there, and would leave it for every later fit.
        place = Place(model._initial_epoch or initial_epoch)
        model._initial_epoch = None
        if self.checkpoint and (saved := self.checkpoint.load()):
            place = saved
            if self.callbacks._progbar:
                io_utils.print_msg(f"Resuming from {self.checkpoint.path!s}")
        while place.epoch < epochs and not place.stopped:
            loop = self._train(place)
            logs = self._end_epoch(loop, place.epoch)
            place = Place(place.epoch + 1, stopped=bool(model.stop_training))
            if self.checkpoint and not loop.diverged:
                self.session.refresh()
                self.checkpoint.save(place)
        self.callbacks.on_train_end(logs=logs)

    def _train(self, place: Place) -> Loop:
        session, checkpoint = self.session, self.checkpoint
        loop = Loop(session, self.callbacks)
        assert loop.tally
        self.callbacks.on_epoch_begin(place.epoch)
        if checkpoint and place.done:
            checkpoint.load()  # It already holds what the callbacks have just done again.
            loop.done = place.done
            loop.tally.restore(place.tally)
        session.refresh()
        # Orders follow the count of steps, so a fit goes on as an unbroken one would have.
        key = session.seed << 64 | session.steps
        with contextlib.closing(self.batches.epoch(key, place.done)) as epoch:
            while True:
                before = loop.done
                loop.run(itertools.islice(epoch, self.checkpoint_batches))
                if not checkpoint or loop.stopped or loop.done - before != self.checkpoint_batches:
                    break
                checkpoint.save(Place(place.epoch, loop.done, loop.tally.state()))
        session.write_back()
        return loop

    def _end_epoch(self, loop: Loop, epoch: int) -> dict[str, Any]:
        assert loop.tally
        logs, validation = loop.tally.close(), self.validation
        if validation and self.session.model._should_eval(epoch, validation.frequency):
            found = test(validation.session, validation.batches, self.callbacks)
            logs |= {f"val_{name}": value for name, value in found.items()}
        self.callbacks.on_epoch_end(epoch, logs)
        return logs


def run_seed() -> int:
    """It follows from `keras.utils.set_random_seed`, and not from what has been drawn since.

    An older Keras does not keep that seed, and leaves only the generator that it was given to.
    """
    seed = getattr(rng_utils, "get_random_seed", random.getstate)()
    return zlib.crc32(repr(seed).encode())


def warn_of_unused(cause: str, **arguments: Any) -> None:
    for name, value in arguments.items():
        if value:
            warn(f"{name} has no effect {cause}")


def fit(
    model: Any,
    x: Any = None,
    y: Any = None,
    batch_size: int | None = None,
    epochs: int = 1,
    verbose: int | str = "auto",
    callbacks: Any = None,
    validation_split: float = 0.0,
    validation_data: Any = None,
    shuffle: bool | str = True,
    class_weight: Mapping[Any, float] | None = None,
    sample_weight: Any = None,
    initial_epoch: int = 0,
    steps_per_epoch: int | None = None,
    validation_steps: int | None = None,
    validation_batch_size: int | None = None,
    validation_freq: int | list[int] = 1,
    *,
    device: Device = None,
    tune: float = 0,
    checkpoint: Path | None = None,
    checkpoint_freq: int | str = "epoch",
) -> Any:
    """Keras's `model.fit`, on an OpenCL device. It returns the History.

    `device` is a selector or a cleat.Context. `tune` is the seconds to spend first on a search for
    faster kernels, whose results last. `checkpoint` names a safetensors file, which is written
    after each epoch, and also every `checkpoint_freq` batches if that is a number. If the file
    exists, the run goes on from it.

    All that is unsupported is listed in one cleat.UnsupportedError before training starts.
    """
    check_model(model, "fit")
    if checkpoint_freq != "epoch" and not (
        isinstance(checkpoint_freq, int) and checkpoint_freq > 0
    ):
        raise ValueError(f'checkpoint_freq must be "epoch" or positive, not {checkpoint_freq!r}')
    if not 0 <= (validation_split or 0) < 1:
        raise ValueError(f"validation_split must be from 0 up to 1, not {validation_split}")
    model._should_eval(0, validation_freq)
    if validation_data is not None:
        warn_of_unused("beside validation_data", validation_split=validation_split)
    elif validation_split:
        parts = train_validation_split((x, y, sample_weight), validation_split=validation_split)
        (x, y, sample_weight), validation_data = parts
    else:
        warn_of_unused(
            "without validation data",
            validation_steps=validation_steps,
            validation_batch_size=validation_batch_size,
            validation_freq=validation_freq != 1,
        )
    if checkpoint is None:
        warn_of_unused("without a checkpoint", checkpoint_freq=checkpoint_freq != "epoch")
    batches = Batches(
        x,
        y,
        sample_weight,
        batch_size=batch_size,
        steps=steps_per_epoch,
        shuffle=shuffle,
        class_weight=class_weight,
    )
    check_batch_size("batch_size", batch_size, batches)
    build(model, batches)
    survey = Survey(model, "fit")
    if validation_data is not None:
        survey.merge(Survey(model, "evaluate"))
    survey.raise_problems(model)
    if not model.trainable_weights:
        warn("the model has no trainable weights")

    context, validation = get_context(device), None
    session = session_for(model, "fit", context)
    session.seed = run_seed()
    with using(session):
        get_ready(session, batches, tune)
        if validation_data is not None:
            held_out = Batches(
                *keras.utils.unpack_x_y_sample_weight(validation_data),
                batch_size=validation_batch_size or batch_size,
                steps=validation_steps,
            )
            check_batch_size("validation_batch_size", validation_batch_size, held_out)
            validation = Validation(
                session_for(model, "evaluate", context), held_out, validation_freq
            )
            get_ready(validation.session, held_out, 0)
        callbacks = callback_list(
            callbacks, model, verbose, add_history=True, epochs=epochs, steps=batches.count
        )
        saver = None if checkpoint is None else Checkpoint(checkpoint, session, batches, callbacks)
        between = checkpoint_freq if saver and isinstance(checkpoint_freq, int) else None
        Fit(session, batches, callbacks, validation, saver, between).run(initial_epoch, epochs)
    return model.history
