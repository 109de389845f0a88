"""The first seeds of the long run, which `scripts/differential` makes."""

import os
import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
GRAPHS = 24


def test_random_graphs_match_tflite():
    environment = {"PYTHONPATH": str(FOLDER.parents[1] / "scripts")}
    result = subprocess.run(
        [sys.executable, FOLDER / "main.py", "--seeds", f"0-{GRAPHS - 1}", "--jobs=1", "--verbose"],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    # A refusal is no wrong result, so refusing everything would pass without this.
    on_device = int(re.search(r"wholly on the device: +(\d+)", result.stdout)[1])
    assert on_device >= 0.9 * GRAPHS, result.stdout
