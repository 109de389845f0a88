"""Measures Cleat beside its peers in one run, and checks every result that it times.

It prints Markdown tables, and writes them with comparison.json and comparison.svg.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .arguments import add_shared_options, existing_path, positive_number
from .chart import chart
from .cleat import Cleat, Json
from .errors import ComparisonError
from .markdown import document
from .networks import NETWORKS
from .sections import darknet, models, operators, scaling, startup, training
from .session import Session, caches_in, core_count, progress
from .tables import Table

SECTIONS: dict[str, Callable[[Session], Iterator[Table]]] = {
    "clblast": operators.clblast,
    "tuned-clblast": operators.tuned_clblast,
    "openblas": operators.openblas,
    "cublas": operators.cublas,
    "xnnpack": models.xnnpack,
    "darknet": darknet.darknet,
    "cudnn": models.cudnn,
    "opencv": models.opencv,
    "tinygrad": models.tinygrad,
    "mnn": models.mnn,
    "tensorflow-training": training.tensorflow,
    "cudnn-training": training.cudnn,
    "bandwidth": operators.bandwidth,
    "startup": startup.startup,
    "scaling": scaling.scaling,
}
# Variables with these prefixes change what is measured, and so are recorded.
TELLING_PREFIXES = ("CLEAT_", "POCL_", "OPENBLAS_", "OMP_", "BEAM", "NVIDIA_TF32", "LD_PRELOAD")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/compare", description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", type=existing_path, metavar="MODEL", help=".tflite, .cfg, or a folder")
    sections = ", ".join(SECTIONS)
    add("--only", nargs="+", choices=SECTIONS, metavar="SECTION", help=f"of: {sections}")
    add("--skip", nargs="+", choices=SECTIONS, default=[], metavar="SECTION")
    add("--networks", nargs="*", choices=NETWORKS, default=list(NETWORKS), help="(default: all)")
    add("--batches", nargs="+", type=positive_number, default=[1, 16], metavar="N", help="(1 16)")
    add("--seed", type=positive_number, default=1, metavar="N", help="of the MODELs' inputs (1)")
    add("--clblast-tuning", nargs="+", type=existing_path, default=[], metavar="FILE")
    add("--torch-device", default="cuda", metavar="NAME", help="PyTorch's device (default: cuda)")
    add("--work", type=Path, metavar="DIR", help="for caches and results (default: build/compare)")
    add("--quick", action="store_true", help="small sizes and few runs, to see that all works")
    add_shared_options(parser)
    return parser.parse_args()


def default_sections(device: Json) -> list[str]:
    """Native peers are comparable only on the hardware that Cleat is using."""
    unsuited = (
        set()
        if device["type"] == "cpu"
        else {"openblas", "xnnpack", "darknet", "tensorflow-training"}
    )
    if "NVIDIA" not in (device["vendor"] or ""):
        unsuited |= {"cublas", "cudnn", "cudnn-training"}
    return [name for name in SECTIONS if name not in unsuited]


def open_session(options: argparse.Namespace) -> Session:
    cleat = Cleat(options.build, options.device)
    work = (options.work or options.build / "compare").resolve()
    for variable, folder in caches_in(work / "caches").items():
        os.environ.setdefault(variable, folder)
    # The defaults are what is measured. A tuning file could even make CLBlast race itself.
    os.environ["CLEAT_TUNING_FILE"] = str(work / "no-tuning")
    # The Python package of this checkout, on the same build.
    os.environ["CLEAT_BUILD_DIR"] = str(cleat.build)
    sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))
    files = [
        file
        for path in options.models
        for file in (sorted(path.glob("*.tflite")) if path.is_dir() else [path])
    ]
    return Session(
        cleat=cleat,
        work=work,
        models=[file for file in files if file.suffix != ".cfg"],
        cfgs=[file for file in files if file.suffix == ".cfg"],
        networks=options.networks,
        batches=options.batches,
        clblast_tuning=options.clblast_tuning,
        torch_device=options.torch_device,
        rounds=1 if options.quick else options.rounds,
        seed=options.seed,
        quick=options.quick,
    )


def caption_of(session: Session) -> str:
    device = session.cleat.device
    caption = f"{device['name']}, {device['compute_units']} compute units"
    caption += f", driver {device['driver_version']}."
    return caption + (" A quick run on small sizes: not for quoting." if session.quick else "")


def write_results(session: Session, report: Json, tables: list[Table]) -> None:
    caption = caption_of(session)
    report = report | {"tables": [table.as_json() for table in tables]}
    texts = {
        "json": json.dumps(report, indent=1, ensure_ascii=False, allow_nan=False) + "\n",
        "md": document(caption, tables),
        "svg": chart(caption, tables),
    }
    for suffix, text in texts.items():
        (session.work / f"comparison.{suffix}").write_text(text, "utf-8")


def wrong_results(tables: list[Table]) -> list[ComparisonError]:
    return [
        ComparisonError(f"Cleat's result is wrong for {row.name} ({table.title})")
        for table in tables
        for row in table.rows
        if not row.cleat.correct
    ]


def compare(options: argparse.Namespace) -> list[ComparisonError]:
    """A section that fails does not stop the others, and the files are written after each."""
    telling = {key: value for key, value in os.environ.items() if key.startswith(TELLING_PREFIXES)}
    session = open_session(options)
    device = session.cleat.device
    report: Json = {"device": device, "host_cores": core_count(), "environment": telling}
    report |= {"quick": session.quick, "seed": session.seed, "section_seconds": {}}
    tables: list[Table] = []
    failures: list[ComparisonError] = []
    for name in options.only or default_sections(device):
        if name in options.skip:
            continue
        progress(f"section {name}")
        start = time.monotonic()
        try:
            for table in SECTIONS[name](session):
                tables.append(table)
        except ComparisonError as error:
            failures.append(error)
            tables.append(Table(f"Section {name}", "peer", notes=[str(error)], incomplete=True))
        report["section_seconds"][name] = round(time.monotonic() - start)
        report["errors"] = [str(error) for error in failures + wrong_results(tables)]
        write_results(session, report, tables)
    print(document(caption_of(session), tables), end="")
    progress(f"the results are in {session.work / 'comparison'}.json, .md and .svg")
    return failures + wrong_results(tables)


def main() -> int:
    try:
        failures = compare(parse_arguments())
    except ComparisonError as error:
        failures = [error]
    except OSError as error:
        failures = [ComparisonError(f"{error}: name a writable folder with --work", 2)]
    except KeyboardInterrupt:
        failures = [ComparisonError("interrupted: the finished sections are in the work folder")]
    for failure in failures:
        print(f"compare: {failure}", file=sys.stderr)
    return failures[0].status if failures else 0
