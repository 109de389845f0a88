"""cleat-bench and bench/compare: what they report, never how fast anything is."""

import ctypes.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

needs_clblast = pytest.mark.skipif(
    not ctypes.util.find_library("clblast"), reason="CLBlast is not installed"
)

# Preloaded, it shifts the last element of each result that Cleat hands over. SPARE_FIRST_PLAN
# exempts the plan that cleat-bench checks a model against.
SPOILER = r"""
#define _GNU_SOURCE
#include <cleat/cleat.h>
#include <dlfcn.h>
#include <stdlib.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

cleat_status cleat_tensor_read(const cleat_tensor *tensor, void *data, size_t bytes) {
    cleat_status status = REAL(cleat_tensor_read)(tensor, data, bytes);
    ((float *)data)[bytes / sizeof(float) - 1] += 0.01F;
    return status;
}

cleat_status cleat_plan_run_host(cleat_plan *plan, const void *const *in, void *const *out) {
    static cleat_plan *first;
    first = first ? first : plan;
    cleat_status status = REAL(cleat_plan_run_host)(plan, in, out);
    *(float *)out[0] += plan == first && getenv("SPARE_FIRST_PLAN") ? 0 : 0.01F;
    return status;
}
"""

OVERRIDE = r"""
int CLBlastOverrideParameters(void *device, const char *kernel, int precision, size_t count,
                              const char **names, const size_t *values) {
    for (size_t i = 0; device && i < count; i++)
        fprintf(stderr, "%s/%d/%s=%zu\n", kernel, precision, names[i], values[i]);
    return count == 2 ? 0 : -2047;
}
"""

CLBLAST_ROUTINES = [
    "Sgemv",
    "SgemmWithTempBuffer",
    "SgemmStridedBatched",
    "Sim2col",
    "Sconvgemm",
]


@pytest.fixture
def bench(run):
    """The JSON of a quick run, and its stderr."""

    def run_bench(*arguments, **options):
        result = run("cleat-bench", *arguments, "--quick", "--json", **options)
        return json.loads(result.stdout), result.stderr

    return run_bench


@pytest.fixture
def make_library(root, tmp_path):
    def compile_library(source):
        library = tmp_path / "library.so"
        command = ["cc", "-shared", "-fPIC", f"-I{root}/include", "-o", library, "-xc", "-", "-ldl"]
        subprocess.run(command, input=source, text=True, check=True)
        return str(library)

    return compile_library


@pytest.fixture
def spoiled(make_library):
    """An environment in which Cleat's results are slightly wrong."""
    return {"LD_PRELOAD": make_library(SPOILER), "ASAN_OPTIONS": "verify_asan_link_order=0"}


@pytest.fixture
def imitation_clblast(make_library):
    """An environment whose CLBlast has `body` for each routine that computes."""

    def environment(body, routines=CLBLAST_ROUTINES, more=""):
        functions = "".join(f"int CLBlast{name}(void) {{ {body} }}\n" for name in routines)
        functions += "int CLBlastSGemmTempBufferSize(void) { return 0; }\n"
        return {"CLEAT_CLBLAST_LIBRARY": make_library(f"#include <stdio.h>\n{functions}{more}")}

    return environment


@pytest.fixture
def small_device(build_dir):
    imitation = build_dir / "libfakecl.so"
    if not imitation.exists():
        pytest.skip("libfakecl.so is built only with -DCLEAT_BUILD_TESTS=ON")

    def environment(limit, size):
        machine = json.dumps([{"devices": [{limit: size}]}])
        return {"CLEAT_OPENCL_LIBRARY": str(imitation), "FAKECL_MACHINE": machine}

    return environment


@pytest.fixture
def demo_model(root):
    return root / "examples" / "demo" / "shapes.tflite"


def test_no_argument_runs_all_four_suites_and_a_report_adds_the_device(bench, run, tmp_path):
    report, notes = bench("--no-peers", "--report", tmp_path / "report.json")
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]
    written = json.loads((tmp_path / "report.json").read_text())
    assert report.items() <= written.items()
    assert written["cleat_version"] in run("cleat", "--version").stdout
    devices = json.loads(run("cleat", "devices", "--json").stdout)["devices"]
    for key in "name", "driver_version", "max_work_group_size", "extensions":
        assert written["device_details"][key] == devices[written["device_details"]["index"]][key]
    suites = ["gemm", "conv", "pool", "activation"]
    assert report["device"]
    assert [suite["name"] for suite in report["suites"]] == suites
    assert {result["suite"] for result in report["results"]} == set(suites)
    for result in report["results"]:
        assert result["name"] in notes
        assert result["ms"] > 0
        assert 0 <= result["max_error"] < 1e-4
        assert result["peers"] == []


@pytest.mark.parametrize(
    ("suite", "shape", "rate", "amount"),
    [
        ("gemm", "5,7,3,tt", "gflops", 2 * 5 * 7 * 3),
        ("conv", "2,6,7,4,6,3,2,2", "gflops", 2 * (2 * 3 * 4 * 6) * (3 * 3 * 2)),
        ("pool", "2,6,7,3,3,2,average", "gigabytes_per_second", 4 * 2 * (6 * 7 + 3 * 4) * 3),
        ("activation", "3,5,add", "gigabytes_per_second", 4 * (15 + 5 + 15)),
    ],
)
def test_shape_runs_that_one_shape(bench, suite, shape, rate, amount):
    report, _ = bench(suite, "--shape", shape, "--no-peers")
    (result,) = report["results"]
    assert (result["shape"], result["correct"]) == (shape, True)
    assert result[rate] * result["ms"] * 1e6 == pytest.approx(amount, rel=1e-3)
    peak = report["suites"][0][f"peak_{rate}"]
    assert result["share_of_peak"] == pytest.approx(result[rate] / peak, rel=1e-3)


def test_variant_is_followed_or_its_absence_is_noted(bench):
    arguments = ["gemm", "--shape", "64,64,64", "--no-peers", "--variant"]
    report, notes = bench(*arguments, "generic")
    assert report["results"][0]["variant"].startswith("generic")
    assert "candidates" not in notes
    _, notes = bench(*arguments, "gener")
    assert "does not use the variant 'gener'" in notes


def test_a_model_says_what_it_was_checked_against(bench, demo_model):
    (result,) = bench("model", demo_model)[0]["results"]
    assert (result["name"], result["peers"]) == (demo_model.name, [])
    assert result["max_error"] <= 1e-3
    assert "generic" in result["checked_against"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gem"], "did you mean 'gemm'"),
        (["gemm", "conv"], "unexpected argument 'conv'"),
        (["--shape", "1,2,3"], "needs one of the suites"),
        (["gemm", "--shape", "1,2"], "M,N,K"),
        (["gemm", "--shape", "1,2,3,4"], "M,N,K"),
        (["gemm", "--shape", "1,0,3"], "M,N,K"),
        (["gemm", "--shape", "1,-2,3"], "M,N,K"),
        (["gemm", "--shape", "1,2,99999999999999999999"], "M,N,K"),
        (["gemm", "--shape", "100000,100000,1"], "2^31"),
        (["conv", "--shape", "1,8,8,6,4,3,1,4"], "must divide"),
        (["conv", "--shape", "1,8,8,1,1,1000000000,1,1"], "2^31"),
        (["pool", "--shape", "1,8,8,4,2,2,median"], "max, average"),
        (["activation", "--shape", "4,4,step"], "softmax"),
        (["model"], "needs a file"),
        (["model", "missing.tflite"], "missing.tflite"),
        (["model", __file__], "test_bench.py"),
        (["gemm", "--report"], "runs every suite"),
        (["--report", "missing/report.json"], "cannot write the report"),
        (["--report", "."], "it is a folder"),
        (["gemm", "--clblast-tuning", "missing.json"], "missing.json"),
        (["gemm", "--clblast-tuning", __file__], "no best parameters"),
    ],
)
def test_bad_usage_is_explained_before_a_device_is_needed(bench, arguments, cause):
    report, notes = bench(*arguments, env={"CLEAT_OPENCL_LIBRARY": "missing.so"}, status=2)
    assert list(report) == ["error"]
    assert cause in report["error"]
    assert cause in notes


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("CL_DEVICE_MAX_MEM_ALLOC_SIZE", "largest buffer"), ("CL_DEVICE_GLOBAL_MEM_SIZE", "quarters")],
)
def test_a_shape_too_large_for_the_device_is_refused(bench, small_device, limit, cause):
    environment = small_device(limit, 1 << 20)
    report, _ = bench("gemm", "--shape", "600,600,1", "--no-peers", env=environment, status=1)
    assert cause in report["error"]


def test_a_report_says_why_each_suite_failed(bench, small_device, tmp_path):
    environment = small_device("CL_DEVICE_MAX_MEM_ALLOC_SIZE", 1 << 16)
    bench("--no-peers", "--report", tmp_path / "report.json", env=environment, status=1)
    suites = json.loads((tmp_path / "report.json").read_text())["suites"]
    assert ["largest buffer" in suite["error"] for suite in suites] == [True] * 4


def test_no_device_gives_status_3_and_leaves_an_earlier_report(bench, tmp_path):
    (tmp_path / "report.json").write_text("earlier")
    environment = {"CLEAT_OPENCL_LIBRARY": "missing.so"}
    report, _ = bench("--report", tmp_path / "report.json", env=environment, status=3)
    assert "missing.so" in report["error"]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("suite", "shape"),
    [
        ("gemm", "5,7,3"),
        ("gemm", "301,303,305"),  # Too large to be checked in full.
        ("conv", "2,6,7,4,6,3,2,2"),
        ("pool", "2,6,7,3,3,2,average"),
        ("activation", "3,5"),
    ],
)
def test_one_wrong_element_gives_status_1(bench, spoiled, suite, shape):
    report, _ = bench(suite, "--shape", shape, "--no-peers", env=spoiled, status=1)
    (result,) = report["results"]
    assert not result["correct"]
    assert result["max_error"] > 1e-4
    assert shape in report["error"]


def test_a_wrong_model_is_marked_in_the_table(run, spoiled, demo_model):
    environment = spoiled | {"SPARE_FIRST_PLAN": "1"}
    result = run("cleat-bench", "model", demo_model, "--quick", env=environment, status=1)
    assert "WRONG" in result.stdout


@needs_clblast
@pytest.mark.parametrize(
    ("suite", "shape"),
    # The convolution has a batch, groups and uneven padding, and every method applies to it.
    [("gemm", "5,7,3,nt"), ("conv", "2,6,7,4,2,3,2,2")],
)
def test_every_method_of_clblast_is_right_and_one_gives_the_ratio(bench, suite, shape):
    report, notes = bench(suite, "--shape", shape)
    (result,) = report["results"]
    (peer,) = result["peers"]
    assert "CLBlast" not in notes
    assert (peer["name"], peer["correct"]) == ("clblast", True)
    assert "gem" in peer["method"] or "batched" in peer["method"]
    assert peer["ratio"] == pytest.approx(peer["ms"] / result["ms"], rel=1e-3)
    (summary,) = report["suites"]
    assert summary["geometric_mean_ratio"] == pytest.approx(peer["ratio"], rel=1e-3)
    assert (summary["worst_ratio"], summary["worst_name"]) == (peer["ratio"], shape)


def test_without_clblast_cleat_is_timed_alone(run):
    environment = {"CLEAT_CLBLAST_LIBRARY": "missing.so"}
    result = run("cleat-bench", "gemm", "--shape", "5,7,3", "--quick", env=environment)
    assert "Cleat is timed alone" in result.stderr
    assert "GFLOPS" in result.stdout
    assert "CLBlast" not in result.stdout


def test_a_clblast_that_lacks_a_routine_is_not_used(bench, imitation_clblast):
    environment = imitation_clblast("return 0;", CLBLAST_ROUTINES[:-1])
    report, notes = bench("gemm", "--shape", "5,7,3", env=environment)
    assert "lacks CLBlastSconvgemm" in notes
    assert report["results"][0]["peers"] == []


def test_a_failing_peer_is_left_out_and_cannot_spoil_the_json(bench, imitation_clblast):
    environment = imitation_clblast('puts("a compiler\'s log"); return -11;')
    report, notes = bench("gemm", "--shape", "5,7,3", env=environment)
    assert "failed with error -11" in notes
    assert report["results"][0]["peers"] == []


def test_a_wrong_peer_is_shown_without_a_ratio(bench, imitation_clblast):
    report, _ = bench("gemm", "--shape", "5,7,3", env=imitation_clblast("return 0;"))
    (peer,) = report["results"][0]["peers"]
    assert (peer["correct"], peer["max_error"]) == (False, None)
    assert "ratio" not in peer
    assert "geometric_mean_ratio" not in report["suites"][0]


@pytest.fixture
def tuning_file(tmp_path):
    def write(ms, parameters):
        path = tmp_path / f"{ms}.json"
        best = {"best_kernel": "Xgemm", "best_time": str(ms), "best_parameters": parameters}
        path.write_text(json.dumps({"precision": "32", **best}))
        return f"--clblast-tuning={path}"

    return write


def test_clblast_gets_the_fastest_of_its_tuners_findings(bench, imitation_clblast, tuning_file):
    environment = imitation_clblast("return 0;", more=OVERRIDE)
    files = [tuning_file(ms, f"MWG={ms} PRECISION=32 SA=0") for ms in (64, 8, 16)]
    report, notes = bench("gemm", "--shape", "5,7,3", *files, env=environment)
    assert [line for line in notes.split() if "/32/" in line] == ["Xgemm/32/MWG=8", "Xgemm/32/SA=0"]
    assert report["clblast_tuning"]["Xgemm"]["parameters"] == {"MWG": 8, "SA": 0}


def test_clblast_is_never_called_tuned_when_it_is_not(bench, imitation_clblast, tuning_file):
    environment = imitation_clblast("return 0;", more=OVERRIDE)
    arguments = ["gemm", "--shape", "5,7,3", tuning_file(1, "MWG=8")]
    assert "refuses" in bench(*arguments, env=environment, status=2)[0]["error"]
    assert "needs CLBlast" in bench(*arguments, "--no-peers", status=2)[0]["error"]


@pytest.fixture
def compare(root, build_dir, run, tmp_path):
    """The JSON of a quick comparison, and its Markdown."""

    def run_script(*arguments, env=None, status=0):
        arguments += "--build", build_dir, "--work", tmp_path, "--quick"
        # Its own folders would start cold.
        cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
        caches = {"CLEAT_CACHE_DIR": cache / "cleat", "POCL_CACHE_DIR": cache / "pocl" / "kcache"}
        env = {name: os.environ.get(name, str(path)) for name, path in caches.items()} | (env or {})
        script = root / "bench" / "compare"
        result = run(script, *arguments, prefix=[sys.executable], env=env, status=status)
        assert (tmp_path / "comparison.md").read_text() == result.stdout
        assert "<svg" in (tmp_path / "comparison.svg").read_text()
        return json.loads((tmp_path / "comparison.json").read_text()), result.stdout

    return run_script


def test_the_comparison_takes_xnnpack_at_its_best_thread_count(compare, demo_model):
    report, _ = compare(demo_model.parent, "--only", "xnnpack", "--networks")
    (row,) = report["tables"][0]["rows"]
    cleat, peer = row["cleat"], row["baseline"]
    assert (row["name"], cleat["correct"], peer["correct"]) == (demo_model.stem, True, True)
    times = peer.get("ms_by_setting", {"1": peer["value"]})
    assert set(times) == {"1", str(report["host_cores"])}
    assert peer["value"] == min(times.values())
    assert row["ratio"] == pytest.approx(cleat["value"] / peer["value"])


def test_the_comparison_rejects_a_wrong_output(compare, spoiled, demo_model):
    report, text = compare(demo_model, "--only", "xnnpack", "--networks", env=spoiled, status=1)
    assert demo_model.stem in report["errors"][0]
    assert (report["tables"][0]["rows"][0]["ratio"], report["tables"][0]["met"]) == (None, False)
    assert "WRONG" in text


def test_the_comparison_goes_on_past_a_missing_peer_and_a_bad_file(compare, tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    sections = "cublas", "xnnpack", "openblas"
    environment = {"PYTHONPATH": str(tmp_path)}
    report, text = compare(__file__, "--only", *sections, env=environment, status=2)
    missing, failed, measured = report["tables"]
    assert (missing["summary"], missing["incomplete"]) == (None, True)
    assert "torch is not installed" in text
    assert "test_bench.py" in failed["notes"][0]
    assert report["errors"] == failed["notes"]
    assert measured["rows"][0]["ratio"] > 0
