#!/usr/bin/env python3
"""Times .tflite models under Cleat and under LiteRT's XNNPACK, on the same cores.

The two take turns, on the same random input. Each turn is a process of its own, so no thread of
one is left spinning while the other is timed. Both times include copying the input in and the
outputs out. Both results are checked against LiteRT's own CPU kernels.
"""

import argparse
import json
import math
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

Arrays = list[NDArray[Any]]
Report = dict[str, Any]

ALLOWED_ERROR = 1e-3  # Of each output's largest magnitude.
WARM_UP_RUNS = 3


class ComparisonError(Exception):
    """Ends the run with a message and one of Cleat's exit statuses."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


def differences(outputs: Arrays, expected: Arrays) -> Arrays:
    """For each output, how far each element is out. Infinite for a NaN or a wrong shape."""
    return [
        np.nan_to_num(np.abs(got.astype(np.float64) - wanted), nan=math.inf, posinf=math.inf)
        if got.shape == wanted.shape
        else np.full(1, math.inf)
        for got, wanted in zip(outputs, expected, strict=True)
    ]


def magnitude(array: NDArray[Any]) -> float:
    return float(np.abs(array.astype(np.float64)).max(initial=0)) or 1


@dataclass
class Case:
    """Seeded inputs, and the outputs that LiteRT's plainest kernels give."""

    inputs: Arrays
    expected: Arrays
    mean_bounds: list[float] | None  # For a quantised model, on each output's mean error.


@dataclass
class Entrant:
    """One runtime's turns on one model."""

    medians: list[float] = field(default_factory=list)
    max_error: float = 0.0
    correct: bool = True

    def record(self, median_ms: float, outputs: Arrays, case: Case) -> None:
        self.medians.append(median_ms)
        for index, errors in enumerate(differences(outputs, case.expected)):
            error = float(errors.max(initial=0)) / magnitude(case.expected[index])
            self.max_error = max(self.max_error, error)
            self.correct &= error <= ALLOWED_ERROR or (
                case.mean_bounds is not None and float(errors.mean()) <= case.mean_bounds[index]
            )

    @property
    def ms(self) -> float:
        return statistics.median(self.medians)

    def report(self) -> Report:
        return {
            "ms": self.ms,
            "max_error": self.max_error if math.isfinite(self.max_error) else None,
            "correct": self.correct,
        }


def invoke(interpreter: Any, inputs: Arrays, repeat: int) -> tuple[float, Arrays]:
    """The median time of `repeat` runs, and the outputs of the last."""
    input_indices = [tensor["index"] for tensor in interpreter.get_input_details()]
    output_indices = [tensor["index"] for tensor in interpreter.get_output_details()]
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        for index, array in zip(input_indices, inputs, strict=True):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        outputs = [interpreter.get_tensor(index) for index in output_indices]
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times), outputs


def random_input(generator: np.random.Generator, tensor: dict[str, Any]) -> Any:
    dtype = tensor["dtype"]
    if dtype in (np.int8, np.uint8):
        return generator.integers(0, 256, tensor["shape"]).astype(dtype)
    return generator.uniform(-1, 1, tensor["shape"]).astype(dtype)


def plainest_interpreter(model: Path) -> Any:
    """Only XNNPACK has MediaPipe's operators, and the reference kernels lack a few more."""
    kinds = OpResolverType
    for kind in kinds.BUILTIN_REF, kinds.BUILTIN_WITHOUT_DEFAULT_DELEGATES, kinds.BUILTIN:
        try:
            interpreter = Interpreter(str(model), num_threads=1, experimental_op_resolver_type=kind)
            interpreter.allocate_tensors()
        except (ValueError, RuntimeError) as error:
            reason = str(error)
        else:
            return interpreter
    raise ComparisonError(f"LiteRT cannot load {model}: {reason}", 2)


def make_case(model: Path) -> Case:
    interpreter = plainest_interpreter(model)
    generator = np.random.default_rng(1)
    inputs = [random_input(generator, tensor) for tensor in interpreter.get_input_details()]
    expected = invoke(interpreter, inputs, 1)[1]
    if not any(tensor["quantization"][0] for tensor in interpreter.get_tensor_details()):
        return Case(inputs, expected, None)
    peer_errors = differences(xnnpack_turn(model, inputs, 1, 1)[1], expected)
    half_steps = [0.5 * np.issubdtype(array.dtype, np.integer) for array in expected]
    bounds = [max(2 * float(e.mean()), h) for e, h in zip(peer_errors, half_steps, strict=True)]
    return Case(inputs, expected, bounds)


def time_xnnpack(model: Path, inputs: Arrays, threads: int, repeat: int) -> tuple[float, Arrays]:
    interpreter = Interpreter(str(model), num_threads=threads)
    interpreter.allocate_tensors()
    # LiteRT has no public way to ask whether its default delegate took any of the model.
    if not any(node["op_name"] == "DELEGATE" for node in interpreter._get_ops_details()):
        raise ComparisonError(f"XNNPACK runs no part of {model} in this build of LiteRT")
    # A model's state changes the outputs of later runs.
    first = invoke(interpreter, inputs, 1)[1]
    invoke(interpreter, inputs, WARM_UP_RUNS)
    return invoke(interpreter, inputs, repeat)[0], first


def xnnpack_turn(model: Path, inputs: Arrays, threads: int, repeat: int) -> tuple[float, Arrays]:
    """Returns only once the process, and so its pool of spinning threads, has ended."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(time_xnnpack, model, inputs, threads, repeat).result()


def cleat_turn(model: Path, inputs: Arrays, options: argparse.Namespace) -> tuple[Report, Arrays]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [options.cleat, "run", model, "--json", "--device", options.device]
        command += ["--repeat", str(options.repeat), "--output", folder]
        for index, array in enumerate(inputs):
            np.save(folder / f"input{index}.npy", array)
            command += ["--input", folder / f"input{index}.npy"]
        try:
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        except OSError as error:
            raise ComparisonError(f"{error}: build Cleat, or name it with --cleat", 2) from error
        if done.returncode != 0:
            message = done.stderr.strip() or f"cleat ended with status {done.returncode}"
            raise ComparisonError(message, max(done.returncode, 1))
        report = json.loads(done.stdout)
        return report, [np.load(folder / f"{index}.npy") for index in range(len(report["outputs"]))]


def compare(model: Path, cores: int, options: argparse.Namespace) -> tuple[str, Report]:
    """The name of Cleat's device, and the model's result."""
    case = make_case(model)
    cleat = Entrant()
    xnnpack = {threads: Entrant() for threads in sorted({1, cores})}
    for number in range(1, options.rounds + 1):
        print(f"{model.name}: round {number} of {options.rounds}", file=sys.stderr)
        report, outputs = cleat_turn(model, case.inputs, options)
        cleat.record(report["median_ms"], outputs, case)
        for threads, entrant in xnnpack.items():
            entrant.record(*xnnpack_turn(model, case.inputs, threads, options.repeat), case)
    best = min(xnnpack, key=lambda threads: xnnpack[threads].ms)
    peer: Report = {"name": "xnnpack", "threads": best, **xnnpack[best].report()}
    peer["ms_by_threads"] = {threads: entrant.ms for threads, entrant in xnnpack.items()}
    result: Report = {"name": model.name, **cleat.report(), "peers": [peer]}
    if result["correct"] and peer["correct"]:
        result["slowdown"] = cleat.ms / peer["ms"]
    return report["device"], result


def compare_all(options: argparse.Namespace) -> Report:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    devices, results = zip(*(compare(path, cores, options) for path in options.models), strict=True)
    report: Report = {"device": devices[0], "cores": cores, "results": results}
    if compared := [result for result in results if "slowdown" in result]:
        worst = max(compared, key=lambda result: result["slowdown"])
        mean = statistics.geometric_mean(result["slowdown"] for result in compared)
        report |= {
            "compared": len(compared),
            "geometric_mean_slowdown": mean,
            "worst_slowdown": worst["slowdown"],
            "worst_name": worst["name"],
        }
    if wrong := [result["name"] for result in results if not result["correct"]]:
        report["error"] = f"Cleat's outputs differ from LiteRT's for {', '.join(wrong)}"
    return report


def print_table(report: Report) -> None:
    def time_text(timed: Report) -> str:
        return f"{timed['ms']:.3f}" + ("" if timed["correct"] else " WRONG")

    width = max(len(result["name"]) for result in report["results"])
    line = f"{{:{width}}}  {{:>14}}  {{:>14}}  {{:>7}}  {{:>13}}"
    print(f"Cleat on {report['device']}; XNNPACK on up to {report['cores']} cores")
    print(line.format("model", "Cleat ms", "XNNPACK ms", "threads", "Cleat/XNNPACK"))
    for result in report["results"]:
        (peer,) = result["peers"]
        ratio = f"{result['slowdown']:.2f}" if "slowdown" in result else "-"
        print(
            line.format(result["name"], time_text(result), time_text(peer), peer["threads"], ratio)
        )
    if "compared" in report:
        print(
            f"Cleat's time over XNNPACK's, on {report['compared']} of {len(report['results'])} "
            f"models: geometric mean {report['geometric_mean_slowdown']:.2f}, "
            f"worst {report['worst_slowdown']:.2f} ({report['worst_name']})"
        )


def positive_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"takes a whole number from 1 up, not '{text}'")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL")
    built = Path(__file__).resolve().parents[1] / "build" / "cleat"
    parser.add_argument("--cleat", default=built, help="the program (default: build/cleat)")
    parser.add_argument("--device", default="cpu", help="Cleat's device (default: cpu)")
    parser.add_argument("--rounds", type=positive_number, default=5, help="turns (default: 5)")
    parser.add_argument("--repeat", type=positive_number, default=100, help="runs in a turn (100)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    try:
        report = compare_all(options)
        status = int("error" in report)
    except ComparisonError as error:
        report, status = {"error": str(error)}, error.status
    if options.json:
        print(json.dumps(report))
    elif "results" in report:
        print_table(report)
    if status:
        print(report["error"], file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
