"""Training steps beside TensorFlow, and beside PyTorch with cuDNN."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..errors import ComparisonError, Unavailable
from ..processes import isolated
from ..session import Session, progress
from ..tables import Figure, Row, Table, Target
from ..training.networks import Lesson, lessons
from ..training.turn import Outcome, step_in_double, training_turn

Side = tuple[str, Any]  # A module of training/, and its setting.


def judge(
    pairs: Sequence[tuple[Outcome, Outcome]], in_double: Callable[[], Outcome]
) -> tuple[Figure, Figure]:
    """Cleat's figure and the peer's. Either may be the wrong one, if they differ."""
    if all(own.beside(peer).correct and peer.beside(own).correct for own, peer in pairs):
        turns = [(own.beside(peer), peer.beside(own)) for own, peer in pairs]
    else:
        exact = in_double()
        turns = [(own.beside(exact), peer.beside(exact)) for own, peer in pairs]
    ours, theirs = zip(*turns, strict=True)
    return Figure.of(*ours), Figure.of(*theirs)


def race(session: Session, lesson: Lesson, ours: Side, theirs: Sequence[Side]) -> Row:
    """The peer's first round tries each of its settings, and the others the fastest."""

    def turn(side: Side) -> Outcome:
        return isolated(training_turn, *side, lesson, 3 * session.turn_seconds)

    pairs = []
    for _ in range(session.rounds):
        peer, best = min(((turn(side), side) for side in theirs), key=lambda tried: tried[0].ms)
        theirs = [best]
        try:
            pairs.append((turn(ours), peer))
        except Unavailable as reason:
            raise ComparisonError(f"Cleat could not train {lesson.name}: {reason}") from None
    cleat, baseline = judge(pairs, lambda: isolated(step_in_double, *theirs[0], lesson))
    baseline = replace(baseline, details=baseline.details | {"setting": str(theirs[0][1])})
    return Row(f"{lesson.name}, batch {lesson.shape[0]}", cleat, baseline)


def fill(session: Session, table: Table, ours: Side, theirs: Sequence[Side]) -> Table:
    for lesson in lessons(session.networks, session.quick):
        progress(f"training {lesson.name}, beside {table.baseline}")
        try:
            row = race(session, lesson, ours, theirs)
        except Unavailable as reason:
            table.omit(f"{lesson.name}: {reason}")
            break
        table.rows.append(row)
        if size := row.cleat.details.get("device_bytes"):
            table.notes.append(f"{row.name}: Cleat takes {size / 1e6:.0f} MB of the device")
    return table


def tensorflow(session: Session) -> Iterator[Table]:
    title = "Training steps against TensorFlow"
    table = Table(title, "TensorFlow", Target(worst=1.5), cost=True)
    ours = "keras_fit", ("cleat", session.cleat.device["index"])
    yield fill(session, table, ours, [("keras_fit", ("keras", steps)) for steps in (1, 8)])


def cudnn(session: Session) -> Iterator[Table]:
    device = session.torch_device
    cuda = device.startswith("cuda")
    name = "cuDNN" if cuda else f"PyTorch on {device}"
    table = Table(f"Training steps against {name}", name, Target(worst=0.6) if cuda else None)
    theirs = [("pytorch", (device, layout)) for layout in ("channels first", "channels last")]
    yield fill(session, table, ("cleat_graph", session.cleat.device["index"]), theirs)
