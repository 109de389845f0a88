"""Describing tensors, and turning what a caller has into the dense arrays that C reads."""

from __future__ import annotations

import ctypes
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _structs
from ._fields import Struct, decode, integers
from .errors import ArgumentError, UnsupportedError

Array = NDArray[Any]
_DTYPES = _structs.Dtype.names
_NEAREST_DTYPES = {"float64": "float32", "uint16": "int32", "uint32": "int64", "uint64": "int64"}


class Quantisation(NamedTuple):
    """An integer q stands for the real number (q - zero_point) * scale."""

    scale: float
    zero_point: int = 0


@dataclasses.dataclass(frozen=True)
class TensorInfo:
    """An input, an output or a variable. `dtype` is `object` for a type that Cleat cannot hold."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    quantisation: Quantisation | None = None


def read_shape(shape: Struct) -> tuple[int, ...]:
    return tuple(shape.dims[: shape.rank])


def read_info(address: int) -> TensorInfo:
    desc = _structs.TensorDesc.from_address(address)
    dtype = _DTYPES[desc.dtype.value] if desc.dtype.value < len(_DTYPES) else "object"
    scale, zero_point = desc.quantisation.scale, desc.quantisation.zero_point
    quantisation = Quantisation(scale, zero_point) if scale else None
    return TensorInfo(decode(desc.name), read_shape(desc.shape), np.dtype(dtype), quantisation)


def read_infos(get: Callable[..., int], owner: object, count: int) -> tuple[TensorInfo, ...]:
    return tuple(read_info(get(owner, index)) for index in range(count))


def c_shape(shape: int | Iterable[int]) -> Struct:
    dims = integers(shape, "a shape")
    if len(dims) > _structs.MAX_RANK:
        raise UnsupportedError(f"the shape {dims} has more than {_structs.MAX_RANK} axes")
    return _structs.Shape(rank=len(dims), dims=dims)


def c_quantisation(quantisation: tuple[float, int] | None) -> Struct | None:
    if quantisation is None:
        return None
    scale, zero_point = quantisation
    return _structs.Quantisation(scale=scale, zero_point=zero_point)


def c_tensor(
    shape: Iterable[int],
    dtype: DTypeLike,
    name: str | None,
    quantisation: tuple[float, int] | None = None,
    data: Array | None = None,
) -> Struct:
    """A descriptor that points into `data`, which the caller keeps alive."""
    return _structs.TensorDesc(
        name=name,
        dtype=np.dtype(dtype).name,
        shape=c_shape(shape),
        data=None if data is None else data.ctypes.data,
        quantisation=c_quantisation(quantisation),
    )


def _numbers(data: ArrayLike, what: str) -> Array:
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ArgumentError(f"{what} is not an array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ArgumentError(f"{what} must hold real numbers, not {array.dtype}")
    return array


def _cast(array: Array, dtype: np.dtype[Any], what: str) -> Array:
    with np.errstate(all="ignore"):
        result = array.astype(dtype, order="C")
        if array.dtype.kind == dtype.kind == "f":
            lost = np.isinf(result) & np.isfinite(array)
        else:
            lost = (result != array) | (result.astype(array.dtype) != array)
    if lost.any():
        raise ArgumentError(
            f"{what} must be {dtype}, which cannot hold its {array.dtype} value {array[lost][0]}: "
            "scale, round or convert the array first"
        )
    return result


def as_array(data: ArrayLike, dtype: DTypeLike | None, what: str) -> Array:
    """A dense array of `dtype`, by default the nearest that Cleat has. It is copied only at need.

    Floats are rounded to a narrower float. Any other change of a value is refused.
    """
    array = _numbers(data, what)
    if dtype is None:
        dtype = _NEAREST_DTYPES.get(array.dtype.name, array.dtype.name)
        # Python's integers have no width, and some devices have no int64.
        untyped = not hasattr(data, "dtype") and array.dtype.kind == "i"
        if untyped and np.array_equal(array, array.astype(np.int32)):
            dtype = "int32"
    wanted = np.dtype(dtype).newbyteorder("=")
    if array.dtype == wanted and array.flags.c_contiguous and array.flags.aligned:
        return array
    rounds = array.dtype.itemsize == 8 and array.dtype.kind != "f"  # NumPy calls float64 safe.
    if np.can_cast(array.dtype, wanted) and not rounds:
        return array.astype(wanted, order="C")
    return _cast(array, wanted, what)


def fitted(data: ArrayLike, info: TensorInfo, what: str) -> Array:
    array = as_array(data, info.dtype, what)
    if array.shape != info.shape:
        raise ArgumentError(f"{what} must have the shape {info.shape}, not {array.shape}")
    return array


def input_labels(infos: Sequence[TensorInfo], given: int) -> list[str]:
    """What messages call each input, once `given` proves to be their number."""
    if given != len(infos):
        raise ArgumentError(f"give one array for each input: {len(infos)}, not {given}")
    return [f'input {i} "{it.name}"' if it.name else f"input {i}" for i, it in enumerate(infos)]


def pointers(arrays: Sequence[Array]) -> Any:
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
