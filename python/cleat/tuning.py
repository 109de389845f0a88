"""Searching for the kernels that run fastest on a device."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from typing import NamedTuple

from . import _structs
from ._fields import nonzero
from .context import Context

_Callback = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p)


class Tuning(NamedTuple):
    """What a search did. Layers that are alike count once."""

    seconds: float
    layer_count: int
    improved_count: int
    trial_count: int
    rejected_count: int
    complete: bool  # Nothing is left to try.


def tune(context: Context, search: Callable[..., None], seconds: float) -> Tuning:
    """Calls `search` with a cleat_tune_desc and a cleat_tune_progress. Ctrl-C ends the search."""
    left = threading.Event()

    def work() -> Tuning:
        callback = _Callback(lambda *_: not left.is_set())
        address = ctypes.cast(callback, ctypes.c_void_p)
        desc = _structs.TuneDesc(seconds=nonzero(seconds, "seconds"), callback=address)
        progress = _structs.TuneProgress()
        search(ctypes.byref(desc), ctypes.byref(progress))
        return Tuning(**progress.as_dict())

    try:
        return context._turns.run(work)
    finally:
        left.set()
