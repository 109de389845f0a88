"""One runtime's turn on one case: warm up, time, check."""

import ctypes
import importlib
import os
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .cases import Case
from .errors import Unavailable
from .layers import Array

FEWEST_RUNS = 3
MOST_RUNS = 200


@dataclass(frozen=True)
class Turn:
    ms: float  # The median.
    runs: int
    max_error: float
    correct: bool
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Loaded:
    """What a peer's load(case, setting) gives."""

    version: str
    run: Callable[[], Sequence[Any]]  # Does the work, and waits until it is done.
    to_array: Callable[[Any], Array] = np.array  # Copies one of its results, outside the time.
    warm_up_runs: int = 3


@dataclass(frozen=True)
class Peer:
    name: str
    module: str  # In peers/.
    settings: Sequence[Any] = (None,)  # Each is timed, and the fastest counts.
    opencl_device: str | None = None  # The name of the device on which it must launch kernels.


def time_turn(case: Case, loaded: Loaded, seconds: float) -> Turn:
    checked = [[loaded.to_array(output) for output in loaded.run()]]
    for _ in range(loaded.warm_up_runs - 1):
        loaded.run()
    times: list[float] = []
    while len(times) < FEWEST_RUNS or (sum(times) < seconds and len(times) < MOST_RUNS):
        start = time.perf_counter()
        outputs = loaded.run()
        times.append(time.perf_counter() - start)
    if not case.may_have_state:
        checked.append([loaded.to_array(output) for output in outputs])
    errors, verdicts = zip(*map(case.judge, checked), strict=True)
    details = {"version": loaded.version}
    return Turn(1000 * statistics.median(times), len(times), max(errors), all(verdicts), details)


def count_launches(loaded: Loaded, counter: Path, device: str) -> int:
    """The kernels that one run launches. Raises unless there are some, on `device`."""
    library = ctypes.CDLL(str(counter))
    library.counted_device.restype = ctypes.c_char_p
    before = library.counted_launches()
    loaded.run()
    launches: int = library.counted_launches() - before
    if not launches:
        raise Unavailable(
            f"version {loaded.version} ran, but launched no OpenCL kernel, so it has fallen back "
            "to its own CPU code (unless the OpenCL loader ignores OPENCL_LAYERS)"
        )
    if (used := library.counted_device().decode().strip()) != device:
        raise Unavailable(f"it chose another device, {used}")
    return launches


def peer_turn(peer: Peer, setting: Any, case: Case, seconds: float, counter: Path) -> Turn:
    """For a process of its own. `counter` is the library of launch_counter.c."""
    if peer.opencl_device:
        if not counter.exists():
            raise Unavailable(f"{counter.name} was not built, so its use of OpenCL cannot be seen")
        os.environ["OPENCL_LAYERS"] = str(counter)
    loaded = importlib.import_module(f".peers.{peer.module}", __package__).load(case, setting)
    turn = time_turn(case, loaded, seconds)
    if peer.opencl_device:
        turn.details["opencl_launches"] = count_launches(loaded, counter, peer.opencl_device)
    return turn
