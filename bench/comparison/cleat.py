"""Cleat's side: its programs, and the device that they use."""

import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .cases import Arrays, Case
from .errors import ComparisonError
from .turns import FEWEST_RUNS, MOST_RUNS, Turn

Json = dict[str, Any]
Environment = Mapping[str, str] | None


class Cleat:
    def __init__(self, build: Path, selector: str | None) -> None:
        self.build = build.resolve()
        self.selection = ["--device", selector] if selector else []
        devices = self.ask("cleat", "devices")["devices"]
        self.device: Json = next(device for device in devices if device["default"])
        self.selection = ["--device", str(self.device["index"])]

    def ask(self, program: str, *arguments: Any, environment: Environment = None) -> Json:
        """The program's JSON, with its whole process's time added as `process_ms`.

        Results that are only wrong raise nothing, since they say so themselves.
        """
        command = [str(self.build / program), *map(str, arguments), "--json", *self.selection]
        variables = {**os.environ, **(environment or {})}
        start = time.perf_counter()
        try:
            done = subprocess.run(command, stdout=subprocess.PIPE, env=variables, check=False)
        except OSError as error:
            raise ComparisonError(f"{error}: build Cleat, or give --build", 2) from error
        process_ms = 1000 * (time.perf_counter() - start)
        try:
            report: Json = json.loads(done.stdout)
        except ValueError:
            raise ComparisonError(f"{program} ended with status {done.returncode}") from None
        if done.returncode != 0 and "results" not in report:
            message = report.get("error", f"{program} ended with status {done.returncode}")
            raise ComparisonError(message, max(done.returncode, 1))
        return report | {"process_ms": process_ms}

    def run(
        self,
        model: Path | None,
        inputs: Arrays,
        repeat: int,
        environment: Environment = None,
        weights: Path | None = None,
    ) -> tuple[Json, Arrays]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            arguments = ["run", model, "--repeat", repeat, "--output", folder]
            arguments += ["--weights", weights] if weights else []
            for index, array in enumerate(inputs):
                np.save(folder / f"input{index}.npy", array)
                arguments += ["--input", folder / f"input{index}.npy"]
            report = self.ask("cleat", *arguments, environment=environment)
            return report, [np.load(folder / f"{i}.npy") for i in range(len(report["outputs"]))]

    def model_turn(self, case: Case, repeat: int) -> Turn:
        report, outputs = self.run(case.model, case.inputs, repeat, weights=case.weights)
        return Turn(report["median_ms"], repeat, *case.judge(outputs))

    def runs_in(self, seconds: float, case: Case) -> int:
        """How many runs fill a turn. Finding out also fills the kernel caches."""
        ms = self.model_turn(case, 2).ms
        return min(max(FEWEST_RUNS, round(1000 * seconds / ms)), MOST_RUNS)


def bench_turn(timed: Json) -> Turn:
    """From one of cleat-bench's results, or from one of its peers."""
    error = math.inf if timed["max_error"] is None else timed["max_error"]
    details = {key: timed[key] for key in timed if key in ("shape", "variant", "method", "gflops")}
    return Turn(timed["ms"], timed["runs"], error, timed["correct"], details)
