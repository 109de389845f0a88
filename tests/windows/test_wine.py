"""The files that scripts/package-windows makes, under Wine. scripts/test-windows runs these."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from tflite_writer import Writer

ROOT = Path(__file__).resolve().parents[2]
DIST, WINE, DEMO = ROOT / "build/dist", ROOT / "build/wine", ROOT / "examples/demo"
SHARED = ROOT.parent / "shared"
UNICODE = "Зоя's 写真 é 🐈"


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="session")
def wine():
    """wine(program, arguments..., status=0, VARIABLE=value) gives the program's output."""
    own = ("CLEAT_", "PYTHON")
    env = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    env |= {"WINEPREFIX": str(WINE / "prefix"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    env |= {"WINEDLLOVERRIDES": "mscoree,mshtml=", "POCL_WORK_GROUP_SPECIALIZATION": "0"}
    env.setdefault("POCL_CACHE_DIR", str(WINE / "pocl"))
    WINE.mkdir(parents=True, exist_ok=True)

    def run(*command, status=0, input=b"", **variables):
        words = [on_windows(word) if isinstance(word, Path) else word for word in command]
        result = subprocess.run(
            ["wine", *words], env=env | variables, input=input, capture_output=True, timeout=900
        )
        assert result.returncode == status, (result.stdout + result.stderr).decode(errors="replace")
        return result.stdout.decode()

    # Wine's services would otherwise start with each program, and hold its pipes open.
    quiet = {"env": env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    (WINE / "prefix").mkdir(exist_ok=True)
    subprocess.run(["wineserver", "--persistent"], **quiet)
    subprocess.run(["wine", "wineboot"], check=True, **quiet)
    yield run
    subprocess.run(["wineserver", "--kill"], **quiet)


@pytest.fixture(scope="session")
def unzipped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip") / UNICODE
    (archive,) = DIST.glob("cleat-*-windows-x86_64.zip")
    zipfile.ZipFile(archive).extractall(folder)
    return folder / archive.stem


@pytest.fixture(scope="session")
def cleat(wine, unzipped):
    def ask(*arguments, **options):
        return json.loads(wine(unzipped / "bin/cleat.exe", *arguments, "--json", **options))

    return ask


def dump(path):
    return subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", path], text=True)


def exports(path):
    return set(re.findall(r"^\t\[ *\d+\] (\w+)$", dump(path), re.MULTILINE))


def declared(*headers):
    text = re.sub("//.*", "", "".join(path.read_text() for path in headers))
    return set(re.findall(r"\b(cleat_\w+)\(", re.sub(r"typedef.*", "", text)))


def test_each_dll_exports_its_own_headers_functions(unzipped):
    delegate = declared(unzipped / "include/cleat/delegate.h")
    plugin = {"tflite_plugin_create_delegate", "tflite_plugin_destroy_delegate"}
    assert exports(unzipped / "bin/libcleat_delegate.dll") == delegate | plugin
    everything = declared(*unzipped.glob("include/cleat/*.h"))
    assert exports(unzipped / "bin/libcleat.dll") == everything - delegate


def test_nothing_needs_more_than_windows_has(unzipped):
    needed = {
        name.lower()
        for path in (unzipped / "bin").iterdir()
        for name in re.findall(r"DLL Name: (\S+)", dump(path))
    }
    assert {"kernel32.dll", "libcleat.dll"} <= needed
    assert needed <= {"kernel32.dll", "msvcrt.dll", "shell32.dll", "libcleat.dll"}


def test_it_classifies_a_cat(cleat):
    if not SHARED.is_dir():
        pytest.skip(f"the real models and pictures are not in {SHARED}")
    model, picture = SHARED / "models/mobilenet_v2_100_224_u8.tflite", SHARED / "images/chelsea.png"
    result = cleat("run", model, "--input", picture, "--labels", SHARED / "labels/imagenet.txt")
    assert re.search(r"\b(cat|tabby)\b", result["top"][0]["label"]), result["top"]


def test_every_path_may_be_unicode(cleat, tmp_path):
    folder = tmp_path / UNICODE
    folder.mkdir()
    model, picture, labels = (
        Path(shutil.copy(DEMO / name, folder / f"{UNICODE}{Path(name).suffix}"))
        for name in ("shapes.tflite", "sample.png", "shapes.txt")
    )
    labels.write_text("".join(f"{UNICODE} {i}\r\n" for i in range(5)))
    results = ["--output", folder / "出力"]
    cache = {"CLEAT_CACHE_DIR": on_windows(folder / "кэш")}
    best = cleat("run", model, "--input", picture, "--labels", labels, *results, **cache)["top"][0]
    assert best["label"] == f"{UNICODE} {best['index']}" and best["score"] > 0.9
    assert (folder / "出力/0.npy").read_bytes().startswith(b"\x93NUMPY")
    assert any(path.is_file() for path in (folder / "кэш").rglob("*"))

    (only,) = cleat("run", model, "--input", folder, **cache)["results"]
    assert only["top"][0]["index"] == best["index"]
    assert "無.tflite" in cleat("info", folder / "無.tflite", status=2)["error"]

    segmenter, shape = Writer(), [1, 24, 24, 3]  # Each colour is a class.
    segmenter.output(segmenter.operator("RELU", [segmenter.input(shape)], shape=shape))
    model.write_bytes(segmenter.serialise())
    cleat("run", model, "--input", picture, "--draw", folder / "絵.png")
    assert (folder / "絵.png").read_bytes().startswith(b"\x89PNG\r\n\x1a\n")


def test_kernels_are_cached_in_the_local_application_data(wine, unzipped):
    (local,) = (WINE / "prefix/drive_c/users").glob("*/AppData/Local")
    shutil.rmtree(local / "cleat", ignore_errors=True)
    command = [unzipped / "bin/cleat.exe", "run", DEMO / "shapes.tflite", "--input"]

    def cache_after_a_run():
        wine(*command, DEMO / "sample.png")
        files = (path for path in (local / "cleat").rglob("*") if path.is_file())
        return {path: path.stat().st_ino for path in files}

    first = cache_after_a_run()
    assert first and cache_after_a_run() == first


def test_the_doctor_finds_all_well_or_says_what_is_missing(cleat):
    checks = cleat("doctor")["checks"]
    assert len(checks) > 5 and "failed" not in {check["status"] for check in checks}
    assert "OpenCL" in cleat("doctor", status=3, WINEDLLOVERRIDES="opencl=")["error"]


def test_the_doctors_report_hides_a_unicode_home(cleat, tmp_path):
    home, report = on_windows(tmp_path / UNICODE), tmp_path / "report.txt"
    # Wine sets USERPROFILE itself, and passes on no HOME unless it has this name.
    missing = {"WINEHOME": home, "CLEAT_OPENCL_LIBRARY": f"{home}\\OpenCL.dll"}
    cleat("doctor", "--report", report, status=3, **missing)
    assert "~\\OpenCL.dll" in report.read_text() and UNICODE not in report.read_text()


def test_frames_may_hold_any_byte(wine, unzipped):
    frame = b"\r\n\x1a" * 16 * 16  # A text stream would change the first two, and end at the third.
    command = [unzipped / "bin/cleat.exe", "run", DEMO / "shapes.tflite", "--input", "-"]
    lines = wine(*command, "--frame", "16x16", input=2 * frame).splitlines()
    assert [json.loads(line)["frame"] for line in lines] == [0, 1]


def test_the_benchmark_checks_a_product(wine, unzipped):
    output = wine(
        unzipped / "bin/cleat-bench.exe", "gemm", "--shape", "32,32,32", "--quick", "--json"
    )
    (result,) = json.loads(output)["results"]
    assert result["correct"]


def test_a_program_builds_against_the_zip(wine, unzipped, tmp_path):
    (tmp_path / "input").write_bytes(bytes(48 * 48 * 3 * 4))
    program = unzipped / "bin/model.exe"
    options = [f"-I{unzipped}/include", f"-L{unzipped}/lib", "-lcleat", "-o", program]
    subprocess.run(["x86_64-w64-mingw32-gcc", ROOT / "examples/model.c", *options], check=True)
    try:
        scores = wine(program, DEMO / "shapes.tflite", tmp_path / "input").split()
        assert len(set(scores)) == 5 and sum(map(float, scores)) == pytest.approx(1, abs=1e-4)
    finally:
        program.unlink()


def test_the_wheel_runs_a_model_and_trains_one(wine, tmp_path):
    if not (WINE / "python/python.exe").exists():
        pytest.skip("micromamba is needed to install a Windows Python")
    (wheel,) = DIST.glob("cleat-*-py3-none-win_amd64.whl")
    scripts = tmp_path / UNICODE / "Scripts"
    # As activating conda's environment does.
    env = {"WINEPATH": on_windows(WINE / "python/Library/bin"), "PYTHONUTF8": "1"}
    wine(WINE / "python/python.exe", "-m", "venv", scripts.parent, **env)
    install = ["install", "--no-index", "--no-compile", "--find-links", WINE / "wheels", wheel]
    wine(scripts / "python.exe", "-m", "pip", *install, **env)
    check = [ROOT / "tests/python/installed_check.py", DEMO / "shapes.tflite"]
    assert "ran a model and trained one" in wine(scripts / "python.exe", *check, **env)
    assert json.loads(wine(scripts / "cleat.exe", "devices", "--json", **env))["devices"]
    wine(scripts / "cleat.exe", "nonsense", status=2, **env)
