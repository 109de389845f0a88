"""Python values as C values. Left to itself, ctypes wraps integers round and cuts strings short."""

from __future__ import annotations

import ctypes
import math
import numbers
import operator
import os
from collections.abc import Iterable
from typing import Any, ClassVar, Union

from .errors import ArgumentError

Path = Union[str, "os.PathLike[str]"]
_FLOAT_MAX = 3.4028235677973366e38  # From here on, a float32 is infinite.


class Choice(ctypes.c_int):
    """A C enum. Its members are `prefix` and each of `names` in capitals, and count from 0."""

    prefix: ClassVar[str]
    names: ClassVar[tuple[str, ...]]


class Struct(ctypes.Structure):
    """A C struct that checks what it is given. None leaves a field at zero."""

    def __init__(self, **fields: Any) -> None:
        super().__init__()
        kinds = {field[0]: field[1] for field in self._fields_}
        if "struct_size" in kinds:
            self.struct_size = ctypes.sizeof(self)
        for name, value in fields.items():
            if value is not None:
                setattr(self, name, convert(value, kinds[name], name))

    def as_dict(self) -> dict[str, Any]:
        names = (field[0] for field in self._fields_ if field[0] != "struct_size")
        return {name: _plain(getattr(self, name)) for name in names}


def _plain(value: Any) -> Any:
    if isinstance(value, Choice):
        return value.names[value.value]
    return decode(value) if isinstance(value, bytes) else value


def decode(text: bytes | None) -> str:
    return (text or b"").decode("utf-8", "replace")


def encode(text: str, name: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a string, not {type(text).__name__}")
    if "\0" in text:
        raise ArgumentError(f"{name} must not hold a null character")
    return text.encode("utf-8", "surrogateescape")


def encode_path(path: Path) -> bytes:
    """A path as the C library takes it: UTF-8 on Windows, and elsewhere the system's own bytes."""
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ArgumentError("a path must not hold a null character")
    return encoded


def integer(value: Any, name: str, kind: Any = ctypes.c_int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} takes whole numbers, not {value!r}") from None
    if kind(number).value != number:
        raise ArgumentError(f"{name} cannot be {number}: that is out of range")
    return number


def real(value: Any, name: str, kind: Any = ctypes.c_double) -> float:
    if isinstance(value, (str, bytes)) or not hasattr(value, "__float__"):
        raise TypeError(f"{name} takes a number, not {value!r}")
    number = float(value)
    if kind is ctypes.c_float and math.isfinite(number) and abs(number) >= _FLOAT_MAX:
        raise ArgumentError(f"{name} cannot be {number}: that is too large for float32")
    return number


def integers(values: int | Iterable[int], name: str) -> tuple[int, ...]:
    """A sequence of C ints, for which a lone one may stand."""
    several = values if isinstance(values, Iterable) else (values,)
    return tuple(integer(value, name) for value in several)


def nonzero(value: Any, name: str) -> Any:
    """For a field in which the C library would take 0 to mean its default."""
    if value == 0:
        raise ArgumentError(f"{name} must not be 0")
    return value


def pair(values: int | Iterable[int], name: str) -> tuple[int, ...]:
    """A height and a width, neither of them 0. One number serves as both."""
    both = integers(values, name) * (2 if isinstance(values, numbers.Integral) else 1)
    if len(both) != 2:
        raise ArgumentError(f"{name} takes one number, or a height and a width, not {values!r}")
    return tuple(nonzero(value, name) for value in both)


def _choose(value: Any, kind: type[Choice], name: str) -> int:
    if value not in kind.names:
        raise ArgumentError(f"{name} cannot be {value!r}: choose from {', '.join(kind.names)}")
    return kind.names.index(value)


def _array(values: Any, kind: Any, name: str) -> Any:
    items = [convert(value, kind._type_, name) for value in values]
    if len(items) > kind._length_:
        raise ArgumentError(f"{name} takes at most {kind._length_} numbers, not {len(items)}")
    return kind(*items)


def convert(value: Any, kind: Any, name: str) -> Any:
    """`value` as ctypes takes it for the C type `kind`. `name` is for messages."""
    if isinstance(value, kind) or kind is ctypes.c_void_p:
        return value
    if kind is ctypes.c_char_p:
        return value if isinstance(value, bytes) else encode(value, name)
    if kind is ctypes.c_bool:
        if value not in (False, True):
            raise TypeError(f"{name} takes True or False, not {value!r}")
        return bool(value)
    if kind in (ctypes.c_float, ctypes.c_double):
        return real(value, name, kind)
    if issubclass(kind, Choice):
        return _choose(value, kind, name)
    if issubclass(kind, ctypes.Array):
        return _array(value, kind, name)
    if hasattr(kind, "contents"):
        return ctypes.pointer(kind._type_(convert(value, kind._type_, name)))
    return integer(value, name, kind)
