"""Finding OpenCL devices, and opening one."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import itertools
import os
from typing import Literal, Union, cast

from . import _structs
from ._fields import Path, decode, encode_path
from ._library import LOGGER, c
from ._turns import Handle, Turns, opening_drivers
from .errors import ArgumentError, NoDeviceError

Precision = Literal["f32", "f16"]


@dataclasses.dataclass(frozen=True)
class Device:
    """What a driver reports of a device. Sizes are in bytes, and an unreported number is 0."""

    index: int
    name: str
    type: Literal["gpu", "cpu", "other"]
    family: str
    default: bool  # Cleat picks it unless told otherwise.
    problem: str | None  # Why Cleat cannot use it.
    compute_units: int
    global_memory: int
    max_work_group_size: int = dataclasses.field(repr=False)
    max_buffer_size: int = dataclasses.field(repr=False)
    local_memory: int = dataclasses.field(repr=False)
    vendor: str = dataclasses.field(repr=False)
    version: str = dataclasses.field(repr=False)
    driver_version: str = dataclasses.field(repr=False)
    integrated: bool = dataclasses.field(repr=False)


Selector = Union[str, int, Device, None]
_DISCOVERY = Turns()


def _list_devices() -> list[Device]:
    with opening_drivers():
        listing = Handle(c.device_list_create).owned(c.device_list_destroy)
    default = ctypes.c_int(-1)
    with contextlib.suppress(NoDeviceError):
        c.device_list_select(listing, None, ctypes.byref(default))
    found = []
    for index in itertools.count():
        address = c.device_list_device(listing, index)
        if not address:
            break
        found.append(_read_device(address, default=index == default.value))
    return found


def _read_device(address: int, *, default: bool) -> Device:
    info = _structs.DeviceInfo.from_address(address).as_dict()
    info["default"] = default
    return Device(**{field.name: info[field.name] for field in dataclasses.fields(Device)})


def devices() -> list[Device]:
    """Every OpenCL device. If there is none, `cleat doctor` says why."""
    return _DISCOVERY.run(_list_devices)


def _selector_text(device: Selector) -> str | None:
    if isinstance(device, Device):
        return str(device.index)
    return str(device) if isinstance(device, int) else device


class Context:
    """An open device, and the kernels compiled for it. Threads that share one take turns.

    `device` is an index, a Device, "gpu", "cpu" or part of a name. `precision="f16"` keeps weights
    and intermediate results as float16. The other options are those of cleat_context_desc.
    """

    def __init__(
        self,
        device: Selector = None,
        *,
        precision: Precision = "f32",
        family: str | None = None,
        cache_dir: Path | None = None,
        tuning_file: Path | None = None,
        max_buffer_size: int | None = None,
        max_launch_work: int | None = None,
        poison_memory: bool = False,
    ) -> None:
        desc = _structs.ContextDesc(
            device=_selector_text(device),
            precision=precision,
            family=family,
            cache_dir=None if cache_dir is None else encode_path(cache_dir),
            tuning_file=None if tuning_file is None else encode_path(tuning_file),
            max_buffer_size=max_buffer_size,
            max_launch_work=max_launch_work,
            poison_memory=poison_memory,
        )
        turns = self._turns = Turns()

        def destroy(address: int) -> None:
            turns.context = None
            c.context_destroy(address)

        def create() -> Handle:
            with opening_drivers():
                handle = Handle(c.context_create, ctypes.byref(desc)).owned(destroy, turns)
            turns.context = handle.address
            return handle

        self._handle = turns.run(create)
        self._asked_precision = precision
        self.family = decode(c.context_family(self._handle))
        unasked = not desc.device
        self.device = _read_device(c.context_device(self._handle), default=unasked)
        if unasked and self.device.type == "cpu" and not os.environ.get("CLEAT_DEVICE"):
            LOGGER.warning(
                'Cleat found no usable GPU, so it runs on the CPU "%s". `cleat doctor` says why, '
                'and device="cpu" or CLEAT_DEVICE=cpu silences this.',
                self.device.name,
            )

    @property
    def precision(self) -> Precision:
        """The one in use: "f16" gives way to "f32" if the driver turns out to get halves wrong."""
        return cast(Precision, _structs.Precision.names[c.context_precision(self._handle)])

    def __repr__(self) -> str:
        return f"<cleat.Context on {self.device.name!r}, {self.family}, {self.precision}>"


Place = Union[Context, str, int, Device, None]
_shared: dict[tuple[str | None, str], Context] = {}


def get_context(device: Place = None, precision: Precision | None = None) -> Context:
    """The context that a `device` argument means: itself, or the one that all share for it."""
    if isinstance(device, Context):
        if precision not in (None, device._asked_precision, device.precision):
            raise ArgumentError(f"the context's precision is {device.precision}, not {precision}")
        return device
    key = (_selector_text(device), precision or "f32")
    return _shared.get(key) or _shared.setdefault(
        key, Context(device, precision=precision or "f32")
    )
