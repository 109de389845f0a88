"""Compares Cleat with TFLite on seeded random models, through the reader and the delegate."""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cases
import checks
import report

ROOT = Path(__file__).resolve().parents[2]
LONG_RUN = 2000


def seed_list(text):
    ranges = [[int(end) for end in part.split("-")] for part in text.split(",")]
    seeds = [seed for ends in ranges for seed in range(ends[0], ends[-1] + 1)]
    if not seeds:
        raise ValueError(text)
    return list(dict.fromkeys(seeds))


def parse_arguments():
    parser = argparse.ArgumentParser("scripts/differential", description=__doc__)
    add = parser.add_argument
    add(
        "--seeds",
        type=seed_list,
        default=range(LONG_RUN),
        help=f"as 7,100-199 (default: 0-{LONG_RUN - 1}). Fewer than {LONG_RUN} are a sample, "
        "which need not cover every operator or reach the share on the device",
    )
    add("--build", type=Path, default=os.environ.get("CLEAT_BUILD_DIR", ROOT / "build"))
    add("--cache", type=Path, help="where models are kept (default: BUILD/cache/differential)")
    add("--jobs", type=int, default=os.cpu_count())
    add("--generate", action="store_true", help="only make the models that the cache lacks")
    add("--verbose", action="store_true", help="also list the graphs that Cleat declines")
    arguments = parser.parse_args()
    for name in ("cleat", "libcleat_delegate.so"):
        if not arguments.generate and not (arguments.build / name).exists():
            parser.error(f"{arguments.build / name} is missing: build it, or give --build")
    return arguments


def generate(cache, seed):
    cases.load(cache, seed)


def main():
    arguments = parse_arguments()
    # This spares PoCL a second compilation of every kernel, for its work-group size.
    os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
    build, seeds = arguments.build.resolve(), arguments.seeds
    cache = (arguments.cache or build / "cache" / "differential") / cases.generator_hash()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        if arguments.generate:
            list(pool.map(partial(generate, cache), seeds))
            print(f"{len(seeds)} models are in {cache}")
            return 0
        documented = checks.documented_operators(ROOT / "docs" / "operators.md")
        outcomes = []
        for outcome in pool.map(partial(checks.check, build, cache, documented), seeds):
            outcomes.append(outcome)
            if outcome.wrong or outcome.crashed or (arguments.verbose and not outcome.on_device):
                print(report.describe(outcome, cache), flush=True)
            if len(outcomes) % 100 == 0:
                print(f"{len(outcomes)} of {len(seeds)}", file=sys.stderr, flush=True)
    text, passed = report.summarise(outcomes, documented, len(seeds) < LONG_RUN)
    print(text)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
