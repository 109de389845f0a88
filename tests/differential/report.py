"""What a run found, in words."""

from collections import Counter

import cases

DEVICE_TARGET = 0.95


def describe(outcome, cache):
    """The lines for a graph that did not run rightly and wholly on the device."""
    family = f", CLEAT_FAMILY={outcome.family}" if outcome.family else ""
    lines = [f"seed {outcome.seed} ({outcome.recipe}, {outcome.form}{family})"]
    lines.append("operators: " + " ".join(outcome.kinds))
    lines += [f"WRONG {fault}" for fault in outcome.wrong]
    lines += [f"CRASHED {crash}" for crash in outcome.crashed]
    lines += [f"refused: {' '.join(reason.split())}" for reason in outcome.refused]
    if outcome.left:
        lines.append("left to the CPU: " + " ".join(outcome.left))
    lines.append(str(cases.folder_of(cache, outcome.seed) / "model.tflite"))
    return "\n    ".join(lines)


def tally(counts):
    return ", ".join(f"{name} {count}" for name, count in Counter(counts).most_common()) or "none"


def summarise(outcomes, documented, is_sample):
    """Returns the report, and whether the run passed. A sample has only to be right."""

    def count(attribute):
        return sum(bool(getattr(outcome, attribute)) for outcome in outcomes)

    share = count("on_device") / len(outcomes)
    covered = {kind for outcome in outcomes if outcome.on_device for kind in outcome.kinds}
    uncovered = sorted(documented - covered)
    rows = {
        "graphs": len(outcomes),
        "wrong": count("wrong"),
        "crashed": count("crashed"),
        "refused": count("refused"),
        "partly on the CPU": count("left"),
        "wholly on the device": f"{count('on_device')} ({share:.1%}, target {DEVICE_TARGET:.0%})",
        "operators covered": f"{len(documented) - len(uncovered)} of {len(documented)}",
        "forms": tally(outcome.form for outcome in outcomes),
        "TFLite disagreed with itself": count("dissenters"),
        "TFLite's kernels failed": tally(name for each in outcomes for name in each.failed_kernels),
        "drawn again": tally(sum((outcome.redrawn for outcome in outcomes), Counter())),
    }
    passed = not count("wrong") and not count("crashed")
    if not is_sample:
        rows["not covered"] = " ".join(uncovered) or "none"
        passed = passed and share >= DEVICE_TARGET and not uncovered
    rows["result"] = "passed" if passed else "FAILED"
    return "\n".join(f"{name + ':':30}{value}" for name, value in rows.items()), passed
