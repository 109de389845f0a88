"""Calls a function in a process of its own, so that no thread of it outlives the call."""

import multiprocessing
import os
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from .errors import Unavailable

Result = TypeVar("Result")

TIME_LIMIT = 900  # Seconds. A peer that compiles many kernels takes minutes from cold.
EXIT_LIMIT = 20


def serve(pipe: Connection, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    os.dup2(2, 1)  # Peers chatter, and stdout is for the results.
    try:
        pipe.send((function(*arguments), None))
    except ModuleNotFoundError as error:
        pipe.send((None, f"the Python package {error.name} is not installed"))
    except Unavailable as error:
        pipe.send((None, str(error)))
    except Exception as error:
        pipe.send((None, f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"))


def isolated(function: Callable[..., Result], *arguments: Any) -> Result:
    """Any failure, even a crash or a hang, raises Unavailable."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=serve, args=(theirs, function, arguments))
    process.start()
    theirs.close()
    result: Result
    try:
        if not ours.poll(TIME_LIMIT):
            raise Unavailable(f"it gave no result in {TIME_LIMIT} s")
        result, problem = ours.recv()
        process.join(EXIT_LIMIT)
    except EOFError:
        process.join()
        raise Unavailable(f"its process ended with status {process.exitcode}") from None
    finally:
        process.kill()
        process.join()
    if problem:
        raise Unavailable(problem)
    return result
