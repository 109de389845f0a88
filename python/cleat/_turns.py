"""Taking turns at a context, in a way that bears Ctrl-C, garbage collection, forks and exit.

A call into C cannot be interrupted, and only the main thread hears signals. So the main thread
hands each long call to another thread, and waits. After Ctrl-C that call runs on to its end, and
the context's next call queues behind it. Short calls are made directly, which costs nothing.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import os
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from ._library import c
from ._signals import handlers_kept
from .errors import DriverError

T = TypeVar("T")

# How long Ctrl-C may go unanswered. Waits wake this often, since a signal does not end one on
# Windows, or if a driver's thread takes it.
_MOMENT_SECONDS = 0.05
_OPENING = threading.Lock()


class _Process:
    """What has become of the drivers in this process."""

    opened = False
    forked = False  # They were opened in a parent, and their threads stayed there.
    exiting = False


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def was_short(start: float) -> bool:
    """Whether work that began at this time.monotonic() may be left uninterruptible next time."""
    return time.monotonic() - start < _MOMENT_SECONDS


class _Job(Generic[T]):
    """Work on a thread of its own. If its caller leaves before it begins, it never does."""

    def __init__(self, turns: Turns, work: Callable[[], T]) -> None:
        self._turns, self._work = turns, work
        self._wanted = True
        self._results: list[T] = []
        self._errors: list[BaseException] = []
        self._running = threading.Lock()

    def _work_if_wanted(self) -> None:
        if self._wanted:
            self._results.append(self._work())

    def _run(self) -> None:
        try:
            self._turns.run_here(self._work_if_wanted)
        except BaseException as error:
            self._errors.append(error)
        finally:
            self._running.release()

    def _start(self) -> None:
        try:
            threading.Thread(target=self._run, name="cleat", daemon=True).start()
        except RuntimeError:  # No thread can be had, as inside an atexit handler.
            self._run()

    def wait(self) -> T:
        self._running.acquire()
        try:
            self._start()
            while not self._running.acquire(timeout=_MOMENT_SECONDS):
                pass
        finally:
            self._wanted = False
        if self._errors:
            raise self._errors.pop()
        return self._results.pop()


class Turns:
    """The lock of one context, and of all that belongs to it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._garbage: deque[Callable[[], object]] = deque()
        self._current: Callable[[], object] | None = None
        self.context: int | None = None  # The C handle, while it lives.
        _ALL_TURNS.add(self)

    def run(self, work: Callable[[], T], *, short: bool = False) -> T:
        """Does `work` in its turn. Ctrl-C ends the wait for it, unless it is `short`."""
        if _Process.forked:
            raise DriverError(
                "OpenCL does not work in a process that was forked after using it: start workers "
                'with multiprocessing.get_context("spawn")'
            )
        if (short and not self._lock.locked()) or _Process.exiting or not _is_main_thread():
            return self.run_here(work)
        return _Job(self, work).wait()

    def run_here(self, work: Callable[[], T]) -> T:
        try:
            with self._lock:
                if _Process.exiting and not _is_main_thread():
                    raise SystemExit  # Ends a daemon thread quietly, before the drivers unload.
                try:
                    self._current = work
                    return work()
                finally:
                    self._current = None
        finally:
            self._sweep()

    def discard(self, destroy: Callable[[], object]) -> None:
        """Destroys something soon. It never waits for the lock, which this thread may hold."""
        self._garbage.append(destroy)
        self._sweep()

    def _sweep(self) -> None:
        while self._garbage and not (_Process.forked or _Process.exiting):
            if not self._lock.acquire(blocking=False):
                return  # Its holder sweeps next.
            try:
                while self._garbage:
                    self._garbage.popleft()()
            finally:
                self._lock.release()

    def settle(self) -> None:
        """Waits until neither a call nor the device is at work."""
        with self._lock:
            if self.context is not None:
                c.context_finish(self.context)

    def abandon(self) -> None:
        """Keeps the arrays and handles of the call at work from ever being freed."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._current))


_ALL_TURNS: weakref.WeakSet[Turns] = weakref.WeakSet()


class Handle:
    """Owns a C object, which `create` makes from `arguments`. ctypes takes it as the pointer."""

    def __init__(self, create: Callable[..., Any], *arguments: Any) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        create(*arguments, ctypes.byref(self._as_parameter_))

    def owned(self, destroy: Callable[[int], object], turns: Turns | None = None) -> Handle:
        """Has it destroyed with its last reference, in its turn if it belongs to a context."""
        end = functools.partial(destroy, self.address)
        finaliser = weakref.finalize(self, functools.partial(turns.discard, end) if turns else end)
        finaliser.atexit = False
        return self

    @property
    def address(self) -> int:
        return self._as_parameter_.value or 0

    def __reduce__(self) -> str:
        raise TypeError("Cleat's objects cannot be copied or pickled: make another in its place")


@contextlib.contextmanager
def opening_drivers() -> Iterator[None]:
    """Goes round any call that may be the first to use OpenCL."""
    shield = c.shield_drivers  # It raises if the library is missing.
    _Process.opened = True
    # PoCL would compile each program a second time, for its work-group size.
    os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
    with _OPENING, handlers_kept():
        shield()
        yield


def _after_fork() -> None:
    _Process.forked = _Process.opened


def _dies_by_signal() -> bool:
    """After an unhandled Ctrl-C, Python kills itself, so the drivers' destructors never run."""
    unhandled = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    return unhandled and os.name == "posix" and not hasattr(sys, "ps1")


@atexit.register
def _at_exit() -> None:
    """A driver crashes if the process unloads it while it is at work."""
    _Process.exiting = True
    if _Process.forked or not _Process.opened:
        return
    for turns in list(_ALL_TURNS):
        try:
            if not _dies_by_signal():
                turns.settle()
        except Exception:  # A failure of work that nobody waited for concerns nobody now.
            continue
        finally:
            turns.abandon()
    c.set_log(0, None, None)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
