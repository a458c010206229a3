"""torch.compile and JAX behind one interface, so that most programs are written once for both."""

import functools
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

# An array of either framework, or of NumPy.
Array = Any
Shape = tuple[int, ...]
Results = Sequence[Array]
Program = Callable[..., Any]
Call = Callable[[], Results]

# `repeat(count, step, state)` applies `step` to a state. With `outer=True` it is never unrolled.
Repeat = Callable[..., Any]


@dataclass(frozen=True)
class Job:
    """That of job.hpp, with its arrays by name."""

    rows: int
    columns: int
    count: int
    arrays: dict[str, Array]

    @property
    def grid(self) -> Shape:
        return self.rows, self.columns

    @property
    def flat(self) -> Shape:
        return (self.rows * self.columns,)


class Framework(ABC):
    version: str
    xp: Any  # The module of array functions.
    word: Callable[[int], Any]  # Makes a number that mixes with the indices of `generate`.

    def bits(self, source: int, index: Array) -> Array:
        """The hash of job.hpp. The masks let it run on integers wider than 32 bits."""
        word = self.word
        mask = word(0xFFFFFFFF)
        x = (index + word((source + 1) * 0x9E3779B9 & 0xFFFFFFFF)) & mask
        x = (x ^ x >> 16) * word(0x7FEB352D) & mask
        x = (x ^ x >> 15) * word(0x846CA68B) & mask
        return x ^ x >> 16

    def uniform_at(self, source: int, index: Array) -> Array:
        return self.cast(self.bits(source, index) >> 8, "float32") * 2.0**-24

    def uniform(self, source: int, shape: Shape, shift: float = 0) -> Array:
        """Input number `source`, in [shift, shift + 1)."""
        return self.generate(shape, lambda index: self.uniform_at(source, index) + shift)

    def noise(self, source: int, shape: Shape) -> Array:
        return self.uniform(source, shape, -0.5)

    @abstractmethod
    def generate(self, shape: Shape, f: Callable[[Array], Array]) -> Array:
        """`f` of each element's row-major index, on the device."""

    @abstractmethod
    def upload(self, array: Array) -> Array: ...

    @abstractmethod
    def cast(self, array: Array, element: str) -> Array: ...

    @abstractmethod
    def clamped(self, grid: Array) -> Array:
        """With its edges repeated once."""

    @abstractmethod
    def fuse(self, program: Program) -> Program:
        """Compiled, on its first call."""

    def call(self, program: Program, *inputs: Array) -> list[Call]:
        return [functools.partial(self.fuse(program), *inputs)]

    @abstractmethod
    def looping(self, program: Program, *inputs: Array) -> list[Call]:
        """The ways to run `program(repeat, *inputs)`, whose arithmetic is in fused functions."""

    @abstractmethod
    def wait(self, results: Results) -> None: ...

    @abstractmethod
    def read(self, array: Array, indices: list[int]) -> list[float]: ...

    @abstractmethod
    def end_job(self) -> None: ...


class Torch(Framework):
    def __init__(self, device: str) -> None:
        # A pool of compiling processes would start up while other rows are being timed.
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
        import torch
        import torch._inductor.compile_fx  # The slow part of the first compile.

        torch.set_float32_matmul_precision("highest")  # Not TF32, which keeps 10 bits.
        self.xp, self.word, self.device, self.version = torch, int, device, str(torch.__version__)

    def generate(self, shape: Shape, f: Callable[[Array], Array]) -> Array:
        return f(self.xp.arange(math.prod(shape), device=self.device).view(shape))

    def upload(self, array: Array) -> Array:
        return self.xp.tensor(array, device=self.device)

    def cast(self, array: Array, element: str) -> Array:
        return array.to(getattr(self.xp, element))

    def clamped(self, grid: Array) -> Array:
        return self.xp.nn.functional.pad(grid[None], (1, 1, 1, 1), mode="replicate")[0]

    def fuse(self, program: Program) -> Program:
        compiled: Program = self.xp.compile(program, dynamic=False, fullgraph=True)
        return compiled

    def looping(self, program: Program, *inputs: Array) -> list[Call]:
        """Loops are Python's, as they are or recorded into one CUDA graph."""

        def repeat(count: int, step: Program, state: Any, outer: bool = False) -> Any:
            for _ in range(count):
                state = step(state)
            return state

        call = functools.partial(program, repeat, *inputs)
        return [call, self.replayed(call)] if self.device == "cuda" else [call]

    def replayed(self, call: Call) -> Call:
        cuda = self.xp.cuda

        @functools.cache
        def record() -> tuple[Any, Results]:
            # Whatever compiles, tunes or allocates for a stream must have done so beforehand.
            stream, graph = cuda.Stream(), cuda.CUDAGraph()
            cuda.synchronize()
            with cuda.stream(stream):
                call()
            with cuda.graph(graph, stream=stream):
                results = call()
            return graph, results

        def replay() -> Results:
            graph, results = record()
            graph.replay()
            return results

        return replay

    def wait(self, results: Results) -> None:
        if self.device == "cuda":
            self.xp.cuda.synchronize()

    def read(self, array: Array, indices: list[int]) -> list[float]:
        return [float(array.view(-1)[i]) for i in indices]

    def end_job(self) -> None:
        self.xp.cuda.empty_cache()


class Jax(Framework):
    def __init__(self, device: str) -> None:
        os.environ["JAX_PLATFORMS"] = device
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")  # Not TF32.
        self.jax, self.lax, self.version = jax, jax.lax, str(jax.__version__)
        self.xp, self.word = jax.numpy, jax.numpy.uint32

    def generate(self, shape: Shape, f: Callable[[Array], Array]) -> Array:
        count = math.prod(shape)
        return self.fuse(lambda: f(self.xp.arange(count, dtype="uint32").reshape(shape)))()

    def upload(self, array: Array) -> Array:
        if array.dtype.itemsize == 8:  # Otherwise JAX would narrow it.
            self.jax.config.update("jax_enable_x64", True)
        return self.xp.asarray(array)

    def cast(self, array: Array, element: str) -> Array:
        return array.astype(element)

    def clamped(self, grid: Array) -> Array:
        return self.xp.pad(grid, 1, mode="edge")

    def fuse(self, program: Program) -> Program:
        compiled: Program = self.jax.jit(program)
        return compiled

    def looping(self, program: Program, *inputs: Array) -> list[Call]:
        """Loops are XLA's, as they are or unrolled.

        A plain loop copies a stencil's result back in each round. An unrolled one does not, and
        its launches make one CUDA graph. The barrier keeps XLA from fusing steps, which would
        compute each once for every neighbour.
        """
        lax = self.lax

        def plain(count: int, step: Program, state: Any, outer: bool = False) -> Any:
            return lax.fori_loop(0, count, lambda _, now: step(now), state)

        def unrolled(count: int, step: Program, state: Any, outer: bool = False) -> Any:
            def body(_: Array, now: Any) -> Any:
                return lax.optimization_barrier(step(now))

            steps = 1 if outer else count if count <= 25 else 20
            return lax.fori_loop(0, count, body, state, unroll=steps)

        programs = [functools.partial(program, repeat) for repeat in (plain, unrolled)]
        return [way for each in programs for way in self.call(each, *inputs)]

    def wait(self, results: Results) -> None:
        self.jax.block_until_ready(results)

    def read(self, array: Array, indices: list[int]) -> list[float]:
        values = self.fuse(lambda x, at: x.ravel()[at])(array, self.xp.array(indices, "int32"))
        return [float(value) for value in values.tolist()]

    def end_job(self) -> None:
        self.jax.config.update("jax_enable_x64", False)


# Makes a job's inputs, and gives one or more ways to its results: none if the framework has none.
Version = Callable[[Framework, Job], list[Call]]
