"""Types and options for the command lines of the comparisons."""

import argparse
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"


def positive_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"takes a whole number from 1 up, not '{text}'")
    return int(text)


def existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"there is no file or folder '{text}'")
    return Path(text)


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--build", type=Path, default=BUILD, metavar="DIR", help="Cleat's build (default: build)")
    add("--device", metavar="SELECTOR", help="as for `cleat run`")
    add("--rounds", type=positive_number, default=3, metavar="N", help="turns for each side (3)")
