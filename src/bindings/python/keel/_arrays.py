"""Keel's arrays, and the way into them from numbers, NumPy and DLPack."""

import functools
import importlib
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._errors import UsageError
from ._interrupts import Session, T

# In the order of the C API's types.
DTYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64"),
)

# As DLPack numbers them.
_CPU, _CUDA, _CUDA_MANAGED = 1, 2, 13
_LEGACY_STREAM, _PER_THREAD_STREAM, _NO_STREAM = 1, 2, -1
_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
_BFLOAT_CODE = 4
_DLPACK_VERSION = (1, 0)


@functools.cache
def _numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        try:
            importlib.import_module("ml_dtypes")  # It makes the name known to NumPy.
        except ImportError:
            name = "float32"
    return np.dtype(name)


class Array:
    """An array on the host or a device, for `numpy()` or any library's `from_dlpack`.

    Reading it waits for the device, and raises any error that its computation met.
    """

    def __init__(self, session: Session, native: _native.Array) -> None:
        self._session = weakref.ref(session)  # An array may outlive its context and stream.
        self._native = native
        kind, self._shape, self._cuda_device = native.describe()
        self._type = DTYPES[kind]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of `numpy()`. NumPy's `bfloat16` is in `ml_dtypes`; without it, `float32` serves."""
        return _numpy_dtype(self._type)

    def numpy(self) -> npt.NDArray[Any]:
        """A copy on the host."""
        widens = self._type == "bfloat16" and self.dtype == np.float32
        values = np.empty(self.shape, np.uint16 if widens else self.dtype)
        self._wait_for(lambda: self._native.read(values.ctypes.data, values.nbytes))
        if widens:
            return np.asarray(values.astype(np.uint32) << np.uint32(16)).view(np.float32)
        return values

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
        """The elements, which may be written to. They are copied if anything else holds them."""
        on_host = dl_device == (_CPU, 0)
        if not on_host and dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(
                f"an array on DLPack's device {self.__dlpack_device__()} can go there or to the "
                f"host, and not to {dl_device}"
            )
        # With no stream, the host waits. Another thread's per-thread stream would be the wrong one.
        ordered = None if stream in (_NO_STREAM, _PER_THREAD_STREAM) else stream
        is_versioned = max_version is not None and max_version[0] >= _DLPACK_VERSION[0]
        try:
            return self._wait_for(
                lambda: self._native.to_capsule(ordered, is_versioned, copy, on_host)
            )
        except UsageError as error:
            raise BufferError(str(error)) from None

    def __repr__(self) -> str:
        return f"keel.Array({self._type}, shape={self.shape})"

    def _wait_for(self, read: Callable[[], T]) -> T:
        session = self._session()
        return session.wait_for(lambda _: read()) if session else read()


def from_numpy(context: _native.Context, given: npt.NDArray[Any]) -> _native.Array:
    """Shares the elements, unless they have gaps, or are unaligned or in the other byte order."""
    code = _TYPE_CODES.get(given.dtype.kind)
    if code is None and given.dtype.name == "bfloat16":
        code = _BFLOAT_CODE
    if code is None:
        raise UsageError(
            f"Keel cannot use an array of {given.dtype}; give an array for each of its fields"
        )
    if type(given) is not np.ndarray and np.ma.is_masked(given):
        raise UsageError(
            "Keel has no masks, and would use the masked elements of this array; "
            "give its `filled(value)` or its `compressed()`"
        )
    values = np.require(given, given.dtype.newbyteorder("="), ["C", "A"])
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


def from_dlpack(session: Session, producer: Any) -> _native.Array:
    """On CUDA, the producer makes the named stream wait, or the default one, which Keel follows."""
    on_cuda = producer.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED)
    options = {"stream": session.cuda_stream or _LEGACY_STREAM} if on_cuda else {}
    try:
        capsule = producer.__dlpack__(max_version=_DLPACK_VERSION, **options)
    except TypeError:  # The producer is from before DLPack 1.
        capsule = producer.__dlpack__(**options)
    return session.native.from_capsule(capsule)


def to_native(session: Session, value: object, dtype: str) -> _native.Array:
    """`dtype` is for a number, which has no type of its own."""
    if isinstance(value, Array):
        return value._native
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | int | float):
        return from_number(session.native, value, dtype)
    if isinstance(value, np.ndarray):
        return from_numpy(session.native, value)
    if hasattr(value, "__dlpack__"):
        return from_dlpack(session, value)
    raise UsageError(
        f"Keel takes numbers, and arrays of NumPy or with DLPack, and got a {type(value).__name__}"
    )
