#!/usr/bin/env python3
"""Times .tflite models through the delegate in LiteRT, and through `cleat run`.

The two take turns on the same device and random input, each turn in a process of its own. Both
times include copying the input in and the outputs out. The delegate must take a model as one
partition, and give exactly the outputs of `cleat run`.
"""

import argparse
import multiprocessing
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, load_delegate
from compare_xnnpack import (
    WARM_UP_RUNS,
    Arrays,
    ComparisonError,
    cleat_turn,
    invoke,
    positive_number,
    random_input,
)


def time_delegate(model: Path, options: argparse.Namespace) -> tuple[float, Arrays, Arrays]:
    """The median time, the inputs, and the outputs of the first run."""
    try:
        delegate = load_delegate(str(options.delegate), {"device": options.device})
        interpreter = Interpreter(str(model), experimental_delegates=[delegate])
        interpreter.allocate_tensors()
    except (OSError, ValueError, RuntimeError) as error:
        raise ComparisonError(f"{model}: {error}") from error
    # LiteRT has no public way to ask. It lists the delegates' nodes after the model's own.
    nodes = interpreter._get_ops_details()
    delegated = [node for node in nodes if node["op_name"] == "DELEGATE"]
    outputs = {tensor["index"] for tensor in interpreter.get_output_details()}
    if len(delegated) != 1 or set(delegated[0]["outputs"]) != outputs:
        raise ComparisonError(f"{model} is not one partition: set CLEAT_LOG=info to see why", 4)
    generator = np.random.default_rng(1)
    inputs = [random_input(generator, tensor) for tensor in interpreter.get_input_details()]
    first = invoke(interpreter, inputs, 1)[1]
    invoke(interpreter, inputs, WARM_UP_RUNS)
    return invoke(interpreter, inputs, options.repeat)[0], inputs, first


def compare(model: Path, options: argparse.Namespace) -> tuple[str, float, float]:
    """The device's name, the delegate's time, and that of `cleat run`."""
    through_delegate, through_cleat = [], []
    for _ in range(options.rounds):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            time, inputs, outputs = process.submit(time_delegate, model, options).result()
        report, expected = cleat_turn(model, inputs, options)
        through_delegate.append(time)
        through_cleat.append(report["median_ms"])
        if not all(np.array_equal(*pair) for pair in zip(outputs, expected, strict=True)):
            raise ComparisonError(f"{model}: the delegate's outputs differ from `cleat run`'s")
    return report["device"], statistics.median(through_delegate), statistics.median(through_cleat)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL")
    build = Path(__file__).resolve().parents[1] / "build"
    parser.add_argument("--cleat", default=build / "cleat", help="the program (in build/)")
    parser.add_argument(
        "--delegate", default=build / "libcleat_delegate.so", help="the library (in build/)"
    )
    parser.add_argument("--device", default="0", help="as for `cleat run` (default: 0)")
    parser.add_argument("--rounds", type=positive_number, default=5, help="turns (default: 5)")
    parser.add_argument("--repeat", type=positive_number, default=100, help="runs in a turn (100)")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    width = max(len(model.name) for model in options.models)
    print(f"{'model':{width}}  delegate ms  cleat run ms  ratio")
    for model in options.models:
        try:
            device, delegate, cleat = compare(model, options)
        except ComparisonError as error:
            print(error, file=sys.stderr)
            return error.status
        print(f"{model.name:{width}}  {delegate:11.3f}  {cleat:12.3f}  {delegate / cleat:5.2f}")
    print(f"On {device}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
