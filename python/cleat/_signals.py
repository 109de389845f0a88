"""Keeping the program's signal handlers, which LLVM replaces when a driver such as PoCL starts.

Its handlers swallow SIGUSR1, and at Ctrl-C delete the files that the compiler is writing.
"""

from __future__ import annotations

import contextlib
import ctypes
import signal
import sys
from collections.abc import Iterator

# Not those of faults: PoCL relies on its own handler for SIGFPE.
_NAMES = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGXFSZ")
_Action = ctypes.c_uint64 * 64  # Room for any system's struct sigaction.


@contextlib.contextmanager
def handlers_kept() -> Iterator[None]:
    """It works on any thread, unlike signal.signal, and keeps handlers that C code installed."""
    if sys.platform == "win32":
        yield
        return
    sigaction = ctypes.CDLL(None).sigaction
    before = []
    for number in (signal.Signals[name].value for name in _NAMES):
        action = _Action()
        if sigaction(number, None, action) == 0:
            before.append((number, signal.getsignal(number), action))
    try:
        yield
    finally:
        for number, handler, action in before:
            if signal.getsignal(number) is handler:  # Or the program has since chosen another.
                sigaction(number, action, None)
