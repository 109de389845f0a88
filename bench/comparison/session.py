"""What all the sections of one run share, and the race that most of them hold."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .cases import Case, network_case
from .cleat import Cleat, Environment, Json
from .networks import SIDE
from .processes import isolated
from .tables import Figure, Row
from .turns import Peer, Turn, peer_turn

QUICK_SIDE = 64
SLOW_ROUND = 10  # Seconds. A peer that takes longer over a round gets no other.

# What names the folder of each cache of compiled kernels: Cleat's, the drivers' and the peers'.
CACHE_VARIABLES = [
    "CLEAT_CACHE_DIR",
    "POCL_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
    "NEO_CACHE_DIR",
    "cl_cache_dir",
    "OPENCV_OPENCL_CACHE_DIR",
    "XDG_CACHE_HOME",
]


def caches_in(folder: Path) -> dict[str, str]:
    """An environment that keeps every cache under `folder`."""
    folders = {variable: folder / variable.lower() for variable in CACHE_VARIABLES}
    for cache in folders.values():
        cache.mkdir(parents=True, exist_ok=True)
    return {variable: str(cache) for variable, cache in folders.items()}


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def progress(message: str) -> None:
    print(f"compare: {message}", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Session:
    cleat: Cleat
    work: Path
    models: list[Path]
    cfgs: list[Path]
    networks: list[str]
    batches: list[int]
    clblast_tuning: list[Path]
    torch_device: str
    rounds: int
    seed: int
    quick: bool

    @property
    def on_cpu(self) -> bool:
        return bool(self.cleat.device["type"] == "cpu")

    @property
    def turn_seconds(self) -> float:
        return 0.02 if self.quick else 0.3

    def network(self, name: str, batch: int = 1, stretch: tuple[int, int] = (1, 1)) -> Case:
        side = QUICK_SIDE if self.quick else SIDE
        shape = batch, side * stretch[0], side * stretch[1]
        return network_case(name, shape, self.work / "models")

    def bench(self, *arguments: object, environment: Environment = None) -> Json:
        quick = ["--quick"] if self.quick else []
        return self.cleat.ask("cleat-bench", *arguments, *quick, environment=environment)

    def race(self, case: Case, cleat_turn: Callable[[], Turn], peer: Peer) -> Row:
        """The peer, in each of its settings, and Cleat take turns. Raises Unavailable."""
        counter = self.cleat.build / "libcleat_launch_counter.so"
        ours: list[Turn] = []
        theirs: dict[object, list[Turn]] = {setting: [] for setting in peer.settings}
        progress(f"{case.name}, beside {peer.name}")
        for _ in range(self.rounds):
            start = time.monotonic()
            for setting, turns in theirs.items():
                turns.append(isolated(peer_turn, peer, setting, case, self.turn_seconds, counter))
            slow = time.monotonic() - start > SLOW_ROUND
            ours.append(cleat_turn())
            if slow:
                break
        figures = {str(setting): Figure.of(*turns) for setting, turns in theirs.items()}
        best = min(figures, key=lambda name: (not figures[name].correct, figures[name].value))
        figure = figures[best]
        if len(figures) > 1:
            times = {name: each.value for name, each in figures.items()}
            details = figure.details | {"setting": best, "ms_by_setting": times}
            figure = replace(figure, details=details)
        return Row(case.name, Figure.of(*ours), figure)
