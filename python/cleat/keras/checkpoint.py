"""Cleat's own checkpoint of a fit: the trainer's file, with the place in the run as its note."""

from __future__ import annotations

import json
import numbers
import os
from dataclasses import asdict, dataclass
from typing import Any

import keras

from .._fields import Path
from ..errors import FileError
from .data import Batches
from .optimisers import rate_variable
from .session import Session

NOTE_VERSION = 1
# How EarlyStopping, ReduceLROnPlateau and ModelCheckpoint remember the epochs so far.
CALLBACK_STATE = ("best", "best_epoch", "cooldown_counter", "stopped_epoch", "wait")


@dataclass
class Place:
    epoch: int
    done: int = 0  # Batches of that epoch.
    tally: Any = None  # Their losses and metrics.
    stopped: bool = False


def callback_state(callback: Any) -> dict[str, Any]:
    values = {name: getattr(callback, name, None) for name in CALLBACK_STATE}
    return {name: value for name, value in values.items() if isinstance(value, numbers.Real)}


class Checkpoint:
    def __init__(self, path: Path, session: Session, batches: Batches, callbacks: Any) -> None:
        self.path, self._session, self._batches, self._callbacks = path, session, batches, callbacks
        folder = os.path.dirname(os.path.abspath(path))
        os.makedirs(folder, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise FileError(f"the checkpoint's folder {folder!s} cannot be written")

    def save(self, place: Place) -> None:
        """The session must be fresh, with no step in flight."""
        session, history = self._session, self._callbacks._history
        rate = rate_variable(session.model.optimizer)
        note = {
            "keras_fit": NOTE_VERSION,
            "place": asdict(place),
            "seed": session.seed,
            "pass": [self._batches.key, self._batches.position],
            "learning_rate": None if rate is None else rate.numpy(),
            "history": history and [history.epoch, history.history],
            "callbacks": {type(c).__name__: callback_state(c) for c in self._callbacks.callbacks},
        }
        session.prepare(self._batches.first)
        session.trainer.save(self.path, json.dumps(note, default=as_json))

    def load(self) -> Place | None:
        if not os.path.exists(self.path):
            return None
        session, history = self._session, self._callbacks._history
        rate = rate_variable(session.model.optimizer)
        session.refresh()
        session.prepare(self._batches.first)
        note = session.load(self.path, self._parse)
        session.seed = note["seed"]
        self._batches.key, self._batches.position = note["pass"]
        if rate is not None and note["learning_rate"] is not None:
            rate.assign(note["learning_rate"])
        if history and note["history"]:
            history.epoch, history.history = note["history"]
        for callback in self._callbacks.callbacks:
            vars(callback).update(note["callbacks"].get(type(callback).__name__, {}))
        return Place(**note["place"])

    def _parse(self, text: str) -> Any:
        try:
            note = json.loads(text)
            if note["keras_fit"] == NOTE_VERSION:
                return note
        except (ValueError, KeyError, TypeError):
            pass
        raise FileError(
            f"{self.path!s} is not a checkpoint that this cleat.keras.fit wrote: give another path"
        )


def as_json(value: Any) -> Any:
    return keras.ops.convert_to_numpy(value).tolist() if hasattr(value, "shape") else str(value)
