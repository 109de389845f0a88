"""Asks the library which kernels it would launch, through the imitation driver."""

import ctypes
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from offline.devices import Device
from offline.tools import HERE, Failure, Missing, excerpt

LAYER_LINE = re.compile(
    r'cleat( debug)?: (?P<op>\S+) "(?P<name>[^"]*)" \[[\d,]*\]: (?P<variant>\S+)'
)


@dataclass
class Launch:
    kernel: str
    source: str
    options: str
    variant: str = ""
    # By index: the size of a buffer, or the bytes of a value.
    arguments: dict[int, int | list[int]] = field(default_factory=dict)
    items: int = 0
    group_size: int = 0

    @property
    def name(self) -> str:
        return self.kernel.removesuffix("_kernel")


def gpu_families(build: Path) -> list[str]:
    for name in ["cleat", "libcleat.so", "libfakecl.so"]:
        if not (build / name).exists():
            raise Missing(f"{build / name} is absent: build with -DCLEAT_BUILD_TESTS=ON")
    family_name = ctypes.CDLL(str(build / "libcleat.so")).cleat_family_name
    family_name.restype = ctypes.c_char_p
    names = itertools.takewhile(bool, map(family_name, itertools.count()))
    return [name.decode() for name in names if name not in (b"cpu", b"generic")]


def run_as(build: Path, folder: Path, device: Device, title: str, *command: str) -> tuple[str, str]:
    """Returns its output and its log."""
    # The user's settings, and the tuning files in the user's cache, would hide the defaults.
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("CLEAT_", "FAKECL_"))}
    variables |= {
        "CLEAT_OPENCL_LIBRARY": str(build / "libfakecl.so"),
        "CLEAT_BUILD_DIR": str(build),
        "CLEAT_CACHE_DIR": str(folder),
        "CLEAT_CHECK_VARIANTS": "0",
        "CLEAT_FAMILY": device.family,
        "CLEAT_LOG": "debug",
        "FAKECL_MACHINE": device.machine(),
        "FAKECL_RECORD": "1",
        "PYTHONPATH": str(HERE.parents[1] / "python"),
    }
    result = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        ending = excerpt("\n".join(result.stderr.splitlines()[-2:]))
        raise Failure(f"{title} failed as {device.name}: {ending}")
    return result.stdout, result.stderr


def run_cleat(build: Path, folder: Path, device: Device, *arguments: str) -> tuple[Any, str]:
    """Returns its JSON and its log."""
    command = str(build / "cleat"), *arguments, "--json"
    output, log = run_as(build, folder, device, f"cleat {arguments[0]}", *command)
    return json.loads(output), log


def read_log(log: str, key: str = "name") -> dict[str, list[Launch]]:
    """Each layer's launches. The library names a layer once it has created the layer's kernels."""
    kernels: dict[int, Launch] = {}
    layers: dict[str, list[Launch]] = {}
    pending: list[Launch] = []
    for line in log.splitlines():
        if match := LAYER_LINE.fullmatch(line):
            for launch in pending:
                launch.variant = match["variant"]
            layers.setdefault(match[key], []).extend(pending)
            pending = []
        elif line.startswith("fakecl: {"):
            entry = json.loads(line.removeprefix("fakecl: "))
            if entry["event"] == "create":
                for earlier in kernels.values():
                    earlier.items = 0  # It only worked out a constant, while the plan was made.
                kernels[entry["kernel"]] = Launch(entry["name"], entry["source"], entry["options"])
                pending.append(kernels[entry["kernel"]])
                continue
            launch = kernels[entry["kernel"]]
            if entry["event"] == "argument":
                launch.arguments[entry["index"]] = entry["value"]
            else:  # A heavy launch comes in ranges.
                launch.items, launch.group_size = (
                    max(launch.items, entry["end"]),
                    entry["group_size"],
                )
    return {name: [each for each in found if each.items] for name, found in layers.items()}


Recordings = Iterator[tuple[Device, dict[str, list[Launch]]]]


def record(build: Path, model: Path, precision: str, devices: Sequence[Device]) -> Recordings:
    with tempfile.TemporaryDirectory() as name:
        folder, arguments = Path(name), ["run", str(model), "--precision", precision]
        ports = run_cleat(build, folder, devices[0], "info", str(model))[0]["inputs"]
        for index, port in enumerate(ports):
            np.save(folder / f"{index}.npy", np.zeros(port["shape"], port["dtype"]))
            arguments += ["--input", str(folder / f"{index}.npy")]
        for device in devices:
            yield device, read_log(run_cleat(build, folder, device, *arguments)[1])


def record_training(build: Path, devices: Sequence[Device]) -> Recordings:
    """By operator, since a gradient has the name of its forward layer."""
    command = sys.executable, "-P", str(HERE / "step.py")
    with tempfile.TemporaryDirectory() as folder:
        for device in devices:
            yield device, read_log(run_as(build, Path(folder), device, "a step", *command)[1], "op")
