"""LiteRT as the judge of model files. Importing this needs ai-edge-litert."""

from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from .cases import Arrays, Case, differences
from .errors import ComparisonError
from .layers import Array


class Invocation:
    """Copies the inputs in, runs the model, and copies the outputs out."""

    def __init__(self, interpreter: Any, inputs: Arrays) -> None:
        interpreter.allocate_tensors()
        self.interpreter = interpreter
        indices = [tensor["index"] for tensor in interpreter.get_input_details()]
        self.inputs = dict(zip(indices, inputs, strict=True))
        self.outputs = [tensor["index"] for tensor in interpreter.get_output_details()]

    def __call__(self) -> Arrays:
        for index, array in self.inputs.items():
            self.interpreter.set_tensor(index, array)
        self.interpreter.invoke()
        return [self.interpreter.get_tensor(index) for index in self.outputs]


def delegated_nodes(interpreter: Any) -> list[Any]:
    """LiteRT has no public way to ask what its delegates took."""
    return [node for node in interpreter._get_ops_details() if node["op_name"] == "DELEGATE"]


def random_inputs(interpreter: Any, seed: int = 1) -> Arrays:
    generator = np.random.default_rng(seed)

    def random_input(shape: Array, dtype: Any) -> Array:
        if dtype in (np.int8, np.uint8):
            return generator.integers(0, 256, shape).astype(dtype)
        return generator.uniform(-1, 1, shape).astype(dtype)

    return [random_input(each["shape"], each["dtype"]) for each in interpreter.get_input_details()]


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


def file_case(model: Path, seed: int) -> Case:
    """Seeded inputs, and the outputs that LiteRT's plainest kernels give."""
    interpreter = plainest_interpreter(model)
    inputs = random_inputs(interpreter, seed)
    expected = Invocation(interpreter, inputs)()
    bounds = None
    if any(tensor["quantization"][0] for tensor in interpreter.get_tensor_details()):
        outputs = Invocation(Interpreter(str(model), num_threads=1), inputs)()
        bounds = [mean_bound(*pair) for pair in zip(outputs, expected, strict=True)]
    return Case(model.stem, inputs, expected, model=model, mean_bounds=bounds, may_have_state=True)


def mean_bound(xnnpack: Array, expected: Array) -> float:
    """Twice XNNPACK's mean error, or half a step if that is more."""
    error = float(differences(xnnpack, expected).mean())
    half_step = 0.5 if np.issubdtype(expected.dtype, np.integer) else 0.0
    return max(2 * error, half_step) if np.isfinite(error) else half_step
