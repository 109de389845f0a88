"""Fixtures for the tests that drive the built programs. CLEAT_BUILD_DIR names the build folder."""

import os
import subprocess
from pathlib import Path

import pytest
from fuzz_seeds import keep_seeds

pytest.register_assert_rewrite("cli_support", "delegate_support", "oracle")
pytest_plugins = ["tflite_support", "delegate_support"]

# PoCL would compile each program a second time, for its work-group size. Some tests of whole models
# ask for that, as the library's users get it.
os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")

ROOT = Path(__file__).resolve().parents[2]

# The Python package runs from the checkout, in the tests and in the interpreters that they start.
BUILD_DIR = Path(os.environ.get("CLEAT_BUILD_DIR", ROOT / "build")).resolve()
os.environ["CLEAT_BUILD_DIR"] = str(BUILD_DIR)
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(ROOT / "python"), os.environ.get("PYTHONPATH")])
)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build_dir():
    return BUILD_DIR


@pytest.fixture(scope="session")
def shared():
    """The folder of real models, pictures and labels beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "models").is_dir():
        pytest.skip(f"the real models and pictures are not in {folder}")
    return folder


@pytest.fixture
def optimised(monkeypatch):
    """Turns PoCL's optimiser back on, with a cache of its own, if scripts/test turned it off."""
    if "POCL_EXTRA_BUILD_FLAGS" in os.environ:
        monkeypatch.delenv("POCL_EXTRA_BUILD_FLAGS")
        monkeypatch.setenv("CLEAT_CACHE_DIR", str(BUILD_DIR / "cache" / "optimised"))


@pytest.fixture(scope="session")
def run(build_dir):
    """run("cleat", "devices", env={...}, status=0) runs a built program and checks its status."""

    def run_program(program, *arguments, env=None, status=0, prefix=()):
        command = [*prefix, str(build_dir / program), *map(str, arguments)]
        keep_seeds(command, env or {})
        result = subprocess.run(
            command,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )
        if "CLEAT_TEST_LOG" in os.environ:  # For scripts/test-drivers.
            with open(os.environ["CLEAT_TEST_LOG"], "a", encoding="utf-8") as log:
                log.write(result.stderr)
        assert result.returncode == status, f"{command}\n{result.stdout}\n{result.stderr}"
        return result

    return run_program
