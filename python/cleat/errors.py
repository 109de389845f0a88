"""One exception for each status of the C library. Each carries the library's message."""

from __future__ import annotations


class Error(Exception):
    """The base of all Cleat's exceptions."""


class ArgumentError(Error, ValueError):
    """The call is wrong: shapes that do not fit, or a value out of range."""


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, but Cleat cannot do it."""


class FileError(Error, OSError):
    """A file is missing, unreadable, damaged or of the wrong kind."""


class NoDeviceError(Error, RuntimeError):
    """There is no usable OpenCL device, or none matches the selector."""


class HostMemoryError(Error, MemoryError):
    """The host's memory ran out."""


class DeviceMemoryError(Error, MemoryError):
    """The work does not fit the device's memory."""


class CompilerError(Error, RuntimeError):
    """The driver's compiler rejected every variant of a kernel."""


class DriverError(Error, RuntimeError):
    """An OpenCL call or a launch failed."""


class RangeError(Error, ArithmeticError):
    """A run met a number that it cannot work with, such as a loss that is not finite."""


BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: UnsupportedError,
    3: FileError,
    4: NoDeviceError,
    5: HostMemoryError,
    6: DeviceMemoryError,
    7: CompilerError,
    8: DriverError,
    9: RangeError,
}
