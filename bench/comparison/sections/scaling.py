"""The time and the memory for ten times the batch, and for ten times the pixels."""

from collections.abc import Iterator

from ..session import Session, progress
from ..tables import Figure, Row, Table, Target


def scaling_table(what: str, unit: str) -> Table:
    title = f"{what} for ten times the work"
    return Table(title, "once", Target(worst=11), True, unit, subject="tenfold", charted=False)


def scaling(session: Session) -> Iterator[Table]:
    cleat = session.cleat
    time, memory = scaling_table("Time", "ms"), scaling_table("Device memory", "MiB")
    memory.notes.append("Weights are included")
    for name in session.networks:
        progress(f"{name} at ten times the batch and the pixels")
        cases = {
            "once": session.network(name),
            "batch": session.network(name, batch=10),
            "pixels": session.network(name, stretch=(2, 5)),
        }
        runs = {kind: cleat.runs_in(session.turn_seconds, case) for kind, case in cases.items()}
        rounds = [
            {kind: cleat.model_turn(case, runs[kind]) for kind, case in cases.items()}
            for _ in range(session.rounds)
        ]
        times = {kind: Figure.of(*(turns[kind] for turns in rounds)) for kind in cases}
        sizes = {
            kind: Figure(cleat.ask("cleat", "info", case.model)["device_bytes"] / 2**20)
            for kind, case in cases.items()
        }
        for table, figures in (time, times), (memory, sizes):
            for kind in "batch", "pixels":
                table.rows.append(Row(f"{name}, {kind}", figures[kind], figures["once"]))
    yield from (time, memory)
