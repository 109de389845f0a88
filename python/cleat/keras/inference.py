"""`evaluate` and `predict`. Every weight is a constant, so they run the inference kernels."""

from __future__ import annotations

import contextlib
from typing import Any

import keras
import numpy as np
from keras.src.utils.python_utils import pythonify_logs

from ..context import Place, get_context
from .data import Batches, warn
from .loop import STOP_FLAGS, Loop, callback_list, using
from .network import functional_of
from .program import as_output_nest
from .session import Session, session_for
from .survey import Task


def check_model(model: Any, task: Task) -> None:
    if not isinstance(model, keras.Model):
        raise TypeError(f"cleat.keras.{task} takes a Keras 3 model, not a {type(model).__name__}")
    if task != "predict" and not model.compiled:
        raise ValueError(f"call the model's `compile` before cleat.keras.{task}")


def build(model: Any, batches: Batches) -> None:
    """Gives a Sequential model that has no input yet that of the data."""
    x = keras.tree.flatten(batches.first.x)
    if isinstance(model, keras.Sequential) and not functional_of(model) and len(x) == 1:
        model.build((None, *np.shape(x[0])[1:]))


def check_batch_size(name: str, size: int | None, batches: Batches) -> None:
    if size is not None and not batches.is_arrays:
        warn(f"{name}={size} has no effect on data that comes in batches")


def get_ready(session: Session, batches: Batches, tune: float) -> None:
    """Compiles for the first batch, so that what is wrong shows before anything runs."""
    session.refresh()
    if tune:
        session.tune(batches.first, tune)
    session.prepare(batches.first)


def run(session: Session, batches: Batches, callbacks: Any, begin: Any) -> Loop:
    setattr(session.model, STOP_FLAGS[session.task], False)
    begin()
    batches.rewind()
    with using(session), contextlib.closing(batches.epoch()) as epoch:
        session.refresh()
        loop = Loop(session, callbacks)
        loop.run(epoch)
    return loop


def test(session: Session, batches: Batches, callbacks: Any) -> dict[str, Any]:
    loop = run(session, batches, callbacks, callbacks.on_test_begin)
    assert loop.tally
    logs: dict[str, Any] = pythonify_logs(loop.tally.close())
    callbacks.on_test_end(logs)
    return logs


def open_session(model: Any, task: Task, batches: Batches, device: Place, tune: float) -> Session:
    build(model, batches)
    session = session_for(model, task, get_context(device))
    if tune:
        get_ready(session, batches, tune)
    return session


def evaluate(
    model: Any,
    x: Any = None,
    y: Any = None,
    batch_size: int | None = None,
    verbose: int | str = "auto",
    sample_weight: Any = None,
    steps: int | None = None,
    callbacks: Any = None,
    return_dict: bool = False,
    *,
    device: Place = None,
    tune: float = 0,
) -> Any:
    """Keras's `model.evaluate`, on an OpenCL device. For `device` and `tune`, see `fit`."""
    check_model(model, "evaluate")
    batches = Batches(x, y, sample_weight, batch_size=batch_size, steps=steps)
    check_batch_size("batch_size", batch_size, batches)
    session = open_session(model, "evaluate", batches, device, tune)
    callbacks = callback_list(callbacks, model, verbose, epochs=1, steps=batches.count)
    logs = test(session, batches, callbacks)
    return logs if return_dict else model._flatten_metrics_in_order(logs)


def predict(
    model: Any,
    x: Any,
    batch_size: int | None = None,
    verbose: int | str = "auto",
    steps: int | None = None,
    callbacks: Any = None,
    *,
    device: Place = None,
    tune: float = 0,
) -> Any:
    """Keras's `model.predict`, on an OpenCL device. For `device` and `tune`, see `fit`."""
    check_model(model, "predict")
    batches = Batches(x, batch_size=batch_size, steps=steps)
    check_batch_size("batch_size", batch_size, batches)
    session = open_session(model, "predict", batches, device, tune)
    callbacks = callback_list(callbacks, model, verbose, epochs=1, steps=batches.count)
    loop = run(session, batches, callbacks, callbacks.on_predict_begin)
    callbacks.on_predict_end()
    outputs = zip(zip(*loop.predictions), functional_of(model).outputs)
    return as_output_nest(
        model, [np.concatenate(parts).astype(y.dtype, copy=False) for parts, y in outputs]
    )
