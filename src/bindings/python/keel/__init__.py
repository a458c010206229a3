"""Loads programs that Keel has saved, and calls them on NumPy, PyTorch, JAX and CuPy arrays.

hotspot = keel.load("hotspot.keel")
after = torch.from_dlpack(hotspot(360, temperature, power))
"""

from ._arrays import Array
from ._context import Context, Program, ValueInfo, default_context, load
from ._errors import ArithmeticError as ArithmeticError
from ._errors import (
    DeviceError,
    Error,
    FormatError,
    OutOfMemory,
    RequirementError,
    ShapeError,
    UsageError,
)
from ._errors import IndexError as IndexError

# Without the two errors that would hide Python's own.
__all__ = [
    "Array",
    "Context",
    "DeviceError",
    "Error",
    "FormatError",
    "OutOfMemory",
    "Program",
    "RequirementError",
    "ShapeError",
    "UsageError",
    "ValueInfo",
    "default_context",
    "load",
]
