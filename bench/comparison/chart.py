"""The summary as an SVG chart: Cleat's speed over each peer's, on a logarithmic axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from .markdown import number
from .tables import Table

WIDTH, ROW_HEIGHT, TOP, BOTTOM = 900, 28, 92, 40
LEFT, RIGHT = 340, 760  # The ends of the axis.
INK, FAINT, GRID = "#1f2328", "#59636e", "#d8dee4"
FASTER, SLOWER = "#2b7bba", "#e08a3c"


@dataclass(frozen=True)
class Bar:
    """Its figures are speeds, whichever way round its table has the ratio."""

    title: str
    mean: float
    worst: float
    target: float | None


def bars_of(tables: Sequence[Table]) -> list[Bar]:
    bars = []
    for table in tables:
        if table.charted and (summary := table.summary()):
            power = -1 if table.cost else 1
            target = table.target.mean**power if table.target and table.target.mean else None
            bars.append(Bar(table.title, summary.mean**power, summary.worst**power, target))
    return bars


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def upright(x: float, top: float, bottom: float, colour: str, width: float = 1) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'


def block(left: float, right: float, y: float, colour: str) -> str:
    return f'<path d="M{left:.1f} {y}H{right:.1f}" stroke="{colour}" stroke-width="14"/>'


def dot(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="4" fill="white" stroke="{INK}" stroke-width="1.5"/>'


def tick(x: float, y: float) -> str:
    return upright(x, y - 11, y + 11, INK, 2.5)


def legend(y: float) -> list[str]:
    marks = block(LEFT, LEFT + 20, y, FASTER), dot(LEFT + 162, y), tick(LEFT + 276, y)
    labels = (28, "geometric mean"), (174, "worst case"), (286, "target for the mean")
    return [
        *marks,
        *(text(LEFT + x, y + 4, label) for x, label in labels),
        text(WIDTH - 80, y + 4, "mean", "end"),
        text(WIDTH - 16, y + 4, "worst", "end"),
    ]


def chart(caption: str, tables: Sequence[Table]) -> str:
    bars = bars_of(tables)
    speeds = [speed for bar in bars for speed in (bar.mean, bar.worst, bar.target) if speed]
    low = math.floor(math.log2(min(0.5, *speeds, 1)))
    high = math.ceil(math.log2(max(2, *speeds, 1)))
    foot = TOP + ROW_HEIGHT * len(bars)

    def place(speed: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(speed) - low) / (high - low)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{foot + BOTTOM}" '
        f'viewBox="0 0 {WIDTH} {foot + BOTTOM}" font-family="sans-serif" font-size="12" '
        f'fill="{INK}"><rect width="100%" height="100%" fill="white"/>',
        text(16, 26, "Cleat's speed over its peers'", style='font-size="16" font-weight="bold"'),
        text(16, 46, caption, style=f'fill="{FAINT}"'),
        *legend(TOP - 18),
    ]
    for power in range(low, high + 1):
        x = place(2.0**power)
        label = str(2**power) if power >= 0 else f"1/{2**-power}"
        parts += [
            upright(x, TOP, foot, GRID if power else FAINT),
            text(x, foot + 18, label, "middle"),
        ]
    for index, bar in enumerate(bars):
        y = TOP + ROW_HEIGHT * (index + 0.5)
        parts += [
            text(LEFT - 14, y + 4, bar.title, "end"),
            block(place(1), place(bar.mean), y, FASTER if bar.mean >= 1 else SLOWER),
            *([tick(place(bar.target), y)] if bar.target else []),
            dot(place(bar.worst), y),
            text(WIDTH - 80, y + 4, number(bar.mean), "end", 'font-weight="bold"'),
            text(WIDTH - 16, y + 4, number(bar.worst), "end"),
        ]
    return "\n".join([*parts, "</svg>\n"])
