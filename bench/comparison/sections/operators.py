"""Single operators: beside CLBlast, beside native BLAS libraries, and beside a plain copy."""

from collections.abc import Iterator

from ..cases import product_case
from ..cleat import Json, bench_turn
from ..errors import Unavailable
from ..session import Session
from ..tables import Figure, Row, Table, Target
from ..turns import Peer, Turn

QUICK_PRODUCT = 128
NO_CLBLAST = "CLBlast is not installed, or it failed"

# Each input has about 100 MB, so that no cache holds it.
LARGE_POOLS = {
    "max 3x3, stride 2": "32,112,112,64,3,2,max",
    "max 2x2, stride 2": "8,416,416,16,2,2,max",
    "average 3x3": "80,35,35,256,3,1,average",
    "global average": "256,7,7,2048,7,7,average",
}
LARGE_ACTIVATIONS = {
    name: f"401408,64,{name}" for name in ("relu", "hard_swish", "sigmoid", "gelu", "mish")
}


def cube(session: Session, size: int) -> str:
    return ",".join([str(QUICK_PRODUCT if session.quick else size)] * 3)


def add_clblast_rows(table: Table, report: Json, networks_only: bool = False) -> None:
    for result in report["results"]:
        peer = next((Figure.of(bench_turn(peer)) for peer in result["peers"]), None)
        synthetic = result["name"].startswith(("square", "primes"))
        counted = not (networks_only and synthetic)
        table.rows.append(Row(result["name"], Figure.of(bench_turn(result)), peer, counted))
    if not all(row.baseline for row in table.rows):
        table.omit(NO_CLBLAST)


def clblast(session: Session) -> Iterator[Table]:
    target = Target(mean=8) if session.on_cpu else Target(mean=2, worst=1)
    for suite, name in ("gemm", "GEMM"), ("conv", "Convolution"):
        table = Table(f"{name} against CLBlast as installed", "CLBlast", target)
        add_clblast_rows(table, session.bench(suite), networks_only=not session.on_cpu)
        yield table


def tuned_clblast(session: Session) -> Iterator[Table]:
    table = Table("GEMM at 1024³ against CLBlast, tuned", "CLBlast")
    if session.clblast_tuning:
        files = [f"--clblast-tuning={path}" for path in session.clblast_tuning]
        report = session.bench("gemm", "--shape", cube(session, 1024), *files)
        add_clblast_rows(table, report)
        for kernel, found in report["clblast_tuning"].items():
            parameters = " ".join(f"{name}={value}" for name, value in found["parameters"].items())
            table.notes.append(f"{kernel} has `{parameters}`")
    else:
        table.omit("no --clblast-tuning file was given")
    yield table


def race_product(session: Session, table: Table, size: int, peer: Peer) -> Table:
    def cleat_turn() -> Turn:
        report = session.bench("gemm", "--shape", cube(session, size), "--no-peers")
        return bench_turn(report["results"][0])

    try:
        case = product_case(QUICK_PRODUCT if session.quick else size)
        table.rows.append(session.race(case, cleat_turn, peer))
    except Unavailable as reason:
        table.omit(str(reason))
    return table


def openblas(session: Session) -> Iterator[Table]:
    table = Table("GEMM at 1024³ against OpenBLAS", "OpenBLAS", Target(mean=0.9))
    yield race_product(session, table, 1024, Peer("OpenBLAS", "openblas"))


def cublas(session: Session) -> Iterator[Table]:
    cuda = session.torch_device.startswith("cuda")
    name = "cuBLAS" if cuda else f"PyTorch on {session.torch_device}"
    table = Table(f"GEMM at 4096³ against {name}", name, Target(mean=0.8) if cuda else None)
    yield race_product(session, table, 4096, Peer(name, "pytorch", [(session.torch_device, "")]))


def bandwidth(session: Session) -> Iterator[Table]:
    kinds = ("pool", "Pooling", LARGE_POOLS), ("activation", "Activations", LARGE_ACTIVATIONS)
    for suite, title, shapes in kinds:
        table = Table(f"{title} on large tensors against a copy", "copy", Target(mean=0.7))
        table.notes.append("The copy moves as many bytes as the operator reads and writes")
        for name, shape in list(shapes.items())[: 1 if session.quick else None]:
            report = session.bench(suite, "--shape", shape)
            (result,), (summary,) = report["results"], report["suites"]
            rate = {"gigabytes_per_second": summary["peak_gigabytes_per_second"]}
            copy = Figure(result["ms"] * result["share_of_peak"], details=rate)
            table.rows.append(Row(name, Figure.of(bench_turn(result)), copy))
        yield table
