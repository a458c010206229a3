"""Keel's arrays, and the way into them from numbers, NumPy and DLPack."""

from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._errors import UsageError

# In the order of the C API's types.
DTYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64"),
)

# As DLPack numbers them.
_CPU, _CUDA, _CUDA_MANAGED = 1, 2, 13
_LEGACY_STREAM, _NO_STREAM = 1, -1
_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
_BFLOAT_CODE = 4


class Array:
    """An immutable array on the host or a device, for `numpy()` or any library's `from_dlpack`.

    Reading it waits for the device, and raises any error that its computation met.
    """

    def __init__(self, native: _native.Array) -> None:
        self._native = native
        self._type, self._shape, self._cuda_device = native.describe()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._shape)

    @property
    def dtype(self) -> str:
        """As NumPy and PyTorch name it, such as `float32`."""
        return DTYPES[self._type]

    def numpy(self) -> npt.NDArray[Any]:
        """A copy on the host. NumPy has no `bfloat16`, so that becomes `float32`."""
        is_bfloat = self.dtype == "bfloat16"
        values = np.empty(self.shape, np.uint16 if is_bfloat else self.dtype)
        self._native.read(values.ctypes.data, values.nbytes)
        return (
            np.asarray(values.astype(np.uint32) << np.uint32(16)).view(np.float32)
            if is_bfloat
            else values
        )

    def __array__(
        self, dtype: npt.DTypeLike | None = None, copy: bool | None = None
    ) -> npt.NDArray[Any]:
        if copy is False:
            raise ValueError(
                "this makes a copy; numpy.from_dlpack shares an array that is on the host"
            )
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CUDA, self._cuda_device) if self._cuda_device >= 0 else (_CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The elements where they are, which must not be written to."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(
                "a Keel array is shared only where it is; `numpy` copies it to the host"
            )
        return self._native.to_capsule(None if stream in (None, _NO_STREAM) else stream)

    def __repr__(self) -> str:
        return f"keel.Array({self.dtype}, shape={self.shape})"


def from_numpy(context: _native.Context, given: npt.NDArray[Any]) -> _native.Array:
    """Shares the elements, unless they have gaps, or are unaligned or in the other byte order."""
    if given.dtype.kind not in _TYPE_CODES:
        raise UsageError(
            f"Keel cannot use an array of {given.dtype}; give an array for each of its fields"
        )
    values = np.require(given, given.dtype.newbyteorder("="), ["C", "A"])
    code = _TYPE_CODES[values.dtype.kind]
    return context.from_host(
        values.ctypes.data, code, 8 * values.itemsize, list(given.shape), values
    )


def from_number(context: _native.Context, number: bool | int | float, dtype: str) -> _native.Array:
    """A floating type takes the nearest value, and any other only a value that it has."""
    if dtype == "bfloat16":
        bits = int(np.float32(number).view(np.uint32))
        rounded = np.array(
            0x7FC0 if number != number else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16, np.uint16
        )
        return context.from_host(rounded.ctypes.data, _BFLOAT_CODE, 16, [], rounded)
    if dtype == "bool":
        fits = isinstance(number, bool)
    elif "int" in dtype:
        fits = isinstance(number, int) and np.iinfo(dtype).min <= number <= np.iinfo(dtype).max
    else:
        fits = True
    if not fits:
        raise UsageError(f"{number!r} is not a value of {dtype}")
    return from_numpy(context, np.array(number, dtype))


def from_dlpack(context: _native.Context, producer: Any) -> _native.Array:
    """On CUDA, the producer makes the context's stream wait for the elements."""
    if producer.__dlpack_device__()[0] not in (_CUDA, _CUDA_MANAGED):
        return context.from_capsule(producer.__dlpack__())
    return context.from_capsule(producer.__dlpack__(stream=context.cuda_stream() or _LEGACY_STREAM))


def to_native(context: _native.Context, value: object, dtype: str) -> _native.Array:
    """`dtype` is for a number, which has no type of its own."""
    if isinstance(value, Array):
        return value._native
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | int | float):
        return from_number(context, value, dtype)
    if isinstance(value, np.ndarray):
        return from_numpy(context, value)
    if hasattr(value, "__dlpack__"):
        return from_dlpack(context, value)
    raise UsageError(
        f"Keel takes numbers, and arrays of NumPy or with DLPack, and got a {type(value).__name__}"
    )
