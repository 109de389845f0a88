"""The table of optimisers: Keras's options and slots, under the trainer's names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import keras


@dataclass(frozen=True)
class Optimiser:
    name: str
    options: Mapping[str, str]  # The trainer's name for each of Keras's.
    slots: Mapping[str, str]  # The attribute in which Keras lists each of the trainer's.


ADAM = Optimiser(
    "adam",
    {"beta_1": "beta_1", "beta_2": "beta_2", "epsilon": "epsilon", "amsgrad": "amsgrad"},
    {"momentum": "_momentums", "velocity": "_velocities", "velocity_hat": "_velocity_hats"},
)

OPTIMISERS: dict[Any, Optimiser] = {
    keras.optimizers.SGD: Optimiser(
        "sgd", {"momentum": "momentum", "nesterov": "nesterov"}, {"momentum": "momentums"}
    ),
    keras.optimizers.RMSprop: Optimiser(
        "rmsprop",
        {"rho": "rho", "momentum": "momentum", "epsilon": "epsilon", "centered": "centred"},
        {
            "velocity": "_velocities",
            "momentum": "_momentums",
            "average_gradient": "_average_gradients",
        },
    ),
    keras.optimizers.Adam: ADAM,
    keras.optimizers.AdamW: ADAM,
}
# On the torch backend, each of those classes makes instances of a subclass.
OPTIMISERS |= {type(kind.__new__(kind)): row for kind, row in OPTIMISERS.items()}

CLIPPINGS = {"clipnorm": "norm", "global_clipnorm": "global_norm", "clipvalue": "value"}
COMMON_OPTIONS = ("learning_rate", "weight_decay", *CLIPPINGS)


def trainer_options(optimiser: Any) -> dict[str, Any]:
    row = OPTIMISERS[type(optimiser)]
    options = {ours: getattr(optimiser, theirs) for theirs, ours in row.options.items()}
    options |= {"optimiser": row.name, "weight_decay": optimiser.weight_decay or 0.0}
    for attribute, clipping in CLIPPINGS.items():
        if (limit := getattr(optimiser, attribute) or 0) > 0:
            return options | {"clipping": clipping, "clip": limit}
    return options


def index_of(optimiser: Any, weight: Any) -> int | None:
    """The weight's place among those that the optimiser was built for."""
    index: int | None = optimiser._trainable_variables_indices.get(optimiser._var_key(weight))
    return index


def is_decayed(optimiser: Any, weight: Any) -> bool:
    return index_of(optimiser, weight) is None or bool(optimiser._use_weight_decay(weight))


def slots_of(optimiser: Any, weight: Any) -> dict[str, Any]:
    index = index_of(optimiser, weight)
    lists = OPTIMISERS[type(optimiser)].slots.items()
    found = {slot: getattr(optimiser, attribute, None) for slot, attribute in lists}
    return {slot: each[index] for slot, each in found.items() if each and index is not None}


def rate_variable(optimiser: Any) -> Any:
    """The variable that holds the learning rate, or None if a schedule or a function gives it."""
    rate = optimiser._learning_rate
    return rate if isinstance(rate, keras.Variable) else None


def learning_rate(optimiser: Any, step: int) -> float:
    """The rate for a step that `optimiser.iterations` may not have reached yet."""
    schedule = optimiser._learning_rate
    if isinstance(schedule, keras.optimizers.schedules.LearningRateSchedule):
        rate = schedule(keras.ops.convert_to_tensor(step, optimiser.iterations.dtype))
    else:
        rate = optimiser.learning_rate
    return float(keras.ops.convert_to_numpy(rate))
