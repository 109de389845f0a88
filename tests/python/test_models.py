"""Whole models through `cleat run`, against LiteRT's CPU kernels."""

import json
import re
import shutil

import pytest
import real_models
from oracle import cleat_run

FAMILIES = ["generic", "cpu", "midgard", "bifrost", "adreno", "fermi", "nvidia", "intel", "amd"]

PICTURES = ["astronaut.png", "chelsea.png", "coffee.png", "grace_hopper.bmp"]

# Between them, the usual float layers.
FLOAT_MODELS = [
    "mobilenet_v1_025_224_f32",
    "tiny_resnet_f32",
    "blazeface_short",
    "blazeface_full",
    "face_landmark",
]
# PoCL compiles these again for each work-group size, as it does unless it is told otherwise.
SPECIALISED = [*FLOAT_MODELS, "mobilenet_v1_025_224_u8", "dtln"]
FLOAT_CLASSIFIERS = {"mobilenet_v1_025_224_f32": "-1,1", "tiny_resnet_f32": "0,255"}


def check(run, folder, content, array, *extra, **run_options):
    result = cleat_run(run, folder, content, [array], *extra, **run_options)
    real_models.check_outputs(content, array, real_models.saved_outputs(folder, result))
    # A kernel that fails to build gives way to another, and the result would still be right.
    assert "cannot be used" not in result.stderr, result.stderr
    return result


def classify(run, model, picture, *extra):
    result = run("cleat", "run", model, "--input", picture, "--json", *extra)
    return json.loads(result.stdout)["top"][0]


@pytest.mark.usefixtures("optimised")
@pytest.mark.parametrize("name", real_models.MODELS)
def test_real_model_matches_litert(run, shared, tmp_path, name):
    content, inputs = real_models.load(shared, name)
    env = {"POCL_WORK_GROUP_SPECIALIZATION": "1"} if name in SPECIALISED else {}
    for array in inputs:
        check(run, tmp_path, content, array, env=env)


@pytest.mark.parametrize(
    ("family", "name"),
    [(family, name) for family in FAMILIES for name in FLOAT_MODELS]
    + [("midgard", "mobilenet_v1_025_224_u8"), ("fermi", "tiny_vww_i8"), ("generic", "dtln")],
)
def test_real_model_matches_litert_in_another_family(run, shared, tmp_path, family, name):
    content, inputs = real_models.load(shared, name)
    for array in inputs:
        result = check(run, tmp_path, content, array, env={"CLEAT_FAMILY": family})
        assert json.loads(result.stdout)["family"] == family


@pytest.mark.parametrize("name", FLOAT_MODELS)
@pytest.mark.parametrize("family", ["", "nvidia"], ids=["default", "local_tile"])
def test_real_model_fits_work_groups_of_12(run, shared, tmp_path, family, name):
    env = {"POCL_MAX_WORK_GROUP_SIZE": "12", "CLEAT_FAMILY": family}
    devices = json.loads(run("cleat", "devices", "--json", env=env).stdout)["devices"]
    limited = [device["index"] for device in devices if device["max_work_group_size"] == 12]
    if not limited:
        pytest.skip("no device here obeys POCL_MAX_WORK_GROUP_SIZE")
    content, (picture, _) = real_models.load(shared, name)
    check(run, tmp_path, content, picture, "--device", limited[0], env=env)


@pytest.mark.parametrize("family", ["cpu", "midgard", "nvidia"])
def test_resnet_is_clean_under_oclgrind(run, shared, tmp_path, family):
    if not shutil.which("oclgrind"):
        pytest.skip("oclgrind is not installed")
    content, (picture, _) = real_models.load(shared, "tiny_resnet_f32")
    log = tmp_path / "oclgrind.log"
    result = check(
        run,
        tmp_path,
        content,
        picture,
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


@pytest.mark.parametrize("name", ["mobilenet_v1_025_224_f32", "mobilenet_v2_100_224_u8"])
def test_mobilenet_sees_an_egyptian_cat(run, shared, name):
    best = classify(
        run,
        shared / "models" / f"{name}.tflite",
        shared / "images" / "chelsea.png",
        "--labels",
        shared / "labels" / "imagenet.txt",
    )
    assert (best["index"], best["label"]) == (286, "Egyptian cat")


def device_bytes(run, model, *extra):
    return json.loads(run("cleat", "info", model, "--json", *extra).stdout)["device_bytes"]


@pytest.mark.parametrize("name", FLOAT_CLASSIFIERS)
def test_half_precision_keeps_the_best_class_in_less_memory(run, shared, name):
    model = shared / "models" / f"{name}.tflite"
    for picture in PICTURES:
        arguments = [model, shared / "images" / picture, f"--range={FLOAT_CLASSIFIERS[name]}"]
        full, half = (classify(run, *arguments, "--precision", kind) for kind in ["f32", "f16"])
        assert half["index"] == full["index"], picture
    assert device_bytes(run, model, "--precision", "f16") <= 0.6 * device_bytes(run, model)


@pytest.mark.parametrize("family", FAMILIES)
def test_quantised_tensors_stay_bytes(run, shared, family, monkeypatch):
    monkeypatch.setenv("CLEAT_FAMILY", family)
    # As floats, its weights alone would take 14 MB.
    assert device_bytes(run, shared / "models" / "mobilenet_v2_100_224_i8.tflite") < 12e6


def test_each_repeat_starts_from_the_first_state(run, shared, tmp_path):
    content, (array, _) = real_models.load(shared, "dtln")
    check(run, tmp_path, content, array, "--repeat", 3)


def test_every_real_model_describes_itself(run, shared):
    manifest = json.loads((shared / "models" / "manifest.json").read_text())
    assert {entry["name"] for entry in manifest} == {
        f"{name}.tflite" for name in real_models.MODELS
    }
    for entry in manifest:
        result = run("cleat", "info", shared / "models" / entry["name"], "--json")
        info = json.loads(result.stdout)
        operators = {*entry["operators"], *entry["custom_operators"]} - {"CUSTOM"}
        assert set(info["operators"]) == operators, entry["name"]
        assert info["unsupported"] == [], entry["name"]
        assert len(info["outputs"]) == len(entry["outputs"]), entry["name"]
        for actual, expected in zip(info["inputs"], entry["inputs"], strict=True):
            for key in ["name", "shape", "dtype"]:
                assert actual[key] == expected[key], entry["name"]
            for key, value in (expected["quantisation"] or {}).items():
                assert actual[key] == pytest.approx(value), entry["name"]


def test_demo_model_matches_litert(run, root, tmp_path):
    demo = root / "examples" / "demo"
    content = real_models.with_logits((demo / "shapes.tflite").read_bytes())
    for array in real_models.make_inputs(content, (-1, 1), demo / "sample.png"):
        check(run, tmp_path, content, array)


def test_demo_model_names_its_sample(run, root):
    demo = root / "examples" / "demo"
    best = classify(
        run, demo / "shapes.tflite", demo / "sample.png", "--labels", demo / "shapes.txt"
    )
    assert best["label"] == "triangle"
    assert best["score"] > 0.9
