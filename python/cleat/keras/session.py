"""A model on a device, for one task: its compiled steps, and the traffic of its variables.

Keras's variables are the truth between runs of steps. `refresh` takes up whatever has changed in
them or in the model, and `write_back` returns what the steps have changed.
"""

from __future__ import annotations

import contextlib
import random
import warnings
import weakref
import zlib
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np

from .._fields import Path
from ..context import Context
from ..errors import DeviceMemoryError, Error, RangeError
from ..tensors import Array
from ..train import Step, Trainer
from . import optimisers
from .builder import COUNTER, State
from .data import Batch
from .program import Program, input_arrays, layout_of
from .survey import Survey, Task

MOST_STEPS = 32  # Data of many shapes makes a step for each, and the least recently used ones go.


class Compiled(NamedTuple):
    program: Program
    step: Step


class Result(NamedTuple):
    losses: list[float]  # The total, and then each term of several.
    predictions: list[Array]


def fingerprint(variable: Any) -> int:
    return zlib.crc32(np.ascontiguousarray(variable.numpy()).data)


class Session:
    def __init__(self, model: Any, task: Task, context: Context) -> None:
        self.task, self.context = task, context
        self.seed = 0  # Dropout follows from it, and from the number of steps.
        self.steps = 0  # The optimiser's.
        self.trains = False  # It is a fit, with some weight to train.
        self.in_use = False
        self._written_steps = 0  # Those behind the values that Keras has.
        self._model = weakref.ref(model)  # A session must not keep its model alive.
        self._trainer: Trainer | None = None
        self._compiled: dict[str, Compiled] = {}
        self._signature: list[Any] = []
        self._signed: list[Any] = []  # What the signature has the ids of, so that none is reused.
        self._survey: Survey | None = None
        self._states: dict[int, State] = {}
        self._variables: dict[str, Any] = {}  # Keras's, by the trainer's names.
        self._fingerprints: list[int] = []
        self._started: deque[Program] = deque()
        self._ahead = False  # The device has values that Keras lacks.
        self._rate: float | None = None
        self._iterations: Any = None  # The variable in which the optimiser counts its steps.

    @property
    def model(self) -> Any:
        return self._model()

    @property
    def trainer(self) -> Trainer:
        if self._trainer is None:
            options = optimisers.trainer_options(self.model.optimizer) if self.task == "fit" else {}
            self._trainer, self._rate = Trainer(**options, device=self.context), None
        return self._trainer

    def discard(self) -> None:
        """Frees the device, and forgets what has not been written back."""
        if self._ahead and self.task == "fit":
            self._iterations.assign(self._written_steps)
        self._trainer, self._ahead = None, False
        self._compiled.clear()
        self._started.clear()

    def refresh(self) -> None:
        self.write_back()
        model = self.model
        survey = Survey(model, self.task)
        survey.raise_problems(model)
        self._survey = survey
        self._find_states(survey)
        states = [(key, state.name, state.trained) for key, state in self._states.items()]
        signature = [survey.signature, states]
        if signature != self._signature:
            self.discard()
        self._signature = signature
        self._signed = [model._compile_loss, model._compile_metrics, getattr(model, "optimizer", 0)]
        fingerprints = [fingerprint(v) for v in model.weights if id(v) not in self._states]
        if fingerprints != self._fingerprints:
            self._compiled.clear()
        self._fingerprints, self._rate = fingerprints, None
        if self.task == "fit":
            self._iterations = model.optimizer.iterations
            self.steps = self._written_steps = int(self._iterations.numpy())
        if self._trainer is not None:
            self._upload(self._trainer.variables)

    def _find_states(self, survey: Survey) -> None:
        model, optimiser = self.model, self.model.optimizer if self.task == "fit" else None
        trainable = [] if optimiser is None else model.trainable_weights
        if optimiser is not None and not optimiser.built:
            optimiser.build(model.trainable_variables)
        trained, self.trains = set(map(id, trainable)), bool(trainable)
        layers = [call.operation for call in survey.network.calls if call.moves_statistics()]
        moving = {id(v) for layer in layers for v in (layer.moving_mean, layer.moving_variance)}
        self._states, self._variables = {}, {}
        for index, variable in enumerate(model.weights):
            # Layers' names depend on what else the process has built, so a checkpoint has none.
            key, name = id(variable), f"{index}:{variable.name}"
            if key in trained:
                decayed = optimisers.is_decayed(optimiser, variable)
                self._states[key] = State(variable, name, trained=True, decayed=decayed)
                slots = optimisers.slots_of(optimiser, variable)
                self._variables |= {f"{name}/{slot}": each for slot, each in slots.items()}
            elif key in moving:
                self._states[key] = State(variable, name, trained=False)
        self._variables |= {state.name: state.variable for state in self._states.values()}
        if any(optimisers.index_of(optimiser, variable) is None for variable in trainable):
            warnings.warn(
                "some weights became trainable after `compile`, so the optimizer has no place to "
                "keep their state: call `compile` again",
                stacklevel=1,
            )

    def _upload(self, names: Any) -> None:
        trainer = self.trainer
        shapes = trainer.variables
        trainer.steps = self.steps
        for name in names:
            if name in self._variables:
                trainer.write(name, self._variables[name].numpy().reshape(shapes[name].shape))
            elif name == COUNTER:
                start = self.seed + self.steps if self.task == "fit" else random.getrandbits(30)
                trainer.write(name, np.int32(start % 2**30))

    def write_back(self) -> None:
        if not self._ahead:
            return
        trainer = self.trainer
        try:
            arrays = {n: trainer.read(n) for n in trainer.variables if n in self._variables}
            for name, array in arrays.items():
                if not np.isfinite(array).all():
                    raise RangeError(
                        f'"{self._variables[name].path}" is not finite after step {self.steps}: '
                        "lower the learning rate, or clip the gradients"
                    )
        except Error:
            self.discard()
            raise
        for name, array in arrays.items():
            self._variables[name].assign(array.reshape(self._variables[name].shape))
        if self.task == "fit":
            self.steps = self._written_steps = trainer.steps
            self._iterations.assign(self.steps)
        self._ahead = False

    def load(self, path: Path, parse: Callable[[str], Any]) -> Any:
        """Reads a checkpoint, and gives its parsed note. If that fails, the model is unchanged."""
        self._rate = None
        note = parse(self.trainer.load(path))
        self._ahead = True
        self.write_back()
        return note

    def _program(self, inputs: list[Array], batch: Batch) -> Program:
        assert self._survey, "refresh comes first"
        return Program(self.model, self._survey, self._states, inputs, batch)

    def tune(self, batch: Batch, seconds: float) -> None:
        program = self._program(input_arrays(self.model, batch.x), batch)
        self.discard()
        if program.loss is None:
            program.graph.tune(self.context, seconds=seconds)
        else:
            self.trainer.tune(program.graph, program.loss, seconds=seconds)

    def prepare(self, batch: Batch) -> tuple[Compiled, list[Array]]:
        """The step for such a batch, compiled if need be, and the batch as its inputs."""
        if self.task == "predict":
            batch = Batch(batch.x, None, None)
        inputs = input_arrays(self.model, batch.x)
        layout = layout_of(inputs, batch)
        compiled = self._compiled.pop(layout, None) or self._compile(self._program(inputs, batch))
        self._compiled[layout] = compiled
        if len(self._compiled) > MOST_STEPS:
            del self._compiled[next(iter(self._compiled))]
        return compiled, inputs + compiled.program.labels(batch)

    def _compile(self, program: Program) -> Compiled:
        trainer, known = self.trainer, self.trainer.variables
        try:
            step = trainer.compile(program.graph, program.loss)
        except DeviceMemoryError:
            if not make_room(self):
                raise
            step = trainer.compile(program.graph, program.loss)
        self._upload([name for name in trainer.variables if name not in known])
        del program.graph, program.loss  # They hold a copy of every weight.
        return Compiled(program, step)

    def start(self, batch: Batch, *, after_callback: bool) -> None:
        (program, step), arrays = self.prepare(batch)
        # Reading one of Keras's variables takes as long as all the rest.
        if self.trains and (
            after_callback
            or self._rate is None
            or optimisers.rate_variable(self.model.optimizer) is None
        ):
            rate = optimisers.learning_rate(self.model.optimizer, self.steps)
            if rate != self._rate:
                self.trainer.set_learning_rate(rate)
                self._rate = rate
        self._ahead = bool(self._states)
        step.start(*arrays)
        self._started.append(program)
        self.steps += self.trains

    def finish(self) -> Result:
        """Waits for the oldest step. If it failed, Keras keeps the values that it has."""
        try:
            loss, outputs = self.trainer.finish()
        except Error as error:
            self.discard()
            if isinstance(error, RangeError) and "an index" in str(error):
                raise RangeError(self._describe_stray_index()) from None
            raise
        count = self._started.popleft().loss_count
        losses = [loss] * self.trains + [float(each) for each in outputs[:count]]
        return Result(losses, outputs[count:])

    def _describe_stray_index(self) -> str:
        ranges = [
            f'"{layer.name}" takes 0 to {layer.input_dim - 1}'
            for layer in self.model._flatten_layers()
            if isinstance(layer, keras.layers.Embedding)
        ]
        return (
            f"an index is out of an Embedding's range ({', '.join(ranges)}): "
            "raise its input_dim, or number the data from 0"
        )

    def settle(self) -> None:
        """After an exception, such as Ctrl-C, keeps the work of all the steps that succeed."""
        with contextlib.suppress(Error):
            try:
                while self._trainer is not None and self._trainer.in_flight:
                    self._trainer.finish()
            except Error:
                self.discard()
            self._started.clear()
            self.write_back()


_SESSIONS: weakref.WeakKeyDictionary[Any, dict[Task, Session]] = weakref.WeakKeyDictionary()


def session_for(model: Any, task: Task, context: Context) -> Session:
    """The model's last session for the task, if that can serve again."""
    sessions = _SESSIONS.setdefault(model, {})
    session = sessions.get(task)
    if session is None or session.in_use or session.context is not context:
        session = sessions[task] = Session(model, task, context)
    return session


def make_room(asking: Session) -> bool:
    """Frees what is only kept for later, and says whether there was any."""
    idle = [each for kept in _SESSIONS.values() for each in kept.values() if not each.in_use]
    others = [each for each in idle if each is not asking and each._trainer is not None]
    freed = bool(others or asking._compiled)
    for session in others:
        session.discard()
    asking._compiled.clear()
    return freed


def release(model: Any) -> None:
    """Frees the device memory that is kept for the model's next fit, evaluate or predict."""
    _SESSIONS.pop(model, None)
