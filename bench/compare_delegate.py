#!/usr/bin/env python3
"""Times .tflite models through the delegate in LiteRT, and through `cleat run`.

The two take turns on the same device and random input, each turn in a process of its own. Both
times include copying the input in and the outputs out. The delegate must take a model as one
partition, and give exactly the outputs of `cleat run`.
"""

import argparse
import statistics
import sys
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter, load_delegate
from comparison.arguments import add_shared_options, existing_path
from comparison.cases import Case
from comparison.cleat import Cleat
from comparison.errors import ComparisonError, Unavailable
from comparison.litert import Invocation, delegated_nodes, plainest_interpreter, random_inputs
from comparison.processes import isolated
from comparison.turns import Loaded, Turn, time_turn

TURN_SECONDS = 0.5


def delegate_turn(case: Case, cleat: Cleat) -> Turn:
    library = cleat.build / "libcleat_delegate.so"
    delegate = load_delegate(str(library), {"device": str(cleat.device["index"])})
    interpreter = Interpreter(str(case.model), experimental_delegates=[delegate])
    run = Invocation(interpreter, case.inputs)
    nodes = delegated_nodes(interpreter)
    if len(nodes) != 1 or set(nodes[0]["outputs"]) != set(run.outputs):
        raise Unavailable("it is not one partition: set CLEAT_LOG=info to see why")
    return time_turn(case, Loaded("", run), TURN_SECONDS)


def compare(model: Path, cleat: Cleat, rounds: int) -> tuple[float, float]:
    """The delegate's time, and that of `cleat run`."""
    inputs = random_inputs(plainest_interpreter(model))
    expected = cleat.run(model, inputs, 1)[1]
    case = Case(model.name, inputs, expected, tolerance=0, model=model, may_have_state=True)
    through_delegate, through_cleat = [], []
    for _ in range(rounds):
        try:
            turn = isolated(delegate_turn, case, cleat)
        except Unavailable as reason:
            raise ComparisonError(f"{model}: {reason}") from reason
        if not turn.correct:
            raise ComparisonError(f"{model}: the delegate's outputs differ from `cleat run`'s")
        through_delegate.append(turn.ms)
        through_cleat.append(cleat.model_turn(case, turn.runs).ms)
    return statistics.median(through_delegate), statistics.median(through_cleat)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=existing_path, metavar="MODEL")
    add_shared_options(parser)
    options = parser.parse_args()
    width = max(len(model.name) for model in options.models)
    try:
        cleat = Cleat(options.build, options.device)
        print(f"{'model':{width}}  delegate ms  cleat run ms  ratio")
        for model in options.models:
            delegate, direct = compare(model, cleat, options.rounds)
            print(
                f"{model.name:{width}}  {delegate:11.3f}  {direct:12.3f}  {delegate / direct:5.2f}"
            )
    except ComparisonError as error:
        print(error, file=sys.stderr)
        return error.status
    print(f"On {cleat.device['name']}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
