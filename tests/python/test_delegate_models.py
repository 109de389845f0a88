"""Whole models through the delegate. The tests of `cleat run` compare its outputs with LiteRT's."""

import json
import subprocess
import sys

import numpy as np
import pytest
import real_models
from delegate_support import assert_close
from oracle import cleat_run, litert_outputs


@pytest.mark.usefixtures("optimised")
@pytest.mark.parametrize("name", real_models.MODELS)
def test_real_model_is_one_partition_and_equals_cleat_run(run, host, shared, tmp_path, name):
    content, inputs = real_models.load(shared, name)
    for array, xnnpack in zip(inputs, [True, False], strict=True):
        cleat_run(run, tmp_path, content, [array])
        host.repeat_cleat_run(tmp_path, xnnpack)


def test_the_timing_script_reports_both_times(root, build_dir):
    command = [sys.executable, root / "bench" / "compare_delegate.py"]
    command += [root / "examples" / "demo" / "shapes.tflite", "--rounds", "1"]
    command += ["--build", build_dir]
    table = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    name, delegate, cleat, ratio = table.splitlines()[1].split()
    assert name == "shapes.tflite"
    assert float(ratio) == pytest.approx(float(delegate) / float(cleat), rel=0.05, abs=0.01)


def test_the_python_in_the_manual_runs(root, build_dir, tmp_path):
    program = (root / "docs" / "delegate.md").read_text().split("```python\n")[1].split("```")[0]
    (tmp_path / "build").symlink_to(build_dir)
    (tmp_path / "examples").symlink_to(root / "examples")
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, check=True, capture_output=True, text=True
    )
    assert "took 10 of 10 nodes" in result.stderr
    content = (root / "examples" / "demo" / "shapes.tflite").read_bytes()
    expected = litert_outputs(content, [np.zeros((1, 48, 48, 3), np.float32)])
    assert_close([np.array(json.loads(result.stdout), np.float32)], expected, 1e-3)
