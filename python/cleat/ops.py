"""Cleat's operators on NumPy arrays, each with the arguments of the Graph method of its name.

A call uploads its operands, runs, and downloads the result. The first with given shapes, types and
options compiles a plan, and the plans that were used last are kept. To chain operators on the
device, use a Graph.
"""

from __future__ import annotations

import contextlib
import contextvars
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ._cache import PlanCache
from .context import Context, Place, Precision, get_context
from .graph import Graph, Value
from .plan import Plan
from .tensors import Array, as_array

if TYPE_CHECKING:
    from typing_extensions import Concatenate, ParamSpec

    P = ParamSpec("P")

PLANS_KEPT = 64
_plans: PlanCache[tuple[Context, str, str]] = PlanCache(PLANS_KEPT)
_context: contextvars.ContextVar[Context | None] = contextvars.ContextVar("context", default=None)


@contextlib.contextmanager
def using(device: Place = None, *, precision: Precision | None = None) -> Iterator[Context]:
    """Inside the `with` block, this thread's operators run on that device."""
    context = get_context(device, precision)
    token = _context.set(context)
    try:
        yield context
    finally:
        _context.reset(token)


def clear_cache() -> None:
    """Frees the plans that have been kept, and their device memory."""
    _plans.clear()


class _Call:
    """The arguments of a call, with its operands made into arrays: the plan's inputs."""

    def __init__(self, signature: inspect.Signature, *args: Any, **kwargs: Any) -> None:
        self.arguments = signature.bind(*args, **kwargs).arguments
        self.arrays: list[Array] = []
        for name, given in self.arguments.items():
            kind = signature.parameters[name].annotation
            if kind == "Sequence[Operand]":
                self.arguments[name] = [self._take(each, name) for each in given]
            elif kind.startswith("Operand") and given is not None:
                self.arguments[name] = self._take(given, name)

    def _take(self, data: Any, name: str) -> _Input:
        self.arrays.append(as_array(data, None, name))
        return _Input(self.arrays[-1])

    def compile(self, method: Callable[..., Any], context: Context) -> Plan:
        graph = Graph()

        def add(argument: Any) -> Any:
            if isinstance(argument, _Input):
                return graph.input(argument.shape, argument.dtype)
            return [add(each) for each in argument] if isinstance(argument, list) else argument

        results = method(graph, **{name: add(given) for name, given in self.arguments.items()})
        for result in results if isinstance(results, tuple) else [results]:
            graph.output(result)
        return graph.compile(context)


class _Input:
    """What a plan depends on of an operand."""

    def __init__(self, array: Array) -> None:
        self.shape, self.dtype = array.shape, array.dtype

    def __repr__(self) -> str:
        return self.dtype.str + str(self.shape)


def _on_arrays(method: Callable[..., Any]) -> Any:
    _, *parameters = inspect.signature(method).parameters.values()
    signature = inspect.Signature(parameters)

    @functools.wraps(method, assigned=("__name__", "__doc__"))
    def run(*args: Any, **kwargs: Any) -> Array | tuple[Array, ...]:
        call, context = _Call(signature, *args, **kwargs), _context.get() or get_context()
        key = context, method.__name__, repr(call.arguments)
        results = _plans.get(key, lambda: call.compile(method, context))(*call.arrays)
        return results[0] if len(results) == 1 else tuple(results)

    vars(run)["__signature__"] = signature
    run.__qualname__ = method.__name__
    return run


def _operator(method: Callable[Concatenate[Graph, P], Value]) -> Callable[P, Array]:
    function: Callable[P, Array] = _on_arrays(method)
    return function


activation = _operator(Graph.activation)
arg_reduce = _operator(Graph.arg_reduce)
batch_norm = _operator(Graph.batch_norm)
binary = _operator(Graph.binary)
broadcast = _operator(Graph.broadcast)
concat = _operator(Graph.concat)
conv2d = _operator(Graph.conv2d)
convert = _operator(Graph.convert)
cumsum = _operator(Graph.cumsum)
dropout = _operator(Graph.dropout)
gather = _operator(Graph.gather)
gemm = _operator(Graph.gemm)
layer_norm = _operator(Graph.layer_norm)
pad = _operator(Graph.pad)
pool2d = _operator(Graph.pool2d)
reduce = _operator(Graph.reduce)
reshape = _operator(Graph.reshape)
resize = _operator(Graph.resize)
select = _operator(Graph.select)
slice = _operator(Graph.slice)
softmax = _operator(Graph.softmax)
transpose = _operator(Graph.transpose)
transposed_conv2d = _operator(Graph.transposed_conv2d)
unary = _operator(Graph.unary)
