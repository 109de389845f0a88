"""Keras's variables inside one graph: as weights to train, as other states, or as constants."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from .tensors import Scope, Tensor

COUNTER = "dropout counter"
REGULARISERS = (keras.regularizers.L1, keras.regularizers.L2, keras.regularizers.L1L2)


@dataclass(frozen=True)
class State:
    """A variable that steps change. Every other is a constant, which can be folded and packed."""

    variable: Any
    name: str  # The trainer's for it.
    trained: bool
    decayed: bool = False


def penalties(variable: Any) -> dict[str, float]:
    return {name: float(getattr(variable.regularizer, name, 0)) for name in ("l1", "l2")}


def penalty(variables: Sequence[Any]) -> float:
    """What the regularisers of constants add to a loss."""
    total = 0.0
    for variable in variables:
        if variable.regularizer is not None:
            factors, size = penalties(variable), np.abs(variable.numpy(), dtype=np.float64)
            total += float(factors["l1"] * size.sum() + factors["l2"] * np.square(size).sum())
    return total


class Builder(Scope):
    def __init__(self, states: Mapping[int, State], moving_layers: Sequence[Any]) -> None:
        """`states` go by their variables' ids. A layer is listed each time it moves its own."""
        super().__init__()
        self.training = False  # The mode of the layer at hand.
        self._states = states
        self._moves = Counter(map(id, moving_layers))
        self._first: dict[int, Tensor] = {}
        self._assigned: dict[int, Tensor] = {}
        self._counter: Tensor | None = None
        self._dropouts = 0

    def weight(self, variable: Any, shape: Sequence[int] | None = None) -> Tensor:
        key = id(variable)
        shape = tuple(variable.shape if shape is None else shape)
        if key not in self._first:
            array, state = variable.numpy().reshape(shape), self._states.get(key)
            if state is None:
                value = self.graph.constant(array)
            elif state.trained:
                l1, l2 = penalties(variable).values()
                undecayed = not state.decayed
                value = self.graph.weight(array, state.name, undecayed=undecayed, l1=l1, l2=l2)
            else:
                value = self.graph.state(array, name=state.name)
            self._first[key] = Tensor(self, value)
        return self._assigned.get(key, self._first[key]).reshape(*shape)

    def optional(self, variable: Any) -> Tensor | None:
        return None if variable is None else self.weight(variable)

    def is_shared(self, layer: Any) -> bool:
        return self._moves[id(layer)] > 1

    def assign(self, variable: Any, value: Tensor) -> None:
        self._assigned[id(variable)] = value

    def finish(self) -> None:
        for key, value in self._assigned.items():
            self.graph.update(self._first[key].value, value.value)

    def counter(self) -> Tensor:
        if self._counter is None:
            self._counter = Tensor(self, self.graph.counter(COUNTER))
        return self._counter

    def next_seed(self, seed: int | None) -> int:
        """A seed for one call of a dropout layer, which differs from those of the others."""
        self._dropouts += 1
        return (seed or 0) % 2**32 << 32 | self._dropouts
