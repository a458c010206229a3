"""The peers in Python: torch.compile and JAX.

keel-bench starts `peer.py torch|jax cuda|cpu`, and sends one JSON request a line. So these peers
get the inputs, the checks and the interleaved timing of those in C++; see job.hpp.
"""

import gc
import json
import os
import sys
import time

try:
    import irregular
    import named
    import numpy as np
    import primitives
    import programs
    from frameworks import Array, Call, Framework, Jax, Job, Torch
except ImportError as error:
    sys.exit(f"no peers in Python: {error}")

VERSIONS = primitives.VERSIONS | irregular.VERSIONS | named.VERSIONS | programs.VERSIONS


def wait_until_idle() -> None:
    """JAX frees its temporaries after it has answered, on a core that the next side needs."""
    pause = 0.01
    for _ in range(100):
        used = time.process_time()
        time.sleep(pause)
        if time.process_time() - used < pause / 10:
            return


class Peer:
    """Answers keel-bench's requests: a method for each."""

    def __init__(self, framework: Framework) -> None:
        self.framework = framework
        self.call: Call = tuple
        self.arrays: dict[str, Array] = {}

    def version(self) -> str:
        return self.framework.version

    def receive(self, name: str, element: str, count: int) -> None:
        """Takes an array of the next job, whose bytes follow the request."""
        data = sys.stdin.buffer.read(count * np.dtype(element).itemsize)
        self.arrays[name] = np.frombuffer(data, element)

    def start(self, name: str, rows: int, columns: int, count: int) -> bool:
        """Makes the inputs. False for a job that this framework has no version of."""
        job, self.arrays = Job(rows, columns, count, self.arrays), {}
        try:
            ways = VERSIONS[name](self.framework, job) if name in VERSIONS else []
            if ways:
                self.call = ways[0] if len(ways) == 1 else self.fastest(name, ways)
        except Exception:
            self.stop()
            raise
        return bool(ways)

    def fastest(self, name: str, ways: list[Call]) -> Call:
        seconds = {}
        for number, way in enumerate(ways):
            self.call = way
            try:
                self.time(1)
                seconds[number] = min(self.time(1), self.time(1))
            except Exception as error:
                print(f"{name}: way {number} of the peer failed: {error!r}", file=sys.stderr)
        if not seconds:
            raise RuntimeError("every way failed")
        return ways[min(seconds, key=seconds.__getitem__)]

    def sample(self, places: list[tuple[int, int]]) -> list[float]:
        values = {}
        for k, array in enumerate(self.call()):
            indices = [index for result, index in places if result == k]
            for index, value in zip(indices, self.framework.read(array, indices), strict=True):
                values[k, index] = value
        return [values[result, index] for result, index in places]

    def time(self, calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls - 1):
            self.call()
        self.framework.wait(self.call())
        return time.perf_counter() - start

    def stop(self) -> None:
        self.call = tuple
        gc.collect()  # Closures that refer to one another may hold arrays.
        self.framework.end_job()


def main() -> None:
    # Replies keep the real standard output. Whatever a library prints goes to standard error.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    name, device = sys.argv[1:]
    try:
        peer = Peer(Torch(device) if name == "torch" else Jax(device))
    except ImportError as error:
        sys.exit(f"no {name} peer: {error}")
    for line in sys.stdin.buffer:
        method, *arguments = json.loads(line)
        try:
            reply = json.dumps({"value": getattr(peer, method)(*arguments)}, allow_nan=False)
        except Exception as error:  # One row fails, and the others go on.
            reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
        if device == "cpu":
            wait_until_idle()
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    main()
