"""Running other programs, and remembering what they said."""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
REMEDIES = {
    "clang": "install clang",
    "ptxas": "put the CUDA toolkit's bin folder, or that of pip's nvidia-cuda-nvcc, on PATH",
    "ocloc": "install intel-opencl-icd on Debian 12, or else intel-ocloc",
    "oclgrind-kernel": "install oclgrind",
}


class Missing(Exception):
    """Something is not installed. The message gives the remedy."""


class Failure(Exception):
    """A tool ran, but gave no figure that can be trusted."""


def find(program: str) -> str:
    path = shutil.which(program)
    if not path:
        raise Missing(f"{program} is not on PATH: {REMEDIES[program]}")
    return path


@cache
def identity(program: str) -> str:
    """Changes when the program is replaced. Some have no option that prints their version."""
    path = Path(find(program)).resolve()
    return f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}"


def run(
    command: Sequence[str],
    text: str = "",
    folder: str | None = None,
    variables: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        command,
        input=text,
        cwd=folder,
        env={**os.environ, "LC_ALL": "C", **(variables or {})},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise Failure(f"{command[0]} failed: {excerpt(result.stderr + result.stdout)}")
    return result


def excerpt(output: str) -> str:
    return "\n".join(line[:200] for line in output.strip().splitlines()[:8])


class Cache:
    """Text under a key that holds everything it depends on. Failures are not kept."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: object, make: Callable[[], str]) -> str:
        path = self.folder / hashlib.sha256(json.dumps(key).encode()).hexdigest()
        if path.exists():
            return path.read_text()
        text = make()
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=self.folder, delete=False) as file:
            file.write(text)
        Path(file.name).replace(path)
        return text


def preprocess(cache: Cache, source: str, options: str, extensions: str) -> str:
    """The source as a device with these extensions sees it. Built-in macros stay as they are."""
    command = ["clang", "-E", "-P", "-x", "cl", "-cl-std=CL1.1", "-target", "spir64"]
    command += ["-cl-no-stdinc", "-Xclang", "-cl-ext=-all", "-w"]
    command += [option for option in options.split() if option.startswith("-D")]
    command += [f"-D{name}" for name in extensions.split() if name in source]
    command += ["-D__NVPTX__"] if "cl_nv_" in extensions else []
    key = [identity("clang"), command, source]
    return cache.get(key, lambda: run([*command, "-"], source).stdout)
