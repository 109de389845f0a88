"""Darknet models, with seeded weights, beside Darknet itself and OpenCV on the CPU."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..cases import Case
from ..darknet_reference import Network, logistic, parse
from ..errors import Unavailable
from ..session import Session, core_count
from ..tables import Table, Target
from ..turns import Peer
from .models import race_model


def seeded_case(cfg: Path, folder: Path) -> Case:
    network = Network(cfg.read_text("utf-8"))
    folder.mkdir(parents=True, exist_ok=True)
    weights = folder / f"{cfg.stem}.weights"
    weights.write_bytes(network.weights())
    return Case(cfg.stem, [network.image], network.outputs, model=cfg, weights=weights)


def as_darknet_ends(case: Case, cfg: Path) -> Case:
    """Darknet gives its last layer's result, in which a yolo layer has squashed all but sizes."""
    last = parse(cfg.read_text("utf-8"))[-1]
    if last.name != "yolo":
        raise Unavailable("it does not end in a yolo layer, so Darknet's result is not checked")
    raw = case.expected[-1].reshape(-1, 5 + last.number("classes", 20))
    squashed = logistic(raw)
    squashed[:, 2:4] = raw[:, 2:4]
    return replace(case, expected=[squashed.reshape(case.expected[-1].shape)])


def darknet(session: Session) -> Iterator[Table]:
    if not session.cfgs:
        return
    original = Table("Darknet models against Darknet", "Darknet", Target(mean=10))
    native = Table("Darknet models against OpenCV on the CPU", "OpenCV", Target(1.5), cost=True)
    opencv = Peer("OpenCV", "opencv_darknet", sorted({1, core_count()}))
    for cfg in session.cfgs:
        case = seeded_case(cfg, session.work / "models")
        try:
            native.rows.append(race_model(session, case, opencv))
        except Unavailable as reason:
            native.omit(f"{case.name}: {reason}")
        try:
            theirs = as_darknet_ends(case, cfg)
            original.rows.append(race_model(session, case, Peer("Darknet", "darknet"), theirs))
        except Unavailable as reason:
            original.omit(f"{case.name}: {reason}")
    yield from (original, native)
