"""Notices the moment at which a callback uses a model's variables.

Copying every weight to Keras and back for each batch would cost more than the step, and most
callbacks never look. Those that do may have the model from anywhere, so the variables themselves
have to tell: while watched, each has a subclass whose `_value`, through which every backend reads
and writes, raises the alarm.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

# These hand out compiled functions, which on TensorFlow reach the values without the variables.
FUNCTION_MAKERS = ("make_train_function", "make_test_function", "make_predict_function")


class Watch:
    """The first use ends the watch and calls `on_use`, before it goes ahead."""

    def __init__(self, model: Any, variables: Iterable[Any], on_use: Callable[[], None]) -> None:
        self._model, self._on_use = model, on_use
        self._classes = [(variable, type(variable)) for variable in variables]
        self.active = False
        kinds = {kind for _, kind in self._classes}
        value = property(self._read, self._write)
        self._watched = {kind: type(kind.__name__, (kind,), {"_value": value}) for kind in kinds}

    def start(self) -> None:
        if not self.active:
            self.active = True
            for variable, kind in self._classes:
                object.__setattr__(variable, "__class__", self._watched[kind])
            vars(self._model).update({n: functools.partial(self._make, n) for n in FUNCTION_MAKERS})

    def stop(self) -> None:
        if self.active:
            for variable, kind in self._classes:
                object.__setattr__(variable, "__class__", kind)
            for name in FUNCTION_MAKERS:
                vars(self._model).pop(name, None)
            self.active = False

    def _notice(self) -> None:
        if self.active:
            self.stop()
            self._on_use()

    def _read(self, variable: Any) -> Any:
        self._notice()
        return variable._value

    def _write(self, variable: Any, value: Any) -> None:
        self._notice()
        variable._value = value

    def _make(self, name: str, *args: Any, **kwargs: Any) -> Any:
        self._notice()
        return getattr(self._model, name)(*args, **kwargs)
