"""scripts/evidence, on a few layers. A test skips where the compiler that it needs is absent."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from offline import loads
from offline.compilers import Gcn, Ocloc, Ptxas
from offline.devices import DEVICES
from offline.layers import LAYERS, TYPES
from offline.recording import Launch
from offline.tools import Cache, Failure, Missing

FAILED, BAD_USAGE, INCOMPLETE = 1, 2, 3
COMPILERS = pytest.mark.parametrize(
    "compiler", [Ptxas(63), Gcn(64), Ocloc("bdw")], ids=lambda compiler: compiler.name
)
TINY = "kernel void k(global float *x) { x[get_global_id(0)] *= 2; }"


@pytest.fixture
def cache(build_dir):
    return Cache(build_dir / "cache/evidence")


@pytest.fixture
def evidence(root, build_dir):
    def run_script(arguments, status=0, **variables):
        command = [root / "scripts/evidence", "--build", build_dir, "--json", *arguments.split()]
        env = os.environ | {"PYTHON": sys.executable} | variables
        result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        report = json.loads(result.stdout or "{}")
        if report.get("missing") and "PATH" not in variables:
            pytest.skip("; ".join(report["missing"]))
        assert result.returncode == status, result.stdout[-2000:] + result.stderr
        return report or result.stderr

    return run_script


def measure(compiler, cache, source):
    try:
        return compiler.measure(cache, source)
    except Missing as remedy:
        pytest.skip(str(remedy))


def many_sums(count):
    return f"""kernel void k(global float *x, int n) {{
        float sums[{count}];
        x += get_global_id(0);
        _Pragma("unroll") for (int i = 0; i < {count}; i++) sums[i] = x[i * 64];
        for (int k = 0; k < n; k++)
            _Pragma("unroll") for (int i = 0; i < {count}; i++) sums[i] = sums[i] * x[k] + 1;
        _Pragma("unroll") for (int i = 0; i < {count}; i++) x[i * 64] = sums[i];
    }}"""


@COMPILERS
def test_a_compiler_tells_sums_that_fit_from_sums_that_spill(compiler, cache):
    few, many = (measure(compiler, cache, many_sums(count)) for count in (16, 160))
    assert few.registers >= 16 and few.spilled_bytes == 0
    assert many.spilled_bytes >= 4 * (160 - many.registers)


@COMPILERS
def test_an_array_that_lives_in_memory_counts_as_a_spill(compiler, cache):
    source = """kernel void k(global int *x) {
        int counts[512] = {0};
        for (int i = 0; i < x[0]; i++) counts[x[i + get_global_id(0)]]++;
        x[get_global_id(0)] = counts[x[get_global_id(0)]];
    }"""
    assert measure(compiler, cache, source).spilled_bytes >= 2048


@pytest.mark.parametrize("compiler", [Ptxas(63), Gcn(64)], ids=lambda compiler: compiler.name)
def test_a_built_in_that_stays_a_call_gives_no_figure(compiler, cache):
    source = """float __attribute__((overloadable)) lacking(float);
        kernel void k(global float *x) { *x = lacking(*x); }"""
    with pytest.raises(Failure, match=r"calls are left.*lacking"):
        measure(compiler, cache, source)


@pytest.mark.parametrize("family", ["nvidia", "amd"])
def test_the_widest_default_tile_fits_its_family_but_fails_at_63_registers(evidence, family):
    arguments = f"--family {family} --layer pointwise-batch --type f32 --only registers"
    assert evidence(arguments)["spills"] == []
    assert "pointwise-batch" in evidence(f"{arguments} --limit 63", FAILED)["spills"][0]


def test_the_defaults_for_fermi_fit_its_registers(evidence):
    report = evidence("--family fermi --layer pointwise depthwise-3x3 --type f32 --only registers")
    assert all(0 < row["compilers"]["ptxas/63"]["registers"] <= 63 for row in report["kernels"])


@pytest.mark.parametrize("element, size", [("float", 4), ("half", 2)])
def test_loads_are_counted_by_space_and_scaled_up_from_a_sample(cache, tmp_path, element, size):
    extension = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" if element == "half" else ""
    source = f"""{extension}kernel void k(global {element} *x, global {element}4 *y, int n) {{
        local {element} staged[64];
        staged[get_local_id(0)] = x[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        {element}4 sum = 0;
        for (int i = 0; i < n; i++) sum += vload4(i, x) * staged[i];
        y[get_global_id(0)] = sum;
    }}"""
    items = 1 << 16
    launch = Launch("k", source, "", "", {0: 4 * items, 1: 16 * items, 2: [5, 0, 0, 0]}, items, 64)
    assert loads.count(cache, launch, source, work=items, every_group=False) == {
        "global_loads": 6,
        "global_bytes": 21 * size,
        "local_loads": 5,
        "local_bytes": 5 * size,
    }
    launch.arguments[0] = 64
    with pytest.raises(Failure, match="Invalid read"):
        loads.count(Cache(tmp_path), launch, source, work=items, every_group=False)


def test_midgard_keeps_out_of_local_memory_and_halves_cost_fewer_bytes(evidence):
    rows = evidence("--family midgard --layer pointwise --type f32 f16")["kernels"]
    single, half = (row["per_multiply_add"] for row in rows)
    assert single["local_loads"] == half["local_loads"] == 0
    assert 0 < half["global_loads"] <= single["global_loads"] < 0.25
    assert half["global_bytes"] < 0.6 * single["global_bytes"]


def test_every_layer_is_planned_for_every_device_and_a_missing_tool_is_named(evidence, tmp_path):
    for program in ["bash", "dirname"]:
        (tmp_path / program).symlink_to(shutil.which(program))
    report = evidence("", INCOMPLETE, PATH=str(tmp_path))
    assert report["missing"] == ["clang is not on PATH: install clang"]
    planned = {(row["device"], row["layer"], row["type"]) for row in report["kernels"]}
    assert len(planned) == len(DEVICES) * len(LAYERS) * len(TYPES)


def test_a_second_measurement_runs_no_compiler(tmp_path, monkeypatch):
    first = measure(Gcn(64), Cache(tmp_path), TINY)
    monkeypatch.setattr("offline.compilers.run", lambda *_: pytest.fail("it compiled again"))
    assert Gcn(64).measure(Cache(tmp_path), TINY) == first


def test_a_model_can_take_the_place_of_the_layers(evidence, root):
    model = root / "examples/demo/shapes.tflite"
    rows = evidence(f"--model {model} --family amd --type f32 --kernel pool")["kernels"]
    assert rows[0]["layer"] == "pool" and rows[0]["compilers"]["tahiti/256"]["registers"] > 0


def test_a_training_step_can_take_the_place_of_the_layers(evidence):
    rows = evidence("--training --family amd --kernel update")["kernels"]
    assert rows[0]["layer"] == "update" and rows[0]["compilers"]["tahiti/256"]["registers"] > 0


def test_a_selection_of_nothing_is_an_error(evidence):
    assert "choose among pointwise" in evidence("--layer nothing", BAD_USAGE)
    report = evidence("--family amd --layer softmax --type f32 --kernel nothing", FAILED)
    assert "softmax_rows" in report["error"]
