"""Running a model's bytes through `cleat run` and through LiteRT's CPU kernels, and comparing."""

import json
import shutil

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

TOLERANCE = 1e-3  # Of an output's largest magnitude.


def litert_outputs(content, inputs, kernels=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES):
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=kernels)
    indices = [details["index"] for details in interpreter.get_input_details()]
    for index, array in zip(indices, inputs, strict=True):
        interpreter.resize_tensor_input(index, array.shape)
    interpreter.allocate_tensors()
    for index, array in zip(indices, inputs, strict=True):
        interpreter.set_tensor(index, array)
    interpreter.invoke()
    return [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]


def cleat_run(run, folder, content, inputs, *extra, **run_options):
    """Runs a model's bytes on arrays, with its files in `folder`. Returns the process."""
    (folder / "model.tflite").write_bytes(content)
    arguments = ["--output", folder / "outputs", "--json", *extra]
    shutil.rmtree(folder / "outputs", ignore_errors=True)
    for index, array in enumerate(inputs):
        np.save(folder / f"input{index}.npy", array)
        arguments += ["--input", folder / f"input{index}.npy"]
    return run("cleat", "run", folder / "model.tflite", *arguments, **run_options)


def check_output(name, actual, expected, tolerance):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), name
    bound = tolerance * np.abs(expected).max()
    # A single number is safe from a constant answer only in that zero fails.
    spread = np.ptp(expected) / 2 if expected.size > 1 else np.abs(expected).max()
    assert spread > bound, f"{name}: a constant output would pass"
    error = np.abs(actual - expected).max()
    assert error <= bound, f"{name}: an error of {error:.3g} is above {bound:.3g}"


def check_integers(name, actual, expected, steps):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), name
    actual, expected = actual.astype(np.int64), expected.astype(np.int64)
    spread = np.ptp(expected) / 2 if expected.size > 1 else np.abs(expected).max()
    assert spread > steps, f"{name}: a constant output would pass"
    error = np.abs(actual - expected).max()
    assert error <= steps, f"{name}: an error of {error} is above {steps}"


def check_against_litert(
    run, folder, content, inputs, *extra, twin=None, tolerance=TOLERANCE, **run_options
):
    """Compares every output. `twin` is an equivalent model for LiteRT. Returns the process."""
    expected = litert_outputs(twin or content, inputs)
    result = cleat_run(run, folder, content, inputs, *extra, **run_options)
    outputs = json.loads(result.stdout)["outputs"]
    assert len(outputs) == len(expected)
    for index, output in enumerate(outputs):
        actual = np.load(folder / "outputs" / f"{index}.npy")
        assert output["shape"] == list(actual.shape)
        check_output(output["name"], actual, expected[index], tolerance)
    return result
