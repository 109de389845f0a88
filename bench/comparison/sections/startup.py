"""How soon MobileNetV2 gives its first result, from cold caches and from warm ones."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..cases import Case
from ..cleat import bench_turn
from ..session import Session, caches_in, progress
from ..tables import Figure, Row, Table, Target
from ..turns import Turn
from .operators import NO_CLBLAST

WARM_LIMIT_MS = 300
WARM_RUNS = 3
FIRST_GEMM = "256,256,256"


def first_result(session: Session, case: Case, caches: dict[str, str]) -> Turn:
    report, outputs = session.cleat.run(case.model, case.inputs, 1, caches)
    return Turn(report["process_ms"], 1, *case.judge(outputs))


def first_gemm(session: Session, caches: dict[str, str]) -> Turn | None:
    report = session.bench("gemm", "--shape", FIRST_GEMM, environment=caches)
    peers = report["results"][0]["peers"]
    return replace(bench_turn(peers[0]), ms=peers[0]["first_call_ms"], runs=1) if peers else None


def startup(session: Session) -> Iterator[Table]:
    case = session.network("mobilenet_v2")
    cold = Table("First result from cold caches against CLBlast's", "CLBlast", Target(mean=1))
    warm = Table("First result from warm caches", "limit", Target(1), cost=True, charted=False)
    first, later, theirs = [], [], []
    for _ in range(session.rounds):
        with tempfile.TemporaryDirectory(dir=session.work) as folder:
            progress("start-up from cold caches")
            caches = caches_in(Path(folder) / "cleat")
            first.append(first_result(session, case, caches))
            later += [first_result(session, case, caches) for _ in range(WARM_RUNS)]
            theirs.append(first_gemm(session, caches_in(Path(folder) / "clblast")))
    peer = Figure.of(*filter(None, theirs)) if all(theirs) else None
    cold.rows.append(Row(case.name, Figure.of(*first), peer))
    cold.notes.append(
        f"Cleat's time is the whole process's. CLBlast's is one call for {FIRST_GEMM}, in a "
        "process whose driver and compiler are already loaded"
    )
    if not peer:
        cold.omit(NO_CLBLAST)
    warm.rows.append(Row(case.name, Figure.of(*later), Figure(WARM_LIMIT_MS)))
    yield from (cold, warm)
