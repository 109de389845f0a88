"""Whole models through `cleat run`, against LiteRT's CPU kernels."""

import json
import re
import shutil

import numpy as np
import pytest
import tflite_writer
from ai_edge_litert import schema_py_generated as schema
from oracle import check_against_litert
from PIL import Image

FAMILIES = ["generic", "cpu", "midgard", "bifrost", "adreno", "fermi", "nvidia", "intel", "amd"]

# Each model with a picture, and the range that it takes pictures in.
MODELS = {
    "mobilenet_v1_025_224_f32": ("chelsea.png", -1, 1),
    "tiny_resnet_f32": ("chelsea.png", 0, 255),
    "blazeface_short": ("astronaut.png", -1, 1),
    "blazeface_full": ("astronaut.png", -1, 1),
    "face_landmark": ("grace_hopper.bmp", 0, 1),
}


def with_logits(content):
    """The model with each softmax's input as one more output, since a softmax hides errors."""
    model = tflite_writer.parse(content)
    graph = model.subgraphs[0]
    codes = [max(code.builtinCode, code.deprecatedBuiltinCode) for code in model.operatorCodes]
    logits = [
        operator.inputs[0]
        for operator in graph.operators
        if codes[operator.opcodeIndex] == schema.BuiltinOperator.SOFTMAX
    ]
    if not logits:
        return content
    graph.outputs = [*graph.outputs, *logits]
    return tflite_writer.serialise(model)


def load_case(model_path, picture_path, low, high):
    """The model with its logits exposed, and two inputs: the picture and random numbers."""
    content = with_logits(model_path.read_bytes())
    graph = tflite_writer.parse(content).subgraphs[0]
    shape = graph.tensors[graph.inputs[0]].shape
    picture = Image.open(picture_path).convert("RGB").resize((shape[2], shape[1]), Image.BILINEAR)
    pixels = low + np.asarray(picture)[None] / 255 * (high - low)
    noise = np.random.default_rng(0).uniform(low, high, shape)
    return content, pixels.astype(np.float32), noise.astype(np.float32)


def load_real_case(shared, name):
    picture, low, high = MODELS[name]
    return load_case(shared / "models" / f"{name}.tflite", shared / "images" / picture, low, high)


def classify(run, model, picture, labels):
    result = run("cleat", "run", model, "--input", picture, "--labels", labels, "--json")
    return json.loads(result.stdout)["top"][0]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("family", FAMILIES)
def test_real_model_matches_litert(run, shared, tmp_path, family, name):
    content, *inputs = load_real_case(shared, name)
    for array in inputs:
        result = check_against_litert(run, tmp_path, content, [array], env={"CLEAT_FAMILY": family})
        assert json.loads(result.stdout)["family"] == family
        # A kernel that fails to build gives way to another, and the result would still be right.
        assert "cannot be used" not in result.stderr, result.stderr


@pytest.mark.parametrize("name", ["deeplabv3_257_f32", "palm_lite"])
def test_larger_model_matches_litert(run, shared, tmp_path, name):
    model, picture = shared / "models" / f"{name}.tflite", shared / "images" / "astronaut.png"
    content, *inputs = load_case(model, picture, 0, 1)
    for array in inputs:
        check_against_litert(run, tmp_path, content, [array])


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("family", ["", "nvidia"], ids=["default", "local_tile"])
def test_real_model_fits_work_groups_of_12(run, shared, tmp_path, family, name):
    env = {"POCL_MAX_WORK_GROUP_SIZE": "12", "CLEAT_FAMILY": family}
    devices = json.loads(run("cleat", "devices", "--json", env=env).stdout)["devices"]
    limited = [device["index"] for device in devices if device["max_work_group_size"] == 12]
    if not limited:
        pytest.skip("no device here obeys POCL_MAX_WORK_GROUP_SIZE")
    content, picture, _ = load_real_case(shared, name)
    check_against_litert(run, tmp_path, content, [picture], "--device", limited[0], env=env)


@pytest.mark.parametrize("family", ["cpu", "midgard", "nvidia"])
def test_resnet_is_clean_under_oclgrind(run, shared, tmp_path, family):
    if not shutil.which("oclgrind"):
        pytest.skip("oclgrind is not installed")
    content, picture, _ = load_real_case(shared, "tiny_resnet_f32")
    log = tmp_path / "oclgrind.log"
    result = check_against_litert(
        run,
        tmp_path,
        content,
        [picture],
        "--device",
        "Oclgrind",
        env={"CLEAT_FAMILY": family, "CLEAT_CACHE_DIR": str(tmp_path / "cache")},
        prefix=["oclgrind", "--data-races", "--check-api", "--log", str(log)],
    )
    report = json.loads(result.stdout)
    assert ("Oclgrind" in report["device"], report["family"]) == (True, family)
    # Oclgrind exits with 0 whatever it finds. Faults in kernels go to the log, and the API's to
    # stderr.
    assert log.read_text() == ""
    assert not re.search("OpenCL runtime error|OCLGRIND FATAL", result.stderr), result.stderr


def test_mobilenet_sees_an_egyptian_cat(run, shared):
    best = classify(
        run,
        shared / "models" / "mobilenet_v1_025_224_f32.tflite",
        shared / "images" / "chelsea.png",
        shared / "labels" / "imagenet.txt",
    )
    assert (best["index"], best["label"]) == (286, "Egyptian cat")


def test_every_real_model_describes_itself(run, shared):
    manifest = json.loads((shared / "models" / "manifest.json").read_text())
    assert manifest
    for entry in manifest:
        floats_only = set(entry["tensor_types"]) <= {"float32", "float16", "int32"}
        status = 0 if floats_only and not entry["custom_operators"] else 4
        result = run("cleat", "info", shared / "models" / entry["name"], "--json", status=status)
        info = json.loads(result.stdout)
        operators = {*entry["operators"], *entry["custom_operators"]} - {"CUSTOM"}
        assert set(info["operators"]) == operators, entry["name"]
        assert bool(info["unsupported"]) == (status == 4), entry["name"]
        assert len(info["outputs"]) == len(entry["outputs"]), entry["name"]
        for actual, expected in zip(info["inputs"], entry["inputs"], strict=True):
            for key in ["name", "shape", "dtype"]:
                assert actual[key] == expected[key], entry["name"]


def test_demo_model_matches_litert(run, root, tmp_path):
    demo = root / "examples" / "demo"
    content, *inputs = load_case(demo / "shapes.tflite", demo / "sample.png", -1, 1)
    for array in inputs:
        check_against_litert(run, tmp_path, content, [array])


def test_demo_model_names_its_sample(run, root):
    demo = root / "examples" / "demo"
    best = classify(run, demo / "shapes.tflite", demo / "sample.png", demo / "shapes.txt")
    assert best["label"] == "triangle"
    assert best["score"] > 0.9
