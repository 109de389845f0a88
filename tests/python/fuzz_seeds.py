"""Keeps the files that tests give to Cleat in $CLEAT_SEED_DIR/TARGET, for the fuzz targets."""

import hashlib
import itertools
import os
from pathlib import Path

LARGEST = 32 << 10  # Larger files slow the fuzzer and reach no more code.


def contents(path):
    """None for anything but a small, ordinary file."""
    try:
        path = Path(path)
        return path.read_bytes() if path.is_file() and path.stat().st_size <= LARGEST else None
    except OSError:
        return None


def keep(target, content):
    if content is not None:
        folder = Path(os.environ["CLEAT_SEED_DIR"], target)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha1(content).hexdigest()).write_bytes(content)


def keep_seeds(command, env):
    if not os.environ.get("CLEAT_SEED_DIR"):
        return
    for flag, value in itertools.pairwise(command):
        content = contents(value)
        if flag in ["--labels", "--weights"]:
            keep(flag.lstrip("-"), content)
        elif flag == "--input" and content:
            for target in ["npy"] if content.startswith(b"\x93NUMPY") else ["exif", "picture"]:
                keep(target, content)
        elif value.endswith(".tflite"):
            keep("tflite", content)
        elif value.endswith(".safetensors"):
            keep("checkpoint", content)
        elif value.endswith(".cfg"):
            keep("cfg", content)
            keep("cache", content)  # That target makes an entry of any bytes.
    keep("tuning", contents(env.get("CLEAT_TUNING_FILE", "")))
