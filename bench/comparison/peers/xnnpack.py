"""XNNPACK, as LiteRT's default delegate."""

from importlib.metadata import version

from ai_edge_litert.interpreter import Interpreter

from ..cases import Case
from ..errors import Unavailable
from ..litert import Invocation, delegated_nodes
from ..turns import Loaded


def load(case: Case, threads: int) -> Loaded:
    interpreter = Interpreter(str(case.model), num_threads=threads)
    run = Invocation(interpreter, case.inputs)
    if not delegated_nodes(interpreter):
        raise Unavailable("XNNPACK runs no part of it in this build of LiteRT")
    return Loaded(f"LiteRT {version('ai-edge-litert')}", run)
