"""The first stage: a seed's model, inputs and expected outputs, made once and kept on disk."""

import ctypes
import hashlib
import importlib.metadata
import pickle
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import interpreters
import numpy as np
import tflite_writer
from draws import UnsuitableError, require
from model_file import ModelFile
from verdicts import Judge
from workers import CrashError, Worker, call_once

ATTEMPTS = 40
M_PERTURB = -6  # The option with which glibc fills all that it allocates.
NOT_GENERATORS = ("checks.py", "report.py", "main.py")

converter = Worker()


@dataclass
class Case:
    seed: int
    recipe: str
    form: str
    content: bytes
    inputs: list
    answers: dict  # The outputs of each set of TFLite's kernels that could run the model.
    redrawn: Counter  # Why earlier attempts were given up.

    def __post_init__(self):
        self.model = ModelFile(self.content)
        self.judge = Judge(self.model, self.answers)


def generator_hash():
    """Of all that decides what a seed stands for."""
    sources = [
        path for path in Path(__file__).parent.glob("*.py") if path.name not in NOT_GENERATORS
    ]
    sources = [path for path in sorted(sources) if not path.name.startswith("test_")]
    digest = hashlib.sha256()
    for path in [*sources, Path(tflite_writer.__file__)]:
        digest.update(path.read_bytes())
    for package in ("ai-edge-litert", "keras", "numpy", "tensorflow-cpu"):
        digest.update(importlib.metadata.version(package).encode())
    return digest.hexdigest()[:12]


def draw(seed, attempt):
    # Only the converter's process imports TensorFlow, which does not survive a fork.
    import recipes

    return recipes.draw(seed, attempt)


def repeatable_outputs(content, inputs, kernels):
    """Fails if the kernels read memory that they never wrote, as some do at unusual scales."""
    runs = []
    for filling in (0x3C, 0xBB):
        ctypes.CDLL(None).mallopt(M_PERTURB, filling)
        runs.append(interpreters.run(content, inputs, kernels)[0])
    if any(first.tobytes() != second.tobytes() for first, second in zip(*runs, strict=True)):
        raise RuntimeError("the outputs depend on what was in memory")
    return runs[0]


def answers_of(content, inputs):
    answers = {}
    for kernels in interpreters.KERNELS:
        try:
            answers[kernels], _ = call_once(repeatable_outputs, content, inputs, kernels)
        except (CrashError, RuntimeError, ValueError):
            continue
    return answers


def attempt_case(seed, attempt, redrawn):
    try:
        recipe, form, content, inputs = converter.call(draw, seed, attempt)
    except CrashError as error:
        raise UnsuitableError("the converter crashed") from error
    model = ModelFile(content)
    require(model.operators, "the converter left no operator")
    require(not model.has_ragged_blocks(), "the converter dropped sparse weights")
    answers = answers_of(content, inputs)
    require(answers, "none of TFLite's kernels ran it")
    case = Case(seed, recipe, form, content, inputs, answers, redrawn)
    require(not case.judge.is_vacuous(), "a constant output could pass")
    return case


def generate(seed):
    redrawn = Counter()
    for attempt in range(ATTEMPTS):
        try:
            return attempt_case(seed, attempt, redrawn)
        except UnsuitableError as error:
            redrawn[str(error)] += 1
    raise RuntimeError(f"seed {seed} gave no model in {ATTEMPTS} attempts: {dict(redrawn)}")


def folder_of(cache, seed):
    return cache / str(seed)


def input_paths(folder, case):
    return [folder / f"input{index}.npy" for index in range(len(case.inputs))]


def load(cache, seed):
    """The seed's case. Its folder also holds the model and inputs, for `cleat run`."""
    folder = folder_of(cache, seed)
    record = folder / "case.pickle"
    if record.exists():
        return Case(*pickle.loads(record.read_bytes()))
    case = generate(seed)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.tflite").write_bytes(case.content)
    for path, array in zip(input_paths(folder, case), case.inputs, strict=True):
        np.save(path, array)
    partial = record.with_suffix(".partial")
    partial.write_bytes(pickle.dumps([getattr(case, name) for name in Case.__dataclass_fields__]))
    partial.replace(record)
    return case
