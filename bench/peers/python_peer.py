"""The peers in Python: torch.compile and JAX.

keel-bench starts `python_peer.py torch|jax cuda|cpu`, and sends one JSON request a line. So these
peers get the inputs, the checks and the interleaved timing of those in C++; see job.hpp.
"""

import functools
import json
import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

# An array of either framework.
Array = Any
Results = Sequence[Array]
Program = Callable[..., Results]


def random_word(source: int, index: Array, word: Callable[[int], Any]) -> Array:
    """The hash of job.hpp. The masks let it run on integers wider than 32 bits."""
    mask = word(0xFFFFFFFF)
    x = (index + word((source + 1) * 0x9E3779B9 & 0xFFFFFFFF)) & mask
    x = (x ^ x >> 16) * word(0x7FEB352D) & mask
    x = (x ^ x >> 15) * word(0x846CA68B) & mask
    return x ^ x >> 16


def option_prices(xp: Any, spot: Array, strike: Array, years: Array) -> Results:
    def normal_cdf(d: Array) -> Array:
        q = 1 / (1 + 0.2316419 * abs(d))
        series = 0.0
        for coefficient in (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153):
            series = q * (coefficient + series)
        tail = 0.39894228 * xp.exp(-0.5 * d * d) * series
        return xp.where(d > 0, 1 - tail, tail)

    rate, volatility = 0.02, 0.3
    spread = volatility * xp.sqrt(years)
    d = (xp.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / spread
    discounted = strike * xp.exp(-rate * years)
    above, exercised = normal_cdf(d), normal_cdf(d - spread)
    call = spot * above - discounted * exercised
    return call, discounted * (1 - exercised) - spot * (1 - above)


def heat_step(padded: Array) -> Array:
    centre = padded[1:-1, 1:-1]
    around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    return centre + 0.2 * (around - 4 * centre)


def pulls(xp: Any, x: Array, y: Array, z: Array, mass: Array) -> Results:
    dx, dy, dz = (v[None, :] - v[:, None] for v in (x, y, z))
    nearness = xp.rsqrt(0.01 + dx * dx + dy * dy + dz * dz)
    strength = mass * nearness * nearness * nearness
    return [(strength * d).sum(1) for d in (dx, dy, dz)]


def common_programs(xp: Any) -> dict[str, Program]:
    """Those that both frameworks spell alike."""
    return {
        "saxpy": lambda x, y: (2.5 * x + y,),
        "sum": lambda x: (x.sum(),),
        "dot": lambda x, y: ((x * y).sum(),),
        "black_scholes": lambda spot, strike, years: option_prices(xp, spot, strike, years),
        "scan_floats": lambda x: (x.cumsum(0),),
        "row_sums": lambda x: (x.sum(1),),
        "column_sums": lambda x: (x.sum(0),),
    }


class Framework(Protocol):
    version: str

    def uniform(self, source: int, shape: tuple[int, ...], shift: float) -> Array:
        """Input number `source`, in [shift, shift + 1), on the device."""

    def program(self, name: str, count: int) -> Program | None:
        """The compiled workload, for that count of bins or steps."""

    def wait(self, results: Results) -> None: ...

    def read(self, array: Array, indices: list[int]) -> list[float]: ...

    def release(self) -> None:
        """Gives unused memory back to the device."""


class Torch:
    def __init__(self, device: str) -> None:
        # A pool of compiling processes would start up while other rows are being timed.
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
        import torch
        import torch._inductor.compile_fx  # The slow part of the first compile.

        def step(grid: Array) -> Results:
            padded = torch.nn.functional.pad(grid[None], (1, 1, 1, 1), mode="replicate")
            return (heat_step(padded[0]),)

        programs = common_programs(torch) | {
            "softmax": lambda x: (x.softmax(1),),
            "transpose": lambda x: (x.T.contiguous(),),
            "heat": step,
            "nbody": lambda x, y, z, mass: pulls(torch, x, y, z, mass),
        }
        self.torch, self.device, self.version = torch, device, str(torch.__version__)
        self.compiled: dict[str, Program] = {
            name: torch.compile(f, dynamic=False, fullgraph=True) for name, f in programs.items()
        }

    def uniform(self, source: int, shape: tuple[int, ...], shift: float) -> Array:
        index = self.torch.arange(math.prod(shape), device=self.device)
        return ((random_word(source, index, int) >> 8).float() * 2.0**-24 + shift).view(shape)

    def program(self, name: str, count: int) -> Program | None:
        if name != "heat":
            return self.compiled.get(name)

        def steps(grid: Array) -> Results:
            for _ in range(count):
                (grid,) = self.compiled["heat"](grid)
            return (grid,)

        return steps

    def wait(self, results: Results) -> None:
        if self.device == "cuda":
            self.torch.cuda.synchronize()

    def read(self, array: Array, indices: list[int]) -> list[float]:
        return [float(array.view(-1)[i]) for i in indices]

    def release(self) -> None:
        self.torch.cuda.empty_cache()


class Jax:
    def __init__(self, device: str) -> None:
        os.environ["JAX_PLATFORMS"] = device
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        self.jax, self.version = jax, str(jax.__version__)

    def uniform(self, source: int, shape: tuple[int, ...], shift: float) -> Array:
        xp = self.jax.numpy

        def generate() -> Array:
            index = xp.arange(math.prod(shape), dtype=xp.uint32).reshape(shape)
            bits = random_word(source, index, xp.uint32) >> 8
            return bits.astype(xp.float32) * 2.0**-24 + shift

        return self.jax.jit(generate)()

    def program(self, name: str, count: int) -> Program | None:
        jax, xp = self.jax, self.jax.numpy

        def step(_: Array, grid: Array) -> Array:
            return heat_step(xp.pad(grid, 1, mode="edge"))

        programs = common_programs(xp) | {
            "softmax": lambda x: (jax.nn.softmax(x),),
            "transpose": lambda x: (x.T,),
            "histogram": lambda x: (xp.zeros(count, xp.int32).at[(x * count).astype(int)].add(1),),
            "heat": lambda x: (jax.lax.fori_loop(0, count, step, x) if count > 1 else step(0, x),),
        }
        return jax.jit(programs[name]) if name in programs else None

    def wait(self, results: Results) -> None:
        self.jax.block_until_ready(results)

    def read(self, array: Array, indices: list[int]) -> list[float]:
        values = self.jax.jit(lambda x, at: x.ravel()[at])(array, self.jax.numpy.array(indices))
        return [float(value) for value in values.tolist()]

    def release(self) -> None:
        """JAX keeps its pool."""


class Peer:
    """Answers keel-bench's requests: a method for each."""

    def __init__(self, framework: Framework) -> None:
        self.framework = framework
        self.call: Callable[[], Results] = tuple

    def version(self) -> str:
        return self.framework.version

    def start(self, name: str, rows: int, columns: int, count: int) -> bool:
        """Makes the inputs. False for a job that this framework has no version of."""
        program = self.framework.program(name, count)
        if program is None:
            return False
        is_grid = name in ("row_sums", "column_sums", "softmax", "transpose", "heat")
        shape = (rows, columns) if is_grid else (rows * columns,)
        sources = {"saxpy": 2, "dot": 2, "black_scholes": 3, "nbody": 4}.get(name, 1)
        shift = {"histogram": 0.0, "black_scholes": 1.0}.get(name, -0.5)
        inputs = [self.framework.uniform(source, shape, shift) for source in range(sources)]
        self.call = functools.partial(program, *inputs)
        return True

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
        self.framework.release()


def main() -> None:
    # Replies keep the real standard output. Whatever a library prints goes to standard error.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    name, device = sys.argv[1:]
    try:
        peer = Peer(Torch(device) if name == "torch" else Jax(device))
    except ImportError as error:
        sys.exit(f"no {name} peer: {error}")
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            reply = json.dumps({"value": getattr(peer, method)(*arguments)}, allow_nan=False)
        except Exception as error:  # One row fails, and the others go on.
            reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    main()
