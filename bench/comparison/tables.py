"""What was measured, its ratios, and whether they meet their targets."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Any

from .turns import Turn


@dataclass(frozen=True)
class Figure:
    value: float  # In the table's unit. Less is better.
    correct: bool = True
    details: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of(*turns: Turn) -> "Figure":
        error = max(turn.max_error for turn in turns)
        details = turns[0].details | {
            "runs": sum(turn.runs for turn in turns),
            "max_error": error if math.isfinite(error) else None,
        }
        ms = statistics.median(turn.ms for turn in turns)
        return Figure(ms, all(turn.correct for turn in turns), details)

    def as_json(self) -> dict[str, Any]:
        return {"value": self.value, "correct": self.correct, **self.details}


@dataclass(frozen=True)
class Row:
    name: str
    cleat: Figure
    baseline: Figure | None  # None if the peer did not run.
    counted: bool = True  # Whether it joins the mean and the worst case.


@dataclass(frozen=True)
class Target:
    """Bounds on the ratios' geometric mean and on the worst of them."""

    mean: float | None = None
    worst: float | None = None


@dataclass(frozen=True)
class Summary:
    count: int
    mean: float
    worst: float
    worst_name: str


@dataclass
class Table:
    title: str
    baseline: str  # The heading of what Cleat is compared with.
    target: Target | None = None
    cost: bool = False  # The ratio is Cleat's figure over the baseline's, and not the reverse.
    unit: str = "ms"
    subject: str = "Cleat"  # The heading of Cleat's figures.
    charted: bool = True
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    incomplete: bool = False  # Something that should have been measured was not.

    def omit(self, reason: str) -> None:
        self.notes.append(reason)
        self.incomplete = True

    def ratio(self, row: Row) -> float | None:
        if not (row.baseline and row.baseline.correct and row.cleat.correct):
            return None
        speed = row.baseline.value / row.cleat.value
        return 1 / speed if self.cost else speed

    def summary(self) -> Summary | None:
        ratios = [(r, row.name) for row in self.rows if row.counted and (r := self.ratio(row))]
        if not ratios:
            return None
        mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
        return Summary(len(ratios), mean, *(max if self.cost else min)(ratios))

    def met(self) -> bool | None:
        """None with no target, or nothing to judge. A wrong result of Cleat's meets nothing."""
        if self.target and not all(row.cleat.correct for row in self.rows):
            return False
        summary = self.summary()
        if not (summary and self.target):
            return None
        pairs = (summary.mean, self.target.mean), (summary.worst, self.target.worst)
        return all(r <= bound if self.cost else r >= bound for r, bound in pairs if bound)

    def ratio_heading(self) -> str:
        return " / ".join([self.subject, self.baseline][:: 1 if self.cost else -1])

    def as_json(self) -> dict[str, Any]:
        summary = self.summary()
        return {
            "title": self.title,
            "unit": self.unit,
            "ratio": self.ratio_heading(),
            "lower_is_better": self.cost,
            "target": self.target and vars(self.target),
            "summary": summary and vars(summary),
            "met": self.met(),
            "incomplete": self.incomplete,
            "notes": self.notes,
            "rows": [
                {
                    "name": row.name,
                    "cleat": row.cleat.as_json(),
                    "baseline": row.baseline and row.baseline.as_json(),
                    "ratio": self.ratio(row),
                    "counted": row.counted,
                }
                for row in self.rows
            ],
        }
