"""Training: a trainer holds the weights and the optimiser's state for its compiled steps."""

from __future__ import annotations

import ctypes
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _structs
from ._fields import Path, encode, encode_path, integer, real
from ._library import c
from ._turns import Handle, was_short
from .context import Place, get_context
from .errors import ArgumentError, Error
from .graph import Graph, Value
from .plan import Compiled
from .tensors import Array, TensorInfo, fitted, pointers, read_infos
from .tuning import Tuning, tune

T = TypeVar("T")


class StepResult(NamedTuple):
    loss: float  # With the weights' penalties.
    outputs: list[Array]


class Step(Compiled):
    """What Trainer.compile gives. Call it with an array for each input to take one whole step."""

    def __init__(self, trainer: Trainer, *arguments: Any) -> None:
        super().__init__(trainer.context, c.trainer_compile, trainer._handle, *arguments)
        self.trainer = trainer

    def _start(self, inputs: list[Array]) -> None:
        start = time.monotonic()
        c.trainer_start_step(self.trainer._handle, self._handle, pointers(inputs))
        self.trainer._started.append((self, start))

    def _finish(self, start: float) -> StepResult:
        loss, outputs = ctypes.c_float(), self._new_outputs()
        c.trainer_finish_step(self.trainer._handle, ctypes.byref(loss), pointers(outputs))
        self._short = was_short(start)
        return StepResult(loss.value, outputs)

    def start(self, *arrays: ArrayLike) -> None:
        """Copies a batch and starts the step. Trainer.finish gives its result."""
        inputs = self._fit_inputs(arrays)
        self.trainer._run(lambda: self._start(inputs), short=self._short)

    def __call__(self, *arrays: ArrayLike) -> StepResult:
        inputs = self._fit_inputs(arrays)

        def take() -> StepResult:
            if self.trainer._unfinished():
                raise ArgumentError("a step that was started is unfinished: finish it first")
            self._start(inputs)
            return self.trainer._finish_oldest()

        return self.trainer._run(take, short=self._short)


class Trainer:
    """An optimiser as Keras defines it, and the variables that it trains. AdamW is "adam" with a
    `weight_decay`. The learning rate defaults to 0.01 for "sgd", and otherwise to 0.001."""

    STEPS_IN_FLIGHT = _structs.STEPS_IN_FLIGHT

    def __init__(
        self,
        optimiser: Literal["sgd", "rmsprop", "adam"] = "sgd",
        *,
        learning_rate: float | None = None,
        weight_decay: float = 0.0,
        momentum: float = 0.0,
        nesterov: bool = False,
        centred: bool = False,
        amsgrad: bool = False,
        rho: float | None = None,
        beta_1: float | None = None,
        beta_2: float | None = None,
        epsilon: float | None = None,
        clipping: Literal["nothing", "value", "norm", "global_norm"] = "nothing",
        clip: float = 0.0,
        device: Place = None,
    ) -> None:
        desc = _structs.TrainerDesc(
            optimiser=optimiser,
            learning_rate=learning_rate,
            weight_decay=weight_decay,
            momentum=momentum,
            nesterov=nesterov,
            centred=centred,
            amsgrad=amsgrad,
            rho=rho,
            beta_1=beta_1,
            beta_2=beta_2,
            epsilon=epsilon,
            clipping=clipping,
            clip=clip,
        )
        context = self.context = get_context(device)

        def create() -> Handle:
            handle = Handle(c.trainer_create, context._handle, ctypes.byref(desc))
            return handle.owned(c.trainer_destroy, context._turns)

        self._handle = self._run(create)
        self._variables: dict[str, TensorInfo] = {}
        self._started: deque[tuple[Step, float]] = deque()  # Each with when it began.
        self._finished: deque[StepResult | Error] = deque()  # Kept for a wait that Ctrl-C ended.

    def _run(self, work: Callable[[], T], *, short: bool = False) -> T:
        return self.context._turns.run(work, short=short)

    def compile(self, graph: Graph, loss: Value | None = None, *, evaluate: bool = False) -> Step:
        """Compiles a step that lowers the scalar `loss`, or with `evaluate` only finds it.

        The graph's states and weights are the trainer's variables of the same names. One that the
        trainer lacks is added, with the graph's first value.
        """
        desc = _structs.StepDesc(loss=graph._number(loss), evaluate=evaluate)

        def create() -> Step:
            with graph._lock:
                step = Step(self, graph._handle, ctypes.byref(desc))
            count = c.trainer_variable_count(self._handle)
            infos = read_infos(c.trainer_variable, self._handle, count)
            self._variables = {info.name: info for info in infos}
            return step

        return self._run(create)

    def tune(self, graph: Graph, loss: Value, *, seconds: float = 60) -> Tuning:
        """As Graph.tune, for the step that `compile` would make, gradients included."""
        desc = _structs.StepDesc(loss=graph._number(loss))

        def search(*arguments: Any) -> None:
            with graph._lock:
                c.trainer_tune(self._handle, graph._handle, ctypes.byref(desc), *arguments)

        return tune(self.context, search, seconds)

    @property
    def in_flight(self) -> int:
        """How many steps have been started and not finished: at most STEPS_IN_FLIGHT."""
        return self._run(self._unfinished, short=True)

    def _unfinished(self) -> int:
        return len(self._started) + len(self._finished)

    def _finish_oldest(self) -> StepResult:
        step, start = self._started.popleft()
        return step._finish(start)

    def finish(self) -> StepResult:
        """Waits for the oldest unfinished step. A loss that is not finite raises RangeError."""

        def wait() -> None:
            if self._finished:
                return
            if not self._started:
                raise ArgumentError("there is no step to finish: start one first")
            try:
                self._finished.append(self._finish_oldest())
            except Error as error:
                self._finished.append(error)

        self._run(wait, short=all(step._short for step, _ in self._started.copy()))
        result = self._finished.popleft()
        if isinstance(result, Error):
            raise result
        return result

    @property
    def learning_rate(self) -> float:
        return float(self._run(lambda: c.trainer_learning_rate(self._handle), short=True))

    def set_learning_rate(self, rate: float) -> None:
        """It serves the steps that start later."""
        number = real(rate, "the learning rate")
        self._run(lambda: c.trainer_set_learning_rate(self._handle, number), short=True)

    @property
    def steps(self) -> int:
        """How many steps the optimiser has begun."""
        return int(self._run(lambda: c.trainer_steps(self._handle), short=True))

    @steps.setter
    def steps(self, count: int) -> None:
        number = integer(count, "steps", ctypes.c_int64)
        self._run(lambda: c.trainer_set_steps(self._handle, number), short=True)

    @property
    def variables(self) -> dict[str, TensorInfo]:
        """The weights and states of the compiled steps, and the optimiser's, as "NAME/momentum"."""
        return dict(self._variables)

    def _variable(self, name: str) -> TensorInfo:
        if name not in self._variables:
            raise ArgumentError(f"the trainer has no variable {name!r}: compile a step that has it")
        return self._variables[name]

    def read(self, name: str) -> Array:
        """A copy of a variable, after all the steps that have been started."""
        info, text = self._variable(name), encode(name, "name")
        array = np.empty(info.shape, info.dtype)
        self._run(lambda: c.trainer_read(self._handle, text, array.ctypes.data, array.nbytes))
        return array

    def write(self, name: str, data: ArrayLike) -> None:
        """Sets a variable, after all the steps that have been started."""
        array, text = fitted(data, self._variable(name), f'"{name}"'), encode(name, "name")
        self._run(lambda: c.trainer_write(self._handle, text, array.ctypes.data, array.nbytes))

    def save(self, path: Path, note: str | None = None) -> None:
        """Writes a safetensors checkpoint, which replaces `path` only once it is whole."""
        arguments = encode_path(path), None if note is None else encode(note, "note")
        self._run(lambda: c.trainer_save(self._handle, *arguments))

    def load(self, path: Path) -> str:
        """Reads a checkpoint, once the steps are compiled, and gives its note."""
        encoded, note = encode_path(path), ctypes.c_char_p()

        def read() -> str:
            c.trainer_load(self._handle, encoded, ctypes.byref(note))
            return (note.value or b"").decode("utf-8", "surrogateescape")

        return self._run(read)
