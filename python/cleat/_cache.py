"""Keeping the plans that were used last."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from .errors import DeviceMemoryError
from .plan import Plan

Key = TypeVar("Key")


def _bytes(plan: Plan) -> int:
    return plan.memory.scratch + plan.memory.inputs_outputs


class PlanCache(Generic[Key]):
    """Holds at most `limit` plans. All but the latest fit an eighth of the device's memory."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._plans: OrderedDict[Key, Plan] = OrderedDict()
        self._lock = threading.Lock()

    def plans(self) -> list[Plan]:
        with self._lock:
            return list(self._plans.values())

    def clear(self) -> None:
        with self._lock:
            self._plans.clear()

    def get(self, key: Key, create: Callable[[], Plan]) -> Plan:
        with self._lock:
            if key in self._plans:
                self._plans.move_to_end(key)
                return self._plans[key]
        try:
            plan = create()  # While the old plans live, since it can share their constants.
        except DeviceMemoryError:
            if not self._plans:
                raise
            self.clear()
            plan = create()
        room = plan.context.device.global_memory // 8 + _bytes(plan)
        with self._lock:
            plan = self._plans.setdefault(key, plan)
            while len(self._plans) > self._limit or sum(map(_bytes, self._plans.values())) > room:
                self._plans.popitem(last=False)
        return plan
