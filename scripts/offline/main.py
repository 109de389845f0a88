"""Prints registers, spills and loads per multiply-add for each GPU family's default kernels.

The exit status is 1 if a kernel spills or a tool fails on it, and else 3 if a tool is missing.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

from offline import loads, report
from offline.compilers import Ocloc
from offline.devices import DEVICES, Device
from offline.layers import LAYERS, TYPES, Model
from offline.recording import Launch, Recordings, gpu_families, record, record_training
from offline.tools import HERE, Cache, Failure, Missing, preprocess

PASSED, FAILED, INCOMPLETE = 0, 1, 3
NAME_WIDTH = 32  # Converters join the names of everything that they fuse.


@dataclass(frozen=True)
class Case:
    device: Device
    layer: str
    dtype: str
    launch: Launch
    work: int


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/evidence", description=__doc__)
    add = parser.add_argument
    families = list(dict.fromkeys(device.family for device in DEVICES))
    names = ", ".join(layer.name for layer in LAYERS)
    add("--family", nargs="+", choices=families, default=families)
    add("--type", nargs="+", choices=TYPES, default=TYPES)
    add("--layer", nargs="+", default=["*"], metavar="PATTERN", help=f"among {names}")
    add("--kernel", nargs="+", default=["*"], metavar="PATTERN", help="such as local_tile")
    add("--model", type=Path, metavar="FILE", help="its kernels' registers, not the layers'")
    add("--training", action="store_true", help="the registers of a training step's kernels")
    add("--only", choices=["registers", "loads"])
    add("--limit", type=int, metavar="N", help="registers for ptxas and GCN, not the family's")
    add("--every-group", action="store_true", help="count whole launches, which is slow")
    add("--json", action="store_true")
    add("--jobs", type=int, default=os.cpu_count(), metavar="N")
    build = os.environ.get("CLEAT_BUILD_DIR", HERE.parents[1] / "build")
    add("--build", type=Path, default=build, metavar="FOLDER")
    add("--cache", type=Path, metavar="FOLDER", help="by default cache/evidence in the build")
    arguments = parser.parse_args()
    for pattern in arguments.layer:
        if not any(fnmatch(layer.name, pattern) for layer in LAYERS):
            parser.error(f'no layer is called "{pattern}": choose among {names}')
    if arguments.jobs < 1 or not 24 <= (255 if arguments.limit is None else arguments.limit) <= 255:
        parser.error("--jobs must be at least 1, and --limit from 24 to 255")
    if arguments.model and arguments.training:
        parser.error("choose --model or --training")
    if arguments.model or arguments.training:
        if arguments.only == "loads" or arguments.layer != ["*"]:
            parser.error("--model and --training go with neither --layer nor --only loads")
        arguments.only = "registers"
    arguments.build = arguments.build.resolve()
    return arguments


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def choose_devices(arguments: argparse.Namespace) -> list[Device]:
    for family in gpu_families(arguments.build):
        if all(device.family != family for device in DEVICES):
            raise Failure(f"the family {family} has no device: add one to {HERE / 'devices.py'}")
    devices = []
    for device in DEVICES:
        compilers = tuple(
            each
            if isinstance(each, Ocloc) or not arguments.limit
            else replace(each, limit=arguments.limit)
            for each in device.compilers
        )
        if device.family in arguments.family:
            devices.append(replace(device, compilers=compilers))
    return devices


def standard_cases(arguments: argparse.Namespace, devices: list[Device]) -> Iterator[Case]:
    layers = [layer for layer in LAYERS if matches(layer.name, arguments.layer)]
    for dtype in arguments.type:
        with tempfile.TemporaryDirectory() as folder:
            model, precision = Path(folder, "layers.tflite"), dtype.replace("int8", "f32")
            model.write_bytes(Model(layers, quantised=dtype == "int8").serialise())
            plans = list(record(arguments.build, model, precision, devices))
        for (device, launches), layer in itertools.product(plans, layers):
            if not launches.get(layer.name):
                raise Failure(f"the log shows no launch for {layer.name} on {device.name}")
            for launch in launches[layer.name]:
                yield Case(device, layer.name, dtype, launch, layer.work)


def distinct_cases(recordings: Recordings, precision: str) -> Iterator[Case]:
    """Each program once, under the first layer that uses it."""
    for device, launches in recordings:
        programs: dict[tuple[str, str], Case] = {}
        for name, own in launches.items():
            for launch in own:
                case = Case(device, name[-NAME_WIDTH:], precision, launch, work=0)
                programs.setdefault((launch.kernel, launch.options), case)
        yield from programs.values()


def all_cases(arguments: argparse.Namespace, devices: list[Device]) -> Iterator[Case]:
    if arguments.training:
        yield from distinct_cases(record_training(arguments.build, devices), "f32")
    elif arguments.model:
        for precision in dict.fromkeys(dtype.replace("int8", "f32") for dtype in arguments.type):
            recordings = record(arguments.build, arguments.model, precision, devices)
            yield from distinct_cases(recordings, precision)
    else:
        yield from standard_cases(arguments, devices)


def list_cases(arguments: argparse.Namespace, devices: list[Device]) -> list[Case]:
    cases = list(all_cases(arguments, devices))
    chosen = [case for case in cases if matches(case.launch.name, arguments.kernel)]
    if not chosen:
        names = ", ".join(sorted({case.launch.name for case in cases}))
        raise Failure(f"--kernel matches none of these layers' kernels: {names}")
    return chosen


@contextmanager
def noting_problems(row: report.Row) -> Iterator[None]:
    try:
        yield
    except Missing as remedy:
        row.missing.append(str(remedy))
    except Failure as failure:
        row.failures.append(str(failure))


def examine(case: Case, cache: Cache, arguments: argparse.Namespace) -> report.Row:
    device, launch = case.device, case.launch
    names = device.family, device.name, case.layer, case.dtype, launch.name, launch.variant
    row = report.Row(*names, launch.options)
    with noting_problems(row):
        source = preprocess(cache, launch.source, launch.options, device.extensions)
        for compiler in device.compilers if arguments.only != "loads" else ():
            with noting_problems(row):
                row.compilers[compiler.name] = compiler.measure(cache, source)
        if arguments.only != "registers":
            row.per_multiply_add = loads.count(
                cache, launch, source, case.work, arguments.every_group
            )
    return row


def gather(arguments: argparse.Namespace, devices: list[Device]) -> list[report.Row]:
    cache = Cache(arguments.cache or arguments.build / "cache/evidence")
    cases, rows = list_cases(arguments, devices), []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for row in pool.map(lambda case: examine(case, cache, arguments), cases):
            rows.append(row)
            if sys.stderr.isatty():
                ending = "\n" if len(rows) == len(cases) else ""
                print(f"\r{len(rows)} of {len(cases)} launches", end=ending, file=sys.stderr)
    return rows


def main() -> int:
    arguments = parse_arguments()
    try:
        devices = choose_devices(arguments)
        rows = gather(arguments, devices)
    except (Missing, Failure, OSError) as error:
        print(f"scripts/evidence: {error}", file=sys.stderr)
        if arguments.json:
            print(json.dumps({"error": str(error)}))
        return INCOMPLETE if isinstance(error, Missing) else FAILED
    print(json.dumps(report.as_json(rows)) if arguments.json else report.as_text(devices, rows))
    problems = report.problems(rows)
    if problems["spills"] or problems["failures"]:
        return FAILED
    return INCOMPLETE if problems["missing"] else PASSED


if __name__ == "__main__":
    sys.exit(main())
