"""Loads programs that Keel has saved, and calls them on NumPy, PyTorch, JAX and CuPy arrays.

hotspot = keel.load("hotspot.keel")
after = torch.from_dlpack(hotspot(360, temperature, power))
"""

from ._arrays import Array
from ._context import Context, Program, ValueType, default_context, load
from ._errors import (
    ArithmeticError,
    DeviceError,
    Error,
    FormatError,
    IndexError,
    OutOfMemory,
    RequirementError,
    ShapeError,
    UsageError,
)

__all__ = [
    "ArithmeticError",
    "Array",
    "Context",
    "DeviceError",
    "Error",
    "FormatError",
    "IndexError",
    "OutOfMemory",
    "Program",
    "RequirementError",
    "ShapeError",
    "UsageError",
    "ValueType",
    "default_context",
    "load",
]
