"""The wheel builds, and works away from the checkout. scripts/test-package checks more."""

import os
import subprocess
import sys
import zipfile


def test_the_wheel_runs_a_model_and_trains_one(root, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    alone = ["--no-deps", "--no-index", "--no-build-isolation"]
    unoptimised = "--config-settings=cmake.build-type=None"  # It builds in a fraction of the time.
    subprocess.run([*pip, "wheel", *alone, unoptimised, "-w", tmp_path, root], check=True)
    (wheel,) = tmp_path.glob("cleat-*-py3-none-linux_*.whl")
    assert {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(wheel).namelist()} == {
        "cleat"
    }
    site = tmp_path / "site"
    subprocess.run([*pip, "install", *alone, "--target", site, wheel], check=True)

    env = os.environ | {"PYTHONPATH": str(site), "CLEAT_BUILD_DIR": ""}
    check = [root / "tests/python/installed_check.py", root / "examples/demo/shapes.tflite"]
    subprocess.run([sys.executable, *check], env=env, cwd=tmp_path, check=True)
    subprocess.run([site / "bin/cleat", "devices"], env=env, check=True)
    needs = subprocess.check_output(["ldd", site / "cleat/native/cleat"], text=True)
    assert f"{site}/cleat/native/libcleat.so" in needs and "cjson" not in needs
