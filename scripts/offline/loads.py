"""Counts a launch's loads, by replaying some of its work-groups in Oclgrind."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from offline.recording import Launch
from offline.tools import HERE, Cache, Failure, excerpt, identity, run

COUNTS = ["global_loads", "global_bytes", "local_loads", "local_bytes"]
SAMPLE_WORK, SAMPLE_ITEMS = 1_500_000, 4096
# As they are mangled in a built-in's name. Constant memory is global memory with another cache.
SPACES = {"1": "global", "2": "global", "3": "local"}
ELEMENT_BYTES = {"c": 1, "h": 1, "s": 2, "t": 2, "Dh": 2, "i": 4, "j": 4, "f": 4, "l": 8, "m": 8}
LOAD = re.compile(r"(\d+) - load (global|constant|local) \((\d+) bytes\)")
BUILT_IN_LOAD = re.compile(r"(\d+) - call _Z\d+vloada?(?:_half)?(\d*)[jm]PU3AS([123])K(Dh|\w)")


def read_histogram(histogram: str) -> Counter[str]:
    """Oclgrind lists vloadn as a call, and leaves its bytes out of the loads."""
    counts: Counter[str] = Counter()
    for times, space, size in LOAD.findall(histogram):
        space = space.replace("constant", "global")
        counts.update({f"{space}_loads": int(times), f"{space}_bytes": int(size)})
    for times, lanes, space, element in BUILT_IN_LOAD.findall(histogram):
        size = int(times) * int(lanes or 1) * ELEMENT_BYTES[element]
        counts.update({f"{SPACES[space]}_loads": int(times), f"{SPACES[space]}_bytes": size})
    return counts


def for_oclgrind(source: str, groups: int, sampled: int) -> str:
    """The same loads, from a kernel without the extensions that Oclgrind lacks."""
    if "cl_khr_fp16" in source:
        source = re.sub(r"\b(convert_|as_|)half(\d*)(?:_rte)?\b", r"\1short\2", source)
        source = re.sub(r"\bvloada?_half(\d*)\b", r"LOAD_SHORTS\1", source)
        source = re.sub(r"\bvstorea?_half(\d*)_rte\b", r"STORE_SHORTS\1", source)
    source = re.sub(r'__asm__\("dp4a[^"]*"[^;]*;', "sum = arm_dot_acc(a, b, sum);", source)
    load = "uint4 v = *(const global uint4 *)from; x = v.x, y = v.y, z = v.z, w = v.w;"
    source = re.sub(r'__asm__\("ld.global[^"]*"[^;]*;', load, source)
    settings = f"#define ALL_GROUPS {groups}\n#define SAMPLED_GROUPS {sampled}\n"
    if "sub_group" in source:
        required = re.search(r"intel_reqd_sub_group_size\((\d+)\)", source)
        settings += f"#define SUB_GROUP_LANES {required[1] if required else 8}\n"
    return settings + (HERE / "stand_ins.h").read_text() + source


def describe(launch: Launch, sampled: int) -> str:
    """An input file of oclgrind-kernel."""
    lines = ["kernel.cl", launch.kernel]
    lines += [f"{sampled * launch.group_size} 1 1", f"{launch.group_size} 1 1"]
    for _, value in sorted(launch.arguments.items()):
        if isinstance(value, int):
            lines.append(f"<size={value} uchar noinit>")
        else:
            lines.append(f"<size={len(value)} uchar> {' '.join(map(str, value))}")
    return "\n".join(lines) + "\n"


def replay(cache: Cache, launch: Launch, source: str, first: int, groups: int) -> Counter[str]:
    source, description = f"#define FIRST_SAMPLE {first}\n{source}", describe(launch, groups)

    def simulate() -> str:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kernel.cl").write_text(source)
            Path(folder, "launch.sim").write_text(description)
            options = ["--inst-counts", "--max-errors", "1", "--num-threads", "1"]
            options += ["--global-mem-size", str(1 << 31)]
            command = ["oclgrind-kernel", *options, "launch.sim"]
            result = run(command, folder=folder)
        if result.stderr.strip() or " - ret" not in result.stdout:
            raise Failure(f"Oclgrind did not run it cleanly: {excerpt(result.stderr)}")
        return result.stdout

    # Scratch buffers change size with every other layer, and that changes no load.
    key = [identity("oclgrind-kernel"), source, re.sub(r"\d+ uchar noinit", "", description)]
    return read_histogram(cache.get(key, simulate))


def count(
    cache: Cache, launch: Launch, source: str, work: int, every_group: bool
) -> dict[str, float]:
    """The COUNTS of the whole launch, over `work`."""
    groups = launch.items // launch.group_size
    sampled = min(groups * SAMPLE_WORK // work, SAMPLE_ITEMS // launch.group_size, groups)
    sampled = groups if every_group else max(sampled, 1)
    source = for_oclgrind(source, groups, sampled)
    try:
        counts = replay(cache, launch, source, 0, sampled)
    except Failure:
        # Oclgrind's counter can crash when it adds up work-groups that took different paths.
        counts = sum((replay(cache, launch, source, i, 1) for i in range(sampled)), Counter())
    return {name: counts[name] * groups / sampled / work for name in COUNTS}
