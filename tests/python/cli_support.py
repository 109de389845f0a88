"""What the tests of the `cleat` command share."""

import json
from pathlib import Path

import numpy as np
from tflite_writer import Writer, options

DEMO = Path(__file__).resolve().parents[2] / "examples" / "demo"
MODEL, PICTURE, LABELS = DEMO / "shapes.tflite", DEMO / "sample.png", DEMO / "shapes.txt"


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


def parse(result):
    """The one object on stdout, which has an error exactly when the command failed."""
    answer = json.loads(result.stdout, parse_constant=refuse_constant)
    assert ("error" in answer) == (result.returncode != 0)
    return answer


def ask(run, *arguments, **settings):
    return parse(run("cleat", *arguments, "--json", **settings))


def refusal(run, *arguments, status=2, **settings):
    """The message of a command that must fail."""
    return ask(run, *arguments, status=status, **settings)["error"]


def fake_driver(build_dir, platforms=None, **variables):
    """The environment for the imitation driver: see tests/fakecl/fakecl.h."""
    machine = {} if platforms is None else {"FAKECL_MACHINE": json.dumps(platforms)}
    library = {"CLEAT_OPENCL_LIBRARY": str(build_dir / "libfakecl.so"), "CLEAT_DEVICE": ""}
    # Where it poses as the real device, its binaries would displace that one's in a shared cache.
    folder = build_dir / "fakecl-cache"
    store = {"FAKECL_CACHE_DIR": str(folder), "CLEAT_CACHE_DIR": str(folder / "cleat")}
    return library | store | machine | variables


def no_driver(folder):
    """The environment in which the real loader finds no driver."""
    (folder / "vendors").mkdir()
    return {
        "OCL_ICD_VENDORS": str(folder / "vendors"),
        "OCL_ICD_FILENAMES": "",
        "CLEAT_OPENCL_LIBRARY": "",
        "CLEAT_DEVICE": "",
    }


def save_model(folder, writer):
    path = folder / "model.tflite"
    path.write_bytes(writer.serialise())
    return path


def save_array(folder, array, name="input.npy"):
    np.save(folder / name, array)
    return folder / name


def echo_model(folder, *shapes):
    """A model that gives back each of its inputs, whatever its shape."""
    writer = Writer()
    for index, shape in enumerate(shapes):
        operands = [writer.input(shape, f"in{index}"), writer.constant(1)]
        writer.output(writer.operator("MUL", operands, options("Mul"), f"out{index}", shape=shape))
    return save_model(folder, writer)


def run_on_scores(run, folder, scores, *arguments):
    scores = np.asarray(scores, np.float32)
    model = echo_model(folder, scores.shape)
    return run("cleat", "run", model, "--input", save_array(folder, scores), *arguments)


def as_the_model_sees(run, folder, shape, file, *arguments):
    """The array that `file` becomes for an input of `shape`."""
    model = echo_model(folder, shape)
    run("cleat", "run", model, "--input", file, "--output", folder / "seen", *arguments)
    return np.load(folder / "seen" / "0.npy")


def refused_input(run, folder, shape, file):
    """The message for an input file that is refused, which must name the file."""
    message = refusal(run, "run", echo_model(folder, shape), "--input", file)
    assert file.name in message
    return message
