"""Contexts, and the programs that are loaded into them."""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from . import _native
from ._arrays import DTYPES, Array, to_native
from ._errors import UsageError
from ._interrupts import Session

Path = str | os.PathLike[str]
Setting = bool | int | Path | Sequence[str] | Mapping[str, str | int]
ReportFormat = Literal["table", "json", "timeline"]
_REPORT_FORMATS = ("table", "json", "timeline")


def _c_text(text: Path) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise UsageError(f"{text!r} has a null character")
    return encoded


def _setting_text(value: Setting) -> Path:
    if isinstance(value, str | os.PathLike):
        return value
    if isinstance(value, Mapping):
        return ",".join(f"{name}={item}" for name, item in value.items())
    if not isinstance(value, Sequence):
        return str(value)
    if any(len(item.split()) > 1 for item in value):
        raise UsageError(f"an item of a list cannot have a space in it, as in {value!r}")
    return " ".join(value)


class ValueInfo(NamedTuple):
    """A parameter or a result. Compound elements make one for each of their numbers."""

    dtype: str
    rank: int
    is_array: bool


class Program:
    """What `load` gives. Any thread may call it."""

    def __init__(self, session: Session, native: _native.Program) -> None:
        self._session = session
        session.has_loops |= native.has_loops()
        self._native = native
        parameters, results, self._text = native.signature()
        self.parameters = tuple(
            ValueInfo(DTYPES[kind], rank, is_array) for kind, rank, is_array in parameters
        )
        self.results = tuple(
            ValueInfo(DTYPES[kind], rank, is_array) for kind, rank, is_array in results
        )

    def __call__(self, *arguments: object) -> Any:
        """Gives an `Array`, a number for a scalar, and a tuple for several results.

        An array must have the parameter's dtype and rank. It may be changed once the call has
        returned or, if the context has a `cuda_stream`, by later work on that stream.
        """
        if len(arguments) != len(self.parameters):
            raise UsageError(
                f"{self!r} takes {len(self.parameters)} arguments, and got {len(arguments)}"
            )
        given = [
            to_native(self._session, x, kind.dtype)
            for x, kind in zip(arguments, self.parameters, strict=True)
        ]
        made = self._session.wait_for(lambda stop: self._native.call(given, stop))
        arrays = (Array(self._session, native) for native in made)
        results = [
            x if kind.is_array else x.numpy().item()
            for x, kind in zip(arrays, self.results, strict=True)
        ]
        return results[0] if len(results) == 1 else tuple(results)

    def explain(self) -> str:
        """The kernels, what was fused into each, the buffers and the source lines."""
        return self._session.wait_for(lambda _: self._native.explain()).decode(errors="replace")

    def __repr__(self) -> str:
        return f"keel.Program{self._text}"


class Context:
    """A device with its kernels and memory.

    The settings are the fields of C++'s `keel::Config`, as in
    `Context("cuda", profile=True, sizes={"group_size": 128})`.
    `None` leaves one unset.
    `cuda_stream` is a stream's handle, such as `torch.cuda.current_stream().cuda_stream`. Calls
    then do not wait for the GPU, and other streams must be ordered by that one.
    """

    def __init__(
        self, device: str = "", *, cuda_stream: int | None = None, **settings: Setting | None
    ) -> None:
        texts = [
            (name, _c_text(_setting_text(value)))
            for name, value in {"device": device, **settings}.items()
            if value is not None
        ]
        self._native = _native.Context.open(texts, cuda_stream)
        self._session = Session(self._native, cuda_stream)

    @property
    def device(self) -> str:
        """Such as `cuda:0`."""
        return self._native.device()

    def load(self, path: Path) -> Program:
        """Reads what `keel::Function::save` wrote."""
        native = self._session.wait_for(lambda _: self._native.load(_c_text(path)))
        return Program(self._session, native)

    def sync(self) -> None:
        """Waits for the device, and raises the first of this thread's errors that no read has."""
        self._session.wait_for(lambda _: self._native.sync())
        # Errors are kept by thread, and the line above may report only the worker's.
        self._native.sync()

    def report(self, format: ReportFormat = "table") -> str:
        """The runs of each kernel and, with `profile=True`, their times and those of the copies."""
        if format not in _REPORT_FORMATS:
            raise UsageError(
                f"there is no report format {format!r}; there are {', '.join(_REPORT_FORMATS)}"
            )
        text = self._session.wait_for(lambda _: self._native.report(_REPORT_FORMATS.index(format)))
        return text.decode(errors="replace")

    def pause_profiling(self) -> None:
        self._native.pause_profiling()

    def resume_profiling(self) -> None:
        self._native.resume_profiling()

    def clear_profile(self) -> None:
        self._native.clear_profile()

    def clear_caches(self) -> None:
        """Drops kernels from memory, and gives unused blocks back to the device."""
        self._session.wait_for(lambda _: self._native.clear_caches())


@functools.cache
def default_context() -> Context:
    """The context of `load`, made on first use from the `KEEL_*` variables."""
    return Context()


def load(path: Path) -> Program:
    """`Context.load` on the default context."""
    return default_context().load(path)
