"""Cleat's operators on NumPy arrays, each with the arguments of the Graph method of its name.

A call uploads its operands, runs, and downloads the result. The first with given shapes, types and
options compiles a plan, and the plans that were used last are kept. To chain operators on the
device, use a Graph.

A backward operator takes the gradient of the forward one's result, and then the forward one's own
arguments. Where several operands have gradients, it gives a tuple with one for each that was given.
"""

from __future__ import annotations

import contextlib
import contextvars
import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, cast

from numpy.typing import ArrayLike

from ._cache import PlanCache
from .context import Context, Place, Precision, get_context
from .graph import Graph, Value
from .tensors import Array, as_array

if TYPE_CHECKING:
    from typing_extensions import Concatenate, ParamSpec

    P = ParamSpec("P")

PLANS_KEPT = 64
_plans: PlanCache[tuple[Context, object, str]] = PlanCache(PLANS_KEPT)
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


class _Input:
    """What a plan depends on of an operand."""

    def __init__(self, array: Array) -> None:
        self.shape, self.dtype = array.shape, array.dtype

    def __repr__(self) -> str:
        return self.dtype.str + str(self.shape)


class _Call:
    """The arguments of a call, with its operands set apart as the plan's inputs."""

    def __init__(self, bound: inspect.BoundArguments) -> None:
        self.arguments = bound.arguments
        self.arrays: list[Array] = []
        for name, given in self.arguments.items():
            kind = bound.signature.parameters[name].annotation
            if kind == "Sequence[Operand]":
                self.arguments[name] = [self._take(each, name) for each in given]
            elif kind.startswith("Operand") and given is not None:
                self.arguments[name] = self._take(given, name)

    def _take(self, data: Any, name: str) -> _Input:
        self.arrays.append(as_array(data, None, name))
        return _Input(self.arrays[-1])

    def build(self, method: Callable[..., Value], wanted: tuple[str, ...]) -> Graph:
        """A graph of the operator, or of its gradients with respect to the `wanted` operands."""
        graph = Graph()

        def add(argument: Any) -> Any:
            if isinstance(argument, _Input):
                return graph.input(argument.shape, argument.dtype)
            return [add(each) for each in argument] if isinstance(argument, list) else argument

        arguments = {name: add(given) for name, given in self.arguments.items()}
        gradient = arguments.pop("gradient", None)
        results = [method(graph, **arguments)]
        if wanted:
            operands = [arguments[name] for name in wanted if arguments.get(name) is not None]
            values = operands[0] if isinstance(operands[0], list) else operands
            results = graph.gradients(results[0], values, gradient)
        for result in results:
            graph.output(result)
        return graph


def _on_arrays(method: Callable[..., Value], *wanted: str, several: bool = False) -> Any:
    first, *parameters = inspect.signature(method).parameters.values()
    if wanted:
        parameters.insert(0, first.replace(name="gradient", annotation="Operand"))
    signature = inspect.Signature(parameters)

    def run(*args: Any, **kwargs: Any) -> Array | tuple[Array, ...]:
        call, context = _Call(signature.bind(*args, **kwargs)), _context.get() or get_context()
        key = context, run, repr(call.arguments)
        plan = _plans.get(key, lambda: call.build(method, wanted).compile(context))
        results = plan(*call.arrays)
        return tuple(results) if several else results[0]

    vars(run)["__signature__"] = signature
    run.__name__ = run.__qualname__ = method.__name__ + ("_backward" if wanted else "")
    about_gradients = f"The gradient of {', '.join(wanted)}, given that of the result."
    run.__doc__ = about_gradients if wanted else method.__doc__
    return run


def _operator(method: Callable[Concatenate[Graph, P], Value]) -> Callable[P, Array]:
    return cast("Callable[P, Array]", _on_arrays(method))


def _gradient(
    method: Callable[Concatenate[Graph, P], Value], operand: str
) -> Callable[Concatenate[ArrayLike, P], Array]:
    return cast("Callable[..., Array]", _on_arrays(method, operand))


def _gradients(
    method: Callable[Concatenate[Graph, P], Value], *operands: str
) -> Callable[Concatenate[ArrayLike, P], tuple[Array, ...]]:
    return cast("Callable[..., tuple[Array, ...]]", _on_arrays(method, *operands, several=True))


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

activation_backward = _gradient(Graph.activation, "x")
conv2d_backward_data = _gradient(Graph.conv2d, "x")
conv2d_backward_filter = _gradient(Graph.conv2d, "filter")
dropout_backward = _gradient(Graph.dropout, "x")
gather_backward = _gradient(Graph.gather, "x")
gemm_backward_a = _gradient(Graph.gemm, "a")
gemm_backward_b = _gradient(Graph.gemm, "b")
pad_backward = _gradient(Graph.pad, "x")
pool2d_backward = _gradient(Graph.pool2d, "x")
resize_backward = _gradient(Graph.resize, "x")
softmax_backward = _gradient(Graph.softmax, "x")
transposed_conv2d_backward_data = _gradient(Graph.transposed_conv2d, "x")
transposed_conv2d_backward_filter = _gradient(Graph.transposed_conv2d, "filter")

batch_norm_backward = _gradients(Graph.batch_norm, "x", "scale", "shift")
binary_backward = _gradients(Graph.binary, "a", "b")
concat_backward = _gradients(Graph.concat, "inputs")
layer_norm_backward = _gradients(Graph.layer_norm, "x", "scale", "shift")


def bias_backward(gradient: ArrayLike) -> Array:
    """The gradient of a product's bias: the sum over all axes but the last."""
    array = as_array(gradient, "float32", "gradient")
    return reduce("sum", array, range(array.ndim - 1))
