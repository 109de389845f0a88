"""The second stage: one case through `cleat run` and through the delegate."""

import json
import os
import re
import subprocess
import tempfile
import traceback
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import cases
import interpreters
import numpy as np
from workers import TIME_LIMIT, CrashError, call_once, describe_exit

UNSUPPORTED = 4
OTHER_FAMILIES = ["generic", "midgard", "bifrost", "adreno", "fermi", "nvidia", "intel", "amd"]
FAMILY_PERIOD = 7  # One seed in this many is given another family than the device's own.
# A kernel that fails to build gives way to another, and the result would still be right.
FALLBACK = "cannot be used"


@dataclass
class Outcome:
    seed: int
    family: str = ""
    recipe: str = "unknown"
    form: str = "unknown"
    kinds: list = field(default_factory=list)
    failed_kernels: list = field(default_factory=list)  # Those of TFLite that could not run it.
    dissenters: list = field(default_factory=list)  # Those that disagree with the first.
    redrawn: Counter = field(default_factory=Counter)
    wrong: list = field(default_factory=list)
    crashed: list = field(default_factory=list)
    refused: list = field(default_factory=list)  # What `cleat run` said it lacks.
    left: list = field(default_factory=list)  # What the delegate left to the CPU.

    @property
    def on_device(self):
        return not (self.wrong or self.crashed or self.refused or self.left)


def documented_operators(path):
    """The names in the first column of the page's tables."""
    cells = re.findall(r"^\|([^|]*)\|", path.read_text(), re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}


def family_of(seed):
    turn, rest = divmod(seed, FAMILY_PERIOD)
    chosen = "" if rest else OTHER_FAMILIES[turn % len(OTHER_FAMILIES)]
    return os.environ.get("CLEAT_FAMILY", chosen)


def names(text, kind):
    return re.search(rf"\b{kind}\b", text) is not None


def run_reader(build, folder, case, family):
    """Returns the process and its outputs."""
    with tempfile.TemporaryDirectory() as outputs:
        command = [build / "cleat", "run", folder / "model.tflite", "--json", "--output", outputs]
        for path in cases.input_paths(folder, case):
            command += ["--input", path]
        process = subprocess.run(
            command,
            env=os.environ | {"CLEAT_FAMILY": family},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
            check=False,
        )
        paths = sorted(Path(outputs).glob("*.npy"), key=lambda path: int(path.stem))
        return process, [np.load(path) for path in paths]


def check_reader(build, folder, case, lacking, outcome):
    try:
        process, outputs = run_reader(build, folder, case, outcome.family)
    except subprocess.TimeoutExpired:
        outcome.crashed.append(f"reader: no answer in {TIME_LIMIT} s")
        return
    if process.returncode == 0:
        found = case.judge.faults(outputs) + fallbacks(process.stderr)
        found += [f"it ran {kind}, which is not documented" for kind in lacking]
    elif process.returncode == UNSUPPORTED:
        error = json.loads(process.stdout)["error"]
        outcome.refused.append(error.replace(str(folder / "model.tflite"), "the model"))
        found = [f"the refusal omits {kind}" for kind in lacking if not names(error, kind)]
        if not any(names(error, kind) for kind in case.model.kinds):
            found.append(f"the refusal names no operator: {error}")
    else:
        message = " ".join((process.stdout or process.stderr[-500:]).split())
        outcome.crashed.append(f"reader: {describe_exit(process.returncode)} {message}")
        return
    outcome.wrong += [f"reader: {fault}" for fault in found]


def fallbacks(log):
    return [line for line in log.splitlines() if FALLBACK in line]


def run_delegate(library, case, family):
    os.environ["CLEAT_FAMILY"] = family
    os.environ.setdefault("CLEAT_LOG", "warning")
    # What is left to the CPU must run on kernels that are known to get this model right.
    only_reference = case.judge.agrees("reference") and not case.judge.agrees("optimised")
    kernels = "reference" if only_reference else "optimised"
    return interpreters.run(case.content, case.inputs, kernels, library)


def check_delegate(build, case, lacking, outcome):
    library = build / "libcleat_delegate.so"
    try:
        (outputs, outcome.left), log = call_once(run_delegate, library, case, outcome.family)
    except (CrashError, RuntimeError, ValueError) as error:
        outcome.crashed.append(f"delegate: {' '.join(str(error).split())}")
        return
    found = case.judge.faults(outputs) + fallbacks(log)
    found += [f"it took {kind}, which is not documented" for kind in lacking - set(outcome.left)]
    outcome.wrong += [f"delegate: {fault}" for fault in found]


def check(build, cache, documented, seed):
    outcome = Outcome(seed, family_of(seed))
    try:
        case = cases.load(cache, seed)
        outcome.recipe, outcome.form, outcome.kinds = case.recipe, case.form, case.model.kinds
        outcome.failed_kernels = [name for name in interpreters.KERNELS if name not in case.answers]
        outcome.dissenters, outcome.redrawn = case.judge.dissenters, case.redrawn
        lacking = set(outcome.kinds) - documented
        check_reader(build, cases.folder_of(cache, seed), case, lacking, outcome)
        check_delegate(build, case, lacking, outcome)
    except Exception:  # Whatever it is, it fails this graph and the others go on.
        outcome.crashed.append(traceback.format_exc())
    return outcome
