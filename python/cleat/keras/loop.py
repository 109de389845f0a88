"""Runs batches through a session, with the callbacks' batch hooks round them."""

from __future__ import annotations

import contextlib
import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import keras

from ..errors import RangeError
from ..tensors import Array
from ..train import Trainer
from .data import Batch
from .optimisers import OPTIMISERS, rate_variable, trainer_options
from .program import as_output_nest
from .session import Result, Session
from .tally import Tally
from .watch import Watch

PROGRESS_SECONDS = 0.2
PHASES = {"fit": "train", "evaluate": "test", "predict": "predict"}
STOP_FLAGS = {"fit": "stop_training", "evaluate": "stop_evaluating", "predict": "stop_predicting"}


def callback_list(callbacks: Any, model: Any, verbose: Any, **parameters: Any) -> Any:
    if verbose not in ("auto", 0, 1, 2):
        raise ValueError(f'verbose must be "auto", 0, 1 or 2, not {verbose!r}')
    if not isinstance(callbacks, keras.callbacks.CallbackList):
        callbacks = keras.callbacks.CallbackList(
            callbacks, add_progbar=verbose != 0, verbose=verbose, model=model, **parameters
        )
    # Keras would call some hooks from other threads, so as not to wait for its own steps.
    callbacks._async_train = callbacks._async_test = callbacks._async_predict = False
    return callbacks


def needs_every_batch(callback: Any, phase: str) -> bool:
    known = keras.callbacks
    idle = [known.Callback, known.ProgbarLogger, known.TerminateOnNaN]
    if getattr(callback, "save_freq", None) == "epoch":
        idle += [known.ModelCheckpoint, known.BackupAndRestore]
    hooks = [f"on_{phase}_batch_begin", f"on_{phase}_batch_end"]
    hooks += ["on_batch_begin", "on_batch_end"] * (phase == "train")
    methods = {hook: getattr(getattr(callback, hook), "__func__", None) for hook in hooks}
    return any(all(f is not getattr(kind, hook) for kind in idle) for hook, f in methods.items())


@contextlib.contextmanager
def using(session: Session) -> Iterator[None]:
    """However the block ends, Keras then has the last good values."""
    session.in_use = True
    try:
        yield
        session.write_back()
    except BaseException:
        session.settle()
        raise
    finally:
        session.in_use = False


class Loop:
    """One epoch. Two steps are in flight, unless a callback must come between any two."""

    def __init__(self, session: Session, callbacks: Any) -> None:
        self.session, self.model, self.callbacks = session, session.model, callbacks
        self.done = 0  # Batches.
        self.diverged = False
        self.tally = None if session.task == "predict" else Tally(self.model)
        self.predictions: list[list[Array]] = []
        self._phase = PHASES[session.task]
        self._lockstep = type(callbacks) is not keras.callbacks.CallbackList or any(
            needs_every_batch(each, self._phase) for each in callbacks.callbacks
        )
        self._shows_progress = getattr(callbacks._progbar, "verbose", 0) == 1
        self._reported, self._reported_at = 0, -math.inf
        self._started: deque[Batch] = deque()
        self._watch: Watch | None = None
        self._layers: list[Any] = []
        self._setup: list[Any] = []

    @property
    def stopped(self) -> bool:
        """As in Keras, an epoch takes at least one step."""
        return bool(self.done or self._started) and getattr(
            self.model, STOP_FLAGS[self.session.task]
        )

    def run(self, batches: Iterable[Batch]) -> None:
        """The session must be fresh. No step is in flight afterwards."""
        try:
            self._start_watch()
            # Each batch is fetched while the one before it computes.
            for batch in batches:
                if self._lockstep and self._started:
                    self._finish()
                if self.stopped:
                    break
                self._start(batch)
                if len(self._started) == Trainer.STEPS_IN_FLIGHT:
                    self._finish()
            while self._started:
                self._finish()
            if self._reported < self.done:
                self._report()
            self._follow_callbacks()
        finally:
            if self._watch:
                self._watch.stop()

    def _read_setup(self) -> list[Any]:
        """What a callback can change without using a variable."""
        setup = [layer.trainable for layer in self._layers]
        if self.session.task == "fit":
            optimiser = self.model.optimizer
            setup += [optimiser, type(optimiser) in OPTIMISERS and trainer_options(optimiser)]
        return setup

    def _start_watch(self) -> None:
        if not self._lockstep:
            return
        variables = list(self.model.weights)
        if self.session.task == "fit":
            # Its count of steps and its learning rate are scalars, which go to and fro each step.
            optimiser = self.model.optimizer
            scalars = id(optimiser.iterations), id(rate_variable(optimiser))
            variables += [each for each in optimiser.variables if id(each) not in scalars]
        self._layers = self.model._flatten_layers()
        self._setup = self._read_setup()
        self._watch = Watch(self.model, variables, self.session.write_back)
        self._watch.start()

    def _follow_callbacks(self) -> None:
        watch = self._watch
        if watch and not self.diverged and (not watch.active or self._read_setup() != self._setup):
            watch.stop()
            self.session.refresh()
            self._start_watch()

    def _start(self, batch: Batch) -> None:
        if self._lockstep:
            getattr(self.callbacks, f"on_{self._phase}_batch_begin")(self.done)
            self._follow_callbacks()
        self.session.start(batch, after_callback=self._lockstep)
        self._started.append(self.tally.hold(batch) if self.tally else batch)
        if self._watch:
            self._watch.start()  # Compiling a step uses the variables too.
            if self.session.task == "fit":
                self.model.optimizer.iterations.assign(self.session.steps)

    def _finish(self) -> None:
        held = self._started.popleft()
        try:
            result = self.session.finish()
        except RangeError as error:
            self._fail(error, held)
            return
        self.done += 1
        if self.tally:
            self.tally.add(held, result)
        else:
            self.predictions.append(result.predictions)
        due = self._shows_progress and time.monotonic() - self._reported_at > PROGRESS_SECONDS
        if self._lockstep or due:
            self._report()

    def _fail(self, error: RangeError, held: Batch) -> None:
        """A loss that is not finite is left to TerminateOnNaN, if that is there to stop the run."""
        listed = self.callbacks.callbacks
        expected = any(isinstance(each, keras.callbacks.TerminateOnNaN) for each in listed)
        if not (self.tally and expected and self.session.trains and "the loss" in str(error)):
            raise error
        self._started.clear()
        self.done, self.diverged = self.done + 1, True
        self.tally.add(held, Result([math.nan] * (1 + len(self.model._compile_loss.metrics)), []))
        self._report()
        if not self.stopped:
            raise error

    def _report(self) -> None:
        if self.tally:
            logs = self.tally.logs()
        else:
            logs = {"outputs": as_output_nest(self.model, self.predictions[-1])}
        getattr(self.callbacks, f"on_{self._phase}_batch_end")(self.done - 1, logs)
        self._reported, self._reported_at = self.done, time.monotonic()
