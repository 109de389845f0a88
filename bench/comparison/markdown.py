"""The tables as Markdown."""

from collections.abc import Iterable, Sequence

from .tables import Figure, Table


def number(value: float) -> str:
    """Three significant digits, or all that come before the point."""
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def grid(headings: Sequence[str], alignments: str, rows: Iterable[Sequence[str]]) -> str:
    rule = "|" + "".join("--:|" if side == "r" else "---|" for side in alignments)
    heading, *lines = ("| " + " | ".join(cells) + " |" for cells in (headings, *rows))
    return "\n".join([heading, rule, *lines])


def target_text(table: Table) -> str:
    if not table.target:
        return "none"
    sign = "≤" if table.cost else "≥"
    bounds = vars(table.target).items()
    return ", ".join(f"{name} {sign} {bound:g}" for name, bound in bounds if bound)


def summary_cells(table: Table) -> list[str]:
    summary = table.summary()
    verdict = {True: "yes", False: "**no**", None: "-"}[table.met()]
    figures = ["not measured", "-"]
    if summary:
        name = f" ({summary.worst_name})" if summary.count > 1 else ""
        figures = [number(summary.mean), number(summary.worst) + name]
        counted = sum(row.counted for row in table.rows)
        verdict += ", with gaps" if table.incomplete or summary.count < counted else ""
    return [table.title, table.ratio_heading(), *figures, target_text(table), verdict]


def figure_text(figure: Figure | None) -> str:
    return number(figure.value) + ("" if figure.correct else " WRONG") if figure else "-"


def table_text(table: Table) -> str:
    rows = []
    for row in table.rows:
        ratio = table.ratio(row)
        text = "-" if ratio is None else number(ratio) if row.counted else f"({number(ratio)})"
        rows.append([row.name, figure_text(row.cleat), figure_text(row.baseline), text])
    headings = [f"{name}, {table.unit}" for name in (table.subject, table.baseline)]
    parts = [f"### {table.title}"]
    if rows:
        parts.append(grid(["", *headings, table.ratio_heading()], "lrrr", rows))
    peers = [row.baseline.details for row in table.rows if row.baseline]
    notes = [f"Version: {v}" for v in sorted({p["version"] for p in peers if "version" in p})]
    if launches := [str(p["opencl_launches"]) for p in peers if "opencl_launches" in p]:
        notes.append(f"OpenCL launches in a run: {', '.join(launches)}")
        notes.append(f"Timed runs: {', '.join(str(p['runs']) for p in peers)}")
    if not all(row.counted for row in table.rows):
        notes.append("Ratios in brackets are not in the mean or the worst case")
    if notes := notes + table.notes:
        parts.append("\n".join(f"- {note}." for note in notes))
    return "\n\n".join(parts)


def document(caption: str, tables: Sequence[Table]) -> str:
    headings = "Comparison", "Ratio", "Geometric mean", "Worst", "Target", "Met"
    summary = grid(headings, "llrlll", map(summary_cells, tables))
    return "\n\n".join([caption, summary, *map(table_text, tables)]) + "\n"
