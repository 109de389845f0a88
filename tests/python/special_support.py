"""Runs models through libcleat in this process, where a plan keeps its state from run to run."""

import ctypes as c
import json
import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from oracle import cleat_run
from tflite_writer import Writer, schema, with_fields

UNSUPPORTED, BAD_FILE = 2, 3  # Of cleat_status.
HALF = 1  # Of cleat_precision.
DTYPES = ["float32", "float16", "int32", "uint8", "int8", "int16", "int64", "bool"]
OWN_KERNELS = ("lstm", "fourier", "magnitude", "argmax_pool", "unpool", "detection")
ROOT = Path(__file__).resolve().parents[2]
FAMILIES = ["cpu", "nvidia"]


def descriptor(**fields):
    return type("Descriptor", (c.Structure,), {"_fields_": [("size", c.c_size_t), *fields.items()]})


ContextDesc = descriptor(
    device=c.c_char_p,
    family=c.c_char_p,
    borrowed=c.c_void_p * 4,
    max_buffer_size=c.c_uint64,
    max_launch_work=c.c_uint64,
    poison_memory=c.c_bool,
    precision=c.c_int,
)
ModelDesc = descriptor(path=c.c_char_p, data=c.c_char_p, length=c.c_size_t)
TensorDesc = descriptor(name=c.c_char_p, dtype=c.c_int, rank=c.c_int, dims=c.c_int * 6)


class CleatError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


class Library:
    def __init__(self, build_dir):
        self.calls = c.CDLL(str(build_dir / "libcleat.so"))
        self.calls.cleat_last_error.restype = c.c_char_p
        self.calls.cleat_plan_output.restype = c.POINTER(TensorDesc)

    def call(self, name, *arguments):
        status = getattr(self.calls, f"cleat_{name}")(*arguments)
        if status:
            raise CleatError(status, self.calls.cleat_last_error().decode())

    @contextmanager
    def made(self, kind, maker, *arguments):
        handle = c.c_void_p()
        self.call(maker, *arguments, c.byref(handle))
        try:
            yield handle
        finally:
            getattr(self.calls, f"cleat_{kind}_destroy")(handle)

    def opened(self, content):
        desc = ModelDesc(c.sizeof(ModelDesc), None, content, len(content))
        return self.made("model", "model_open", c.byref(desc))

    def runs(self, content, feeds, family=None, variant=None, **settings):
        """The outputs of one plan for each list of inputs in turn."""
        desc = ContextDesc(c.sizeof(ContextDesc), None, family and family.encode(), **settings)
        desc.poison_memory = True
        with ExitStack() as stack:
            context = stack.enter_context(self.made("context", "context_create", c.byref(desc)))
            if variant:
                self.call("context_prefer_variant", context, variant.encode())
            model = stack.enter_context(self.opened(content))
            plan = stack.enter_context(self.made("plan", "model_compile", context, model, None))
            return [self.run(plan, inputs) for inputs in feeds]

    def run(self, plan, inputs):
        def pointers(arrays):
            return (c.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))

        count = self.calls.cleat_plan_output_count(plan)
        descs = [self.calls.cleat_plan_output(plan, i).contents for i in range(count)]
        outputs = [np.empty(desc.dims[: desc.rank], DTYPES[desc.dtype]) for desc in descs]
        dense = [np.ascontiguousarray(array) for array in inputs]
        self.call("plan_run_host", plan, pointers(dense), pointers(outputs))
        return outputs

    def refusal(self, content):
        """The status and message with which a model is refused, or None. It needs no device."""
        try:
            with (
                self.opened(content) as model,
                self.made("graph", "model_create_graph", model, None),
            ):
                return None
        except CleatError as error:
            return error.status, str(error)


def litert_runs(content, feeds, xnnpack=False):
    resolver = OpResolverType.AUTO if xnnpack else OpResolverType.BUILTIN_REF
    interpreter = Interpreter(
        model_content=content, experimental_op_resolver_type=resolver, num_threads=1
    )
    interpreter.allocate_tensors()
    results = []
    for inputs in feeds:
        for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(details["index"], array)
        interpreter.invoke()
        outputs = interpreter.get_output_details()
        results.append([interpreter.get_tensor(details["index"]) for details in outputs])
    return results


def grid(scale, zero_point=0):
    """The fields that make a tensor quantised."""
    table = with_fields(schema.QuantizationParametersT(), scale=[scale], zero_point=[zero_point])
    return {"quantization": table}


class Network(Writer):
    def __init__(self):
        super().__init__()
        self.random = np.random.default_rng(0)

    def custom(self, name, inputs, settings, shapes):
        """Adds a custom operator with one result of each shape, and returns the results."""
        self.operator(name, inputs, shape=shapes[0])
        operator = self.graph.operators[-1]
        operator.customOptions = np.frombuffer(bytes(settings), np.uint8)
        operator.outputs += [self.tensor(shape) for shape in shapes[1:]]
        return operator.outputs


def check_with_clang(log):
    """Each program that a debug log names must be OpenCL C 1.1, and free of warnings."""
    programs = set(re.findall(r"program (\w+\.cl): (.*)", log))
    assert programs, "Cleat logged no program for clang to check"
    compiler = "clang -x cl -cl-std=CL1.1 -Xclang -finclude-default-header -fsyntax-only"
    for name, options in programs:
        if name.startswith(OWN_KERNELS):
            flags = [*compiler.split(), "-Wall", "-Werror", *options.split()]
            subprocess.run([*flags, ROOT / "kernels" / name], check=True)


def check_under_oclgrind(run, folder, content, inputs, family):
    """Runs a model once, with every access checked, and returns its outputs."""
    if not (shutil.which("oclgrind") and shutil.which("clang")):
        pytest.skip("it needs oclgrind and clang")
    log = folder / "oclgrind.log"
    prefix = ["oclgrind", "--data-races", "--check-api", "--log", str(log)]
    environment = {"CLEAT_FAMILY": family, "CLEAT_DEVICE": "Oclgrind", "CLEAT_LOG": "debug"}
    result = cleat_run(run, folder, content, inputs, prefix=prefix, env=environment)
    assert not log.exists() or log.read_text() == ""
    check_with_clang(result.stderr)
    count = len(json.loads(result.stdout)["outputs"])
    return [np.load(folder / "outputs" / f"{index}.npy") for index in range(count)]
