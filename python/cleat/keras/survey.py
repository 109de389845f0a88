"""Finds all that Cleat cannot do for a model, before any of it is run."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import keras
from keras.src.models import Functional

from .._structs import MAX_RANK
from ..errors import UnsupportedError
from . import losses, optimisers
from .builder import REGULARISERS, penalties
from .layers import LAYERS, is_activation_layer, known_base
from .network import Call, Network, Slot, flatten, functional_of
from .operations import find_operation, is_basic_index, operation_config
from .tensors import DEVICE_TYPES

Task = Literal["fit", "evaluate", "predict"]

# Keras hands these options to a layer's variables, where they are checked.
VARIABLE_OPTIONS = ("_initializer", "_regularizer", "_constraint")
HARMLESS_METHODS = ("__init__", "get_config", "from_config", "compute_output_shape", "summary")
MODEL_METHODS = {
    "fit": "train_step compute_loss compute_metrics metrics get_metrics_result reset_metrics",
    "evaluate": "test_step compute_loss compute_metrics metrics get_metrics_result reset_metrics",
    "predict": "predict_step",
}


@functools.cache
def default_of(kind: type, option: str) -> Any:
    for base in kind.__mro__:
        parameter = inspect.signature(base.__init__).parameters.get(option)  # type: ignore[misc]
        if parameter is not None and parameter.default is not parameter.empty:
            return parameter.default
    return None


def layer_config(layer: Any, base: Any) -> dict[str, Any]:
    # A twin without initialisers, since a constant one would be written out number by number.
    twin = object.__new__(type(layer))
    vars(twin).update(vars(layer))
    vars(twin).update({name: None for name in vars(layer) if name.endswith(VARIABLE_OPTIONS)})
    config: dict[str, Any] = base.get_config(twin)
    return config


def overridden(thing: Any, base: type) -> list[str]:
    """The methods and properties of `base` that `thing` or its class replaces."""
    between = [kind for kind in type(thing).__mro__ if kind not in base.__mro__]
    names = [name for kind in between for name in vars(kind) if hasattr(base, name)]
    names += [name for name in ("call", "train_step", "test_step") if name in vars(thing)]
    return [name for name in names if name == "__call__" or not name.startswith("__")]


class Survey:
    """`signature` changes whenever the graph would, but for the values of variables."""

    def __init__(self, model: Any, task: Task) -> None:
        self.task = task
        self.signature: list[Any] = []
        self.network = Network(task == "fit")
        self._causes: dict[str, dict[str, None]] = {}
        if functional_of(model) is None:
            cause = "only Sequential and Functional models can be read"
            if isinstance(model, keras.Sequential):
                cause = "a Sequential model must have one input, so write this as a Functional one"
            self.refuse(f'model "{model.name}"', cause)
        else:
            self.network = flatten(model, task == "fit")
            self._model(model)
            self.network.models.clear()  # A session keeps the survey, but must let the model go.
        if task != "predict":
            self._losses(model)
            self._variables(model)
        if task == "fit":
            self._optimiser(model.optimizer)

    def refuse(self, thing: str, cause: str) -> None:
        self._causes.setdefault(cause, {})[thing] = None

    def merge(self, other: Survey) -> None:
        for cause, things in other._causes.items():
            self._causes.setdefault(cause, {}).update(things)

    def raise_problems(self, model: Any) -> None:
        if self._causes:
            lines = [f"  {', '.join(things)}: {cause}" for cause, things in self._causes.items()]
            raise UnsupportedError(
                f'cleat.keras.{self.task} cannot take the model "{model.name}":\n'
                + "\n".join(lines)
                + f"\nChange these, or use Keras's own {self.task}. Nothing was run."
            )

    def _options(
        self, thing: str, kind: type, config: Mapping[str, Any], known: Iterable[str]
    ) -> None:
        followed = {"name", "trainable", "dtype", *known}
        for option, value in config.items():
            if option in followed:
                continue
            default = default_of(kind, option)
            unset = value is None or (default is None and value in (False, {}))
            if not unset and value != default:
                self.refuse(thing, f"{option}={value!r} is not supported")
        self.signature.append(repr({k: v for k, v in config.items() if k != "learning_rate"}))

    def _limits(self, thing: str, operation: Any, limits: Mapping[str, Any]) -> bool:
        values = {option: getattr(operation, option, None) for option in limits}
        bad = [option for option, value in values.items() if not limits[option](value)]
        for option in bad:
            value = getattr(values[option], "__name__", values[option])
            self.refuse(thing, f"{option}={value!r} is not supported")
        return not bad

    def _model(self, model: Any) -> None:
        for each in self.network.models:
            base = keras.Sequential if isinstance(each, keras.Sequential) else Functional
            methods = ["call", "__call__", *(MODEL_METHODS[self.task].split() * (each is model))]
            for name in overridden(each, base):
                if name in methods:
                    self.refuse(f'model "{each.name}"', f"its own `{name}` cannot be read")
            self._side_effects(f'model "{each.name}"', each)
        for tensor in functional_of(model).inputs:
            if tensor.sparse or getattr(tensor, "ragged", False):
                self.refuse(f'input "{tensor.name}"', "sparse and ragged tensors are not supported")
            self._tensor(f'input "{tensor.name}"', Slot(tensor.dtype, len(tensor.shape)))
        for call in self.network.calls:
            self.signature.append((id(call.operation), call.training))
            if isinstance(call.operation, keras.Layer):
                self._layer(call)
            elif call.operation is not None:
                self._operation(call)

    def _tensor(self, thing: str, slot: Slot) -> None:
        if slot.rank > MAX_RANK:
            self.refuse(thing, f"a tensor may have at most {MAX_RANK} axes")
        if slot.dtype not in DEVICE_TYPES:
            self.refuse(thing, f"the type {slot.dtype} is not supported")

    def _side_effects(self, thing: str, layer: Any) -> None:
        if self.task == "predict":
            return
        if layer.activity_regularizer is not None:
            self.refuse(thing, "activity_regularizer is not supported")
        elif layer._losses:
            self.refuse(thing, "add_loss is not supported")

    def _layer(self, call: Call) -> None:
        layer = call.operation
        thing, base = f'layer "{layer.name}"', known_base(layer)
        for name in [*call.kwargs, *["after the first"] * (len(call.args) > 1)]:
            self.refuse(thing, f"the call argument {name} is not supported")
        self._side_effects(thing, layer)
        if layer.dtype_policy.name != "float32":
            self.refuse(thing, f"the dtype policy is {layer.dtype_policy.name}, not float32")
        else:
            self._tensor(thing, call.results[0])
        if base is None:
            self.refuse(thing, f"{type(layer).__name__} layers are not supported")
            return
        for name in overridden(layer, base):
            if name not in HARMLESS_METHODS:
                self.refuse(thing, f"{type(layer).__name__} has its own `{name}`")
        row = LAYERS[base]
        if self._limits(thing, layer, row.limits):
            self._options(thing, base, layer_config(layer, base), row.options.split())
            if is_activation_layer(getattr(layer, "activation", None)):
                self._layer(Call(layer.activation, (), {}, call.results))

    def _operation(self, call: Call) -> None:
        operation, kind = call.operation, type(call.operation)
        thing, row = f'operation "{operation.name}"', find_operation(operation)
        if row is None:
            self.refuse(thing, f"{kind.__name__} operations are not supported")
            return
        self._tensor(thing, call.results[0])
        self._limits(thing, operation, row.limits)
        self._options(thing, kind, operation_config(operation), row.options.split())
        arguments = [*call.args, *call.kwargs.values()]
        if any(isinstance(each, keras.Variable) for each in keras.tree.flatten(arguments)):
            self.refuse(thing, "a variable outside a layer is not supported")
        if kind.__name__ == "GetItem" and not is_basic_index(arguments[1]):
            self.refuse(thing, "an index may hold only numbers, slices, None and ...")

    def _losses(self, model: Any) -> None:
        given = [loss for loss in keras.tree.flatten(model.loss) if loss is not None]
        if not given:
            raise ValueError(f'model "{model.name}" has no loss: give one to `compile`')
        self.signature += [id(model._compile_loss), id(model._compile_metrics)]
        for loss in map(losses.as_object, given):
            thing = f'loss "{loss.name}"'
            if not losses.is_known(loss):
                self.refuse(thing, "the losses are the three cross-entropies, mse and mae")
                continue
            if loss.reduction not in losses.REDUCTIONS:
                self.refuse(thing, f"reduction={loss.reduction!r} is not supported")
            if loss.dtype != "float32":
                self.refuse(thing, f"its dtype is {loss.dtype}, not float32")
            self._options(thing, type(loss), loss._fn_kwargs, losses.OPTIONS)

    def _variables(self, model: Any) -> None:
        for variable in model.trainable_weights:
            thing, regulariser = f'weight "{variable.path}"', variable.regularizer
            if regulariser is None or type(regulariser) in REGULARISERS:
                self.signature.append(penalties(variable))
            else:
                name = getattr(regulariser, "__name__", type(regulariser).__name__)
                self.refuse(thing, f"the regularizer {name} is not L1, L2 or L1L2")
            if self.task == "fit" and variable.constraint is not None:
                name = getattr(variable.constraint, "__name__", type(variable.constraint).__name__)
                self.refuse(thing, f"the constraint {name} is not supported")

    def _optimiser(self, optimiser: Any) -> None:
        if optimiser is None:
            raise ValueError("the model has no optimizer: give one to `compile`")
        kind = type(optimiser)
        thing, row = f"optimizer {kind.__name__}", optimisers.OPTIMISERS.get(kind)
        if row is None:
            self.refuse(thing, "the optimizers are SGD, RMSprop, Adam and AdamW")
            return
        # A twin with a plain rate, since a schedule need not have a config.
        twin = object.__new__(kind)
        vars(twin).update(vars(optimiser), _learning_rate=0.0)
        known = [*optimisers.COMMON_OPTIONS, *row.options]
        self._options(thing, kind, twin.get_config(), known)
        self.signature.append(id(optimiser))
