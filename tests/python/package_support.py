"""Helpers for the tests of the Python package."""

import os
import subprocess
import sys
import textwrap


def python(script, *arguments, env=None, status=0):
    """Runs a script in an interpreter of its own, with cleat and NumPy imported."""
    result = subprocess.run(
        [sys.executable, "-c", "import cleat, numpy as np\n" + textwrap.dedent(script), *arguments],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == status, f"{result.stdout}\n{result.stderr}"
    return result
