"""Ctrl-C during a native call.

Python raises `KeyboardInterrupt` only on the main thread, and only while that runs Python code or
waits for a lock. So the main thread hands a call that may be long to a worker thread, and waits.
If the wait is interrupted it asks the call to stop, which loops do between their rounds.
"""

import functools
import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from . import _native

T = TypeVar("T")

# A call that has not stopped by then is inside one long kernel, and is left to finish by itself.
_SECONDS_TO_STOP = 0.5

# A signal that another thread has taken does not end the main thread's wait.
_SECONDS_TO_POLL = 0.1


class _Job(Generic[T]):
    """It holds all that the call uses, so the call may outlive the wait for it."""

    def __init__(self, call: Callable[[_native.Stop], T]) -> None:
        self._call = call
        self._results: list[T] = []
        self._errors: list[BaseException] = []
        self.stop = _native.Stop()
        self.has_ended = False
        self.running = threading.Lock()
        self.running.acquire()

    def run(self) -> None:
        try:
            self._results.append(self._call(self.stop))
        except BaseException as error:
            self._errors.append(error)
        del self._call
        self.has_ended = True
        self.running.release()

    def take_result(self) -> T:
        if self._errors:
            raise self._errors.pop()
        return self._results.pop()


_Jobs = queue.SimpleQueue[Callable[[], None] | None]
_idle_workers: list[_Jobs] = []
os.register_at_fork(after_in_child=_idle_workers.clear)


def _serve(jobs: _Jobs) -> None:
    while job := jobs.get():
        job()
        del job


def _take_worker() -> _Jobs | None:
    """None where no worker is needed, or none can run."""
    if threading.current_thread() is not threading.main_thread() or sys.is_finalizing():
        return None
    if _idle_workers:
        return _idle_workers.pop()
    jobs: _Jobs = queue.SimpleQueue()
    try:
        threading.Thread(target=_serve, args=(jobs,), name="keel", daemon=True).start()
    except RuntimeError:  # The interpreter is shutting down, or may have no more threads.
        return None
    return jobs


def interruptibly(call: Callable[[_native.Stop | None], T]) -> T:
    """The result of `call`, unless a signal's handler raises first."""
    worker = _take_worker()
    if worker is None:
        return call(None)
    job = _Job(call)
    try:
        worker.put(job.run)
        while not job.running.acquire(timeout=_SECONDS_TO_POLL):
            pass
    except BaseException:
        job.stop.request()
        if not job.has_ended:
            job.running.acquire(timeout=_SECONDS_TO_STOP)
        raise
    finally:
        if job.has_ended:
            _idle_workers.append(worker)
        else:
            worker.put(None)
    return job.take_result()


class Session:
    """A native context, as its programs and their results share it."""

    def __init__(self, native: _native.Context, cuda_stream: int | None) -> None:
        self.native = native
        self.cuda_stream = cuda_stream
        self.has_loops = False  # Until it has, calls are spared the way through another thread.

    def wait_for(self, call: Callable[[_native.Stop | None], T]) -> T:
        """Makes a native call that may wait for the device, or for another call."""
        return interruptibly(functools.partial(self._make, call)) if self.has_loops else call(None)

    def _make(self, call: Callable[[_native.Stop | None], T], stop: _native.Stop | None) -> T:
        """Binds `self`, so an interrupted call keeps the context alive, and exit need not wait."""
        return call(stop)
