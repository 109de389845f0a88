"""How soon MobileNetV2 gives its first result, from cold caches and from warm ones."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..cases import Case
from ..session import Session, caches_in, progress
from ..tables import Figure, Row, Table, Target
from ..turns import Turn
from .operators import NO_CLBLAST

WARM_LIMIT_MS = 300
WARM_RUNS = 7
FIRST_GEMM = "256,256,256"


def first_result(session: Session, case: Case, caches: dict[str, str]) -> Turn:
    report, outputs = session.cleat.run(case.model, case.inputs, 1, caches)
    return Turn(report["process_ms"], 1, *case.judge(outputs))


def first_gemm(session: Session, caches: dict[str, str]) -> Figure | None:
    report = session.bench("gemm", "--shape", FIRST_GEMM, environment=caches)
    peers = report["results"][0]["peers"]
    return Figure(peers[0]["first_call_ms"], peers[0]["correct"]) if peers else None


def startup(session: Session) -> Iterator[Table]:
    case = session.network("mobilenet_v2")
    cold = Table("First result from cold caches against CLBlast's", "CLBlast", Target(mean=1))
    warm = Table("First result from warm caches", "limit", Target(1), cost=True, charted=False)
    with tempfile.TemporaryDirectory(dir=session.work) as folder:
        progress("start-up from cold caches")
        caches = caches_in(Path(folder) / "cleat")
        first = Figure.of(first_result(session, case, caches))
        later = Figure.of(*(first_result(session, case, caches) for _ in range(WARM_RUNS)))
        peer = first_gemm(session, caches_in(Path(folder) / "clblast"))
    cold.rows.append(Row(case.name, first, peer))
    cold.notes.append(
        f"Cleat's time is the whole process's. CLBlast's is one call for {FIRST_GEMM}, in a "
        "process whose driver and compiler are already loaded"
    )
    if not peer:
        cold.omit(NO_CLBLAST)
    warm.rows.append(Row(case.name, later, Figure(WARM_LIMIT_MS)))
    yield from (cold, warm)
