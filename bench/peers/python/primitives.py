"""The workloads of one operation or a few, on dense arrays."""

import functools

from frameworks import Array, Call, Framework, Jax, Job, Program, Repeat, Results, Version


def on_noise(program: Program, inputs: int = 1, is_grid: bool = False) -> Version:
    def version(fw: Framework, job: Job) -> list[Call]:
        shape = job.grid if is_grid else job.flat
        return fw.call(program, *(fw.noise(source, shape) for source in range(inputs)))

    return version


def black_scholes(fw: Framework, job: Job) -> list[Call]:
    xp = fw.xp

    def normal_cdf(d: Array) -> Array:
        q = 1 / (1 + 0.2316419 * abs(d))
        series = 0.0
        for coefficient in (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153):
            series = q * (coefficient + series)
        tail = 0.39894228 * xp.exp(-0.5 * d * d) * series
        return xp.where(d > 0, 1 - tail, tail)

    def prices(spot: Array, strike: Array, years: Array) -> Results:
        rate, volatility = 0.02, 0.3
        spread = volatility * xp.sqrt(years)
        d = (xp.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / spread
        discounted = strike * xp.exp(-rate * years)
        above, exercised = normal_cdf(d), normal_cdf(d - spread)
        call = spot * above - discounted * exercised
        return call, discounted * (1 - exercised) - spot * (1 - above)

    return fw.call(prices, *(fw.uniform(source, job.flat, 1) for source in range(3)))


def scan_integers(fw: Framework, job: Job) -> list[Call]:
    if not isinstance(fw, Jax):
        return []
    return fw.call(lambda x: (x.cumsum(0),), fw.generate(job.flat, functools.partial(fw.bits, 0)))


def short_scans(fw: Framework, job: Job) -> list[Call]:
    xs = fw.noise(0, (job.rows, job.count, job.columns // job.count))
    compiled = fw.call(lambda x: (x.cumsum(1),), xs)
    if isinstance(fw, Jax):
        return compiled + fw.call(lambda x: (fw.lax.associative_scan(fw.xp.add, x, axis=1),), xs)
    return [*compiled, lambda: (xs.cumsum(1),)]


def softmax(fw: Framework, job: Job) -> list[Call]:
    xs = fw.noise(0, job.grid)
    if isinstance(fw, Jax):
        return fw.call(lambda x: (fw.jax.nn.softmax(x),), xs)
    return fw.call(lambda x: (x.softmax(1),), xs)


def transpose(fw: Framework, job: Job) -> list[Call]:
    xs = fw.noise(0, job.grid)
    if isinstance(fw, Jax):
        return fw.call(lambda x: (x.T,), xs)
    return fw.call(lambda x: (x.T.contiguous(),), xs)


def neighbours(fw: Framework, grid: Array) -> Results:
    """Those above, below, to the left and to the right."""
    padded = fw.clamped(grid)
    return padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]


def heat(fw: Framework, job: Job) -> list[Call]:
    def step(grid: Array) -> Array:
        above, below, left, right = neighbours(fw, grid)
        return grid + 0.2 * (above + below + left + right - 4 * grid)

    first = fw.noise(0, job.grid)
    if job.count == 1:
        return fw.call(lambda grid: (step(grid),), first)
    fused_step = fw.fuse(step)

    def steps(repeat: Repeat, grid: Array) -> Results:
        return (repeat(job.count, fused_step, grid),)

    return fw.looping(steps, first)


def nbody(fw: Framework, job: Job) -> list[Call]:
    rsqrt = fw.lax.rsqrt if isinstance(fw, Jax) else fw.xp.rsqrt

    def pulls(x: Array, y: Array, z: Array, mass: Array) -> Results:
        dx, dy, dz = (v[None, :] - v[:, None] for v in (x, y, z))
        nearness = rsqrt(0.01 + dx * dx + dy * dy + dz * dz)
        strength = mass * nearness * nearness * nearness
        return [(strength * d).sum(1) for d in (dx, dy, dz)]

    return on_noise(pulls, 4)(fw, job)


VERSIONS: dict[str, Version] = {
    "saxpy": on_noise(lambda x, y: (2.5 * x + y,), 2),
    "sum": on_noise(lambda x: (x.sum(),)),
    "dot": on_noise(lambda x, y: ((x * y).sum(),), 2),
    "black_scholes": black_scholes,
    "scan_floats": on_noise(lambda x: (x.cumsum(0),)),
    "scan_integers": scan_integers,
    "short_scans": short_scans,
    "row_sums": on_noise(lambda x: (x.sum(1),), is_grid=True),
    "column_sums": on_noise(lambda x: (x.sum(0),), is_grid=True),
    "softmax": softmax,
    "transpose": transpose,
    "heat": heat,
    "heat_in_plain_loop": lambda fw, job: heat(fw, job)[:1],
    "nbody": nbody,
}
