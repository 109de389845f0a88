"""What was found, as tables and as JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from offline.compilers import Usage
from offline.devices import Device
from offline.loads import COUNTS


@dataclass
class Row:
    """One launch of one layer."""

    family: str
    device: str
    layer: str
    type: str
    kernel: str
    variant: str
    options: str
    compilers: dict[str, Usage] = field(default_factory=dict)
    per_multiply_add: dict[str, float] | None = None
    missing: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.device}, {self.layer} in {self.type}, {self.kernel} ({self.variant})"


def spills(rows: Sequence[Row]) -> list[str]:
    return [
        f"{row.title}: {usage.spilled_bytes} bytes under {compiler}"
        for row in rows
        for compiler, usage in row.compilers.items()
        if usage.spilled_bytes
    ]


def problems(rows: Sequence[Row]) -> dict[str, list[str]]:
    return {
        "spills": spills(rows),
        "failures": [f"{row.title}: {failure}" for row in rows for failure in row.failures],
        "missing": sorted({remedy for row in rows for remedy in row.missing}),
    }


def as_json(rows: Sequence[Row]) -> dict[str, Any]:
    return {"kernels": [asdict(row) for row in rows], **problems(rows)}


def table(lines: Iterable[Sequence[str]]) -> str:
    cells = list(lines)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)


def usage_cells(usage: Usage | None) -> list[str]:
    if not usage:
        return ["-", "-"]
    detail = f" ({usage.detail})" if usage.detail else ""
    return [f"{usage.registers}{detail}", str(usage.spilled_bytes)]


def device_table(device: Device, rows: Sequence[Row]) -> str:
    names = [compiler.name for compiler in device.compilers]
    headings = ["layer", "type", "kernel", "variant"]
    headings += [heading for name in names for heading in (name, "spilled")]
    lines = [headings + [count.replace("_", " ") for count in COUNTS]]
    for row in rows:
        loads = row.per_multiply_add
        line = [row.layer, row.type, row.kernel, row.variant]
        line += [cell for name in names for cell in usage_cells(row.compilers.get(name))]
        lines.append(line + [f"{loads[count]:.4f}" if loads else "-" for count in COUNTS])
    note = "" if names else ", which has no offline compiler here"
    return f"{device.family}, as {device.name}{note}\n{table(lines)}"


def summary(devices: Sequence[Device], rows: Sequence[Row]) -> str:
    lines = [["device", "compiler", "launches", "registers", "spilling"]]
    for device in devices:
        for compiler in device.compilers:
            found = [row.compilers.get(compiler.name) for row in rows if row.device == device.name]
            if usages := [usage for usage in found if usage]:
                registers = [usage.registers for usage in usages]
                spilling = sum(usage.spilled_bytes > 0 for usage in usages)
                figures = [len(usages), f"{min(registers)} to {max(registers)}", spilling]
                lines.append([device.name, compiler.name, *map(str, figures)])
    return table(lines) if len(lines) > 1 else "No registers were measured."


def as_text(devices: Sequence[Device], rows: Sequence[Row]) -> str:
    parts = [
        "Registers and spilled bytes are those of one work-item. Loads and their bytes are for\n"
        "each multiply-add of the layer, or for each input element if it has no products."
    ]
    for device in devices:
        if own := [row for row in rows if row.device == device.name]:
            parts.append(device_table(device, own))
    parts.append(summary(devices, rows))
    for kind, entries in problems(rows).items():
        if entries:
            parts.append("\n  ".join([f"{kind.capitalize()}:", *entries]))
    return "\n\n".join(parts)
