"""The errors of keel/error.hpp. One that Python has too derives from Python's as well."""

import builtins
from typing import NoReturn


class Error(Exception):
    """The base of every error that Keel reports."""


class UsageError(Error):
    """An argument or a setting that cannot be used."""


class ShapeError(Error):
    """Extents that do not fit the operation."""


class IndexError(Error, builtins.IndexError):
    """An index, slice or target outside its array."""


class ArithmeticError(Error, builtins.ArithmeticError):
    """An integer divided by zero."""


class RequirementError(Error):
    """A `require` whose condition was false."""


class FormatError(Error):
    """A file that is missing, damaged or of another kind."""


class OutOfMemory(Error, MemoryError):  # noqa: N818 - as in C++
    """An array that does not fit on the host or the device."""


class DeviceError(Error):
    """A device that is absent, or whose driver failed."""


_BY_STATUS: dict[int, type[Error]] = {
    1: UsageError,
    2: ShapeError,
    3: IndexError,
    4: ArithmeticError,
    5: RequirementError,
    6: FormatError,
    7: OutOfMemory,
    8: DeviceError,
}


def fail(status: int, message: bytes) -> NoReturn:
    """Raises the error for a status of the C API."""
    raise _BY_STATUS.get(status, Error)(message.decode(errors="replace"))
