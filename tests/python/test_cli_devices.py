"""`cleat devices`, `cleat doctor`, and the choice of a device."""

import re
import subprocess
from pathlib import Path

import pytest
from cli_support import MODEL, PICTURE, ask, fake_driver, no_driver, parse, refusal

EMPTY_PLATFORM = {"platform": {"CL_PLATFORM_NAME": "Empty"}}
CPU = {"CL_DEVICE_NAME": "Some CPU", "CL_DEVICE_TYPE": "CL_DEVICE_TYPE_CPU"}
GPU = {"CL_DEVICE_NAME": "Some GPU", "CL_DEVICE_TYPE": "CL_DEVICE_TYPE_GPU"}
OPERATORS = ["gemm", "conv", "depthwise", "pool", "softmax"]
SELF_TESTS = OPERATORS + [f"generic {name}" for name in OPERATORS]


def clinfo_devices():
    raw = subprocess.run(["clinfo", "--raw"], capture_output=True, text=True, check=True).stdout
    devices = []
    for key, value in re.findall(r"^\[.*/\d+\] +(CL_\w+) +(.*)$", raw, re.MULTILINE):
        if key == "CL_DEVICE_NAME":
            devices.append({})
        devices[-1][key] = value.strip()
    return devices


def checks(answer, status):
    return [check["name"] for check in answer["checks"] if check["status"] == status]


def test_devices_agrees_with_clinfo(run, monkeypatch):
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")  # PoCL's own figure follows the free memory.
    devices, expected = ask(run, "devices")["devices"], clinfo_devices()
    assert [device["index"] for device in devices] == list(range(len(expected)))
    assert sum(device["default"] for device in devices) == 1
    for device, raw in zip(devices, expected, strict=True):
        assert device["name"] == raw["CL_DEVICE_NAME"]
        assert device["driver_version"] == raw["CL_DRIVER_VERSION"]
        assert device["compute_units"] == int(raw["CL_DEVICE_MAX_COMPUTE_UNITS"])
        assert device["max_work_group_size"] == int(raw["CL_DEVICE_MAX_WORK_GROUP_SIZE"])
        assert device["global_memory"] == int(raw["CL_DEVICE_GLOBAL_MEM_SIZE"])
        kinds = [kind for kind in ["gpu", "cpu"] if kind.upper() in raw["CL_DEVICE_TYPE"]]
        assert device["type"] == [*kinds, "other"][0]


def test_devices_shows_empty_platforms_unknown_values_and_the_default(run, build_dir):
    vague = GPU | {"CL_DEVICE_GLOBAL_MEM_SIZE": None}
    env = fake_driver(build_dir, [EMPTY_PLATFORM, {"devices": [CPU, vague]}])
    text = run("cleat", "devices", env=env).stdout
    assert re.search(r"Platform 0: Empty.*\n  No device: \w", text)
    assert re.search(r"\* 1  Some GPU .* unknown ", text)
    assert "* 0" not in text
    devices = ask(run, "devices", env=env)["devices"]
    assert [(d["type"], d["default"]) for d in devices] == [("cpu", False), ("gpu", True)]
    assert devices[1]["global_memory"] is None
    assert ask(run, "devices", "--device", "cpu", env=env)["devices"][0]["default"]


@pytest.mark.parametrize("command", [["devices"], ["doctor"], ["run", MODEL, "--input", PICTURE]])
def test_without_a_driver_commands_exit_3_and_say_what_to_install(run, tmp_path, command):
    result = run("cleat", *command, "--json", env=no_driver(tmp_path), status=3)
    for message in [parse(result)["error"], result.stderr]:
        assert "no OpenCL driver" in message
        assert "install" in message.lower()


@pytest.mark.parametrize(
    "command", [["devices"], ["doctor"], ["info", MODEL], ["run", MODEL, "--input", PICTURE]]
)
def test_a_selector_that_matches_nothing_exits_3(run, command):
    assert "no-such-card" in refusal(run, *command, "--device", "no-such-card", status=3)


def test_a_cpu_is_announced_only_when_nobody_asked_for_it(run, build_dir):
    command = ["cleat", "run", MODEL, "--input", PICTURE]
    env = fake_driver(build_dir, [{"devices": [CPU]}])
    assert 'running on the CPU device "Some CPU"' in run(*command, env=env).stderr
    assert "Some CPU" not in run(*command, "--device", "cpu", env=env).stderr
    assert "Some CPU" not in run(*command, env=env | {"CLEAT_DEVICE": "0"}).stderr


def test_doctor_passes_a_working_machine(run, tmp_path):
    answer = ask(run, "doctor", env={"CLEAT_CACHE_DIR": str(tmp_path / "new" / "cache")})
    stages = {"loader", "driver", "device", "cache", "compiler", "training", *SELF_TESTS}
    assert stages | {variant["layer"] for variant in answer["variants"]} <= {*checks(answer, "ok")}
    assert len(answer["variants"]) >= 12
    assert all(variant["usable"] for variant in answer["variants"])
    assert answer["device"]["driver_version"] in Path(answer["report"]).read_text()
    details = {check["name"]: check["detail"] for check in answer["checks"]}
    for name in ["gemm", "conv", "depthwise"]:
        assert not details[name].startswith("generic")
        assert details[f"generic {name}"].startswith("generic")


@pytest.mark.parametrize(
    ("settings", "stage", "remedy"),
    [
        ({"CLEAT_OPENCL_LIBRARY": "libmissing.so"}, "loader", "libmissing.so"),
        ({"platforms": []}, "driver", "install"),
        ({"platforms": [EMPTY_PLATFORM]}, "device", "check"),
        ({"FAKECL_BUILD_FAILS": "*"}, "compiler", "this compiler was told to fail"),
    ],
)
def test_doctor_names_the_stage_that_fails(run, build_dir, settings, stage, remedy):
    answer = ask(run, "doctor", env=fake_driver(build_dir, **settings), status=3)
    assert checks(answer, "failed") == [stage]
    assert remedy in answer["error"].lower()


def test_a_warm_cache_does_not_hide_a_failing_compiler(run, build_dir, tmp_path):
    env = fake_driver(build_dir, CLEAT_CACHE_DIR=str(tmp_path))
    run("cleat", "doctor", "--quick", env=env)
    answer = ask(run, "doctor", env=env | {"FAKECL_BUILD_FAILS": "*"}, status=3)
    assert checks(answer, "failed") == ["compiler"]


def test_doctor_exits_1_for_wrong_results(run, build_dir):
    answer = ask(run, "doctor", env=fake_driver(build_dir, FAKECL_WRONG_RESULTS="1"), status=1)
    assert checks(answer, "failed") == SELF_TESTS
    assert "wrong result" in answer["error"]


def test_doctor_warns_of_a_kernel_that_gave_way_to_a_slower_one(run, build_dir):
    env = fake_driver(build_dir, FAKECL_BUILD_FAILS="void depthwise", CLEAT_FAMILY="cpu")
    answer = ask(run, "doctor", "--quick", env=env)
    assert set(checks(answer, "warning")) & set(SELF_TESTS) == {"depthwise"}


def test_doctor_warns_of_a_cache_that_cannot_be_written(run, tmp_path):
    (tmp_path / "file").touch()
    env = {"CLEAT_CACHE_DIR": str(tmp_path / "file" / "cache")}
    answer = ask(run, "doctor", "--quick", env=env)
    assert "cache" in checks(answer, "warning")


def test_doctor_reports_each_bad_variant_and_nothing_private(run, build_dir, tmp_path):
    home, report = tmp_path / "alice", tmp_path / "report.txt"
    home.mkdir()
    (home / "libfakecl.so").symlink_to(build_dir / "libfakecl.so")
    env = fake_driver(
        build_dir,
        CLEAT_OPENCL_LIBRARY=str(home / "libfakecl.so"),
        CLEAT_CACHE_DIR=str(tmp_path / "of-alice"),
        CLEAT_FAMILY="cpu",
        HOME=str(home),
        FAKECL_SHORT_KERNELS="winograd_out",
        FAKECL_BUILD_FAILS="void separable",
    )
    answer = ask(run, "doctor", "--report", report, env=env)
    dropped = {item["variant"].split("/")[0] for item in answer["variants"] if not item["usable"]}
    assert dropped == {"winograd", "fused"}
    assert {"3x3", "separable"} <= {*checks(answer, "warning")}
    text = report.read_text()
    for words in ["gives wrong results", "this compiler was told to fail", "local_memory"]:
        assert words in text
    assert "alice" not in text
