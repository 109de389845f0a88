"""Whole models beside XNNPACK, the OpenCL peers and cuDNN."""

import functools
from collections.abc import Iterator
from dataclasses import replace

from ..cases import Case
from ..errors import Unavailable
from ..session import Session, core_count
from ..tables import Row, Table, Target
from ..turns import Peer, Turn

SHORTEST_COUNTED_MS = 1  # Below it, a model measures the cost of launches.
LONGEST_RUN_MS = 5000  # A batch that would take a peer longer is left out.


def race_model(session: Session, case: Case, peer: Peer, peers_case: Case | None = None) -> Row:
    @functools.cache
    def repeat() -> int:
        return session.cleat.runs_in(session.turn_seconds, case)

    def cleat_turn() -> Turn:
        return session.cleat.model_turn(case, repeat())

    return session.race(peers_case or case, cleat_turn, peer)


def all_cases(session: Session) -> Iterator[Case]:
    from ..litert import file_case

    yield from (file_case(model, session.seed) for model in session.models)
    for name in session.networks:
        for batch in session.batches:
            yield session.network(name, batch)


def xnnpack(session: Session) -> Iterator[Table]:
    floats = Table("Float models against XNNPACK", "XNNPACK", Target(1.5, 2.5), cost=True)
    quantised = Table("Quantised models against XNNPACK", "XNNPACK", Target(4), cost=True)
    peer = Peer("XNNPACK", "xnnpack", sorted({1, core_count()}))
    try:
        for case in all_cases(session):
            table = floats if case.mean_bounds is None else quantised
            try:
                row = race_model(session, case, peer)
            except Unavailable as reason:
                table.omit(f"{case.name}: {reason}")
                continue
            counted = row.baseline is not None and row.baseline.value > SHORTEST_COUNTED_MS
            table.rows.append(replace(row, counted=counted))
    except ModuleNotFoundError as error:
        for table in floats, quantised:
            table.omit(f"the Python package {error.name} is not installed")
    for table in floats, quantised:
        table.rows.sort(key=lambda row: -(row.baseline or row.cleat).value)
        if not all(row.counted for row in table.rows):
            table.notes.append(f"Models count if they take XNNPACK over {SHORTEST_COUNTED_MS} ms")
        if not table.rows and not table.notes:
            table.omit("no such model was given")
        yield table


def race_networks(session: Session, table: Table, peer: Peer, batches: list[int]) -> Table:
    for name in session.networks:
        image_ms = 0.0
        for batch in sorted(batches):
            if batch * image_ms > LONGEST_RUN_MS:
                seconds = batch * image_ms / 1000
                table.omit(f"{name}, batch {batch}: left out, as a run would take {seconds:.0f} s")
                continue
            try:
                row = race_model(session, session.network(name, batch), peer)
            except Unavailable as reason:
                table.omit(f"{name}: {reason}")
                break
            table.rows.append(row)
            image_ms = row.baseline.value / batch if row.baseline else 0
    return table


def opencl_peer(name: str, module: str, session: Session) -> Iterator[Table]:
    device = session.cleat.device["name"]
    table = Table(f"Models against {name} on OpenCL", name, Target(mean=2))
    yield race_networks(session, table, Peer(name, module, [device], device), session.batches)


opencv = functools.partial(opencl_peer, "OpenCV", "opencv")
tinygrad = functools.partial(opencl_peer, "tinygrad", "tinygrad")
mnn = functools.partial(opencl_peer, "MNN", "mnn")


def cudnn(session: Session) -> Iterator[Table]:
    device = session.torch_device
    cuda = device.startswith("cuda")
    name = "cuDNN" if cuda else f"PyTorch on {device}"
    peer = Peer(name, "pytorch", [(device, "channels first"), (device, "channels last")])
    targets = {1: Target(mean=1), 16: Target(mean=0.75)} if cuda else {}
    for batch in session.batches:
        table = Table(f"Models at batch {batch} against {name}", name, targets.get(batch))
        yield race_networks(session, table, peer, [batch])
