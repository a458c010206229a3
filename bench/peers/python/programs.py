"""The example programs, each as its framework does it best, and not as Keel spells it."""

import functools
import math

import numpy as np
from frameworks import Array, Call, Framework, Jax, Job, Program, Repeat, Results, Version
from primitives import neighbours


def hotspot(fw: Framework, job: Job) -> list[Call]:
    area = (0.016 / job.rows) ** 2  # Of a cell, which is square.
    rate = 1e-3 / 3e6 / area

    def step(grid: Array, power: Array) -> Array:
        above, below, left, right = neighbours(fw, grid)
        conducted = 0.1 * (above + below + left + right - 4 * grid)
        return grid + rate * (power + conducted + 2e5 * area * (80 - grid))

    fused_step = fw.fuse(step)

    def program(repeat: Repeat, first: Array, power: Array) -> Results:
        return (repeat(job.count, lambda grid: fused_step(grid, power), first),)

    return fw.looping(program, fw.noise(0, job.grid), fw.noise(1, job.grid))


def srad(fw: Framework, job: Job) -> list[Call]:
    xp, tile = fw.xp, 64

    def pixel(index: Array) -> Array:
        row, column = index // job.columns, index % job.columns
        return fw.cast(fw.bits(0, row % tile * tile + column % tile) >> 24, "uint8")

    def step(image: Array) -> Array:
        mean = image.mean()
        speckle = (image * image).mean() / (mean * mean) - 1
        n, s, w, e = (neighbour - image for neighbour in neighbours(fw, image))
        gradient, laplacian = n * n + s * s + w * w + e * e, n + s + w + e
        spread, level = gradient / 2 - laplacian * laplacian / 16, (image + laplacian / 4) ** 2
        c = xp.clip(speckle * (1 + speckle) * level / (speckle * speckle * level + spread), 0, 1)
        _, below, _, right = neighbours(fw, c)
        return image + 0.125 * (c * (n + w) + below * s + right * e)

    expand = fw.fuse(lambda pixels: xp.exp(fw.cast(pixels, "float32") / 255))
    fused_step, compress = fw.fuse(step), fw.fuse(lambda image: 255 * xp.log(image))

    def program(repeat: Repeat, pixels: Array) -> Results:
        return (compress(repeat(job.count, fused_step, expand(pixels))),)

    return fw.looping(program, fw.generate(job.grid, pixel))


def kmeans(fw: Framework, job: Job) -> list[Call]:
    """Sums are products with the labels' indicator matrix, in `float` where Keel's are `double`."""
    xp, clusters, features = fw.xp, 16, job.columns
    batch = min(job.rows, 1024)  # One product with so long an inner axis would fill few cores.

    def coordinate(index: Array) -> Array:
        point = index // features
        cluster = xp.where(point < clusters, point, fw.bits(2, point) % clusters)
        middle = fw.uniform_at(1, cluster * features + index % features) - 0.5
        return 4 * middle + (fw.uniform_at(0, index) - 0.5)

    def by_product(points: Array, centres: Array) -> Array:
        return (centres * centres).sum(1) - 2 * (points @ centres.T)

    def by_differences(points: Array, centres: Array) -> Array:
        return ((points[:, None, :] - centres) ** 2).sum(2)

    def ways(distances: Program) -> list[Call]:
        def step(centres: Array, points: Array, numbers: Array) -> Array:
            labels = distances(points, centres).argmin(1)
            members = fw.cast(labels.reshape(-1, 1, batch) == numbers[:, None], "float32")
            sums = (members @ points.reshape(-1, batch, features)).sum(0)
            return sums / xp.clip(members.sum(2).sum(0), 1)[:, None]

        fused_step = fw.fuse(step)

        def program(repeat: Repeat, points: Array, numbers: Array, rounds: Array) -> Results:
            first = points[:clusters]
            return repeat(job.count, lambda now: fused_step(now, points, numbers), first), rounds

        return fw.looping(program, *inputs)

    numbers, rounds = np.arange(clusters, dtype="int32"), np.array(job.count, "int32")
    inputs = fw.generate(job.grid, coordinate), fw.upload(numbers), fw.upload(rounds)
    return ways(by_product) + ways(by_differences)


def mri_q(fw: Framework, job: Job) -> list[Call]:
    xp = fw.xp

    def program(axis: int, samples: Results, voxels: Results, phi: Results) -> Results:
        """The samples lie along `axis`."""
        along, across = ((1, -1), (-1, 1)) if axis == 1 else ((-1, 1), (1, -1))
        kx, ky, kz = ((2 * math.pi * k).reshape(along) for k in samples)
        x, y, z = (v.reshape(across) for v in voxels)
        weights = (phi[0] * phi[0] + phi[1] * phi[1]).reshape(along)
        angles = kx * x + ky * y + kz * z
        terms = weights * xp.cos(angles), weights * xp.sin(angles)
        if not isinstance(fw, Jax):
            return [term.sum(axis) for term in terms]
        # As one reduction, so that XLA has no reason to store the angles.
        sums: Results = fw.lax.reduce(
            terms, (0.0, 0.0), lambda a, b: (a[0] + b[0], a[1] + b[1]), (axis,)
        )
        return sums

    inputs = (
        [64 * fw.noise(source, (job.columns,)) for source in (0, 1, 2)],
        [fw.noise(source, (job.rows,)) for source in (3, 4, 5)],
        [fw.noise(source, (job.columns,)) for source in (6, 7)],
    )
    return [way for axis in (1, 0) for way in fw.call(functools.partial(program, axis), *inputs)]


def cut_rows(job: Job, width: int) -> Results:
    """A sparse matrix as dense arrays, whose product with a vector fuses with what follows it.

    The rows are cut into pieces of `width` entries, padded with zeros. This gives the pieces'
    values and columns, and for each row the numbers of its pieces, padded with that of an empty
    one. It is done beforehand, for free.
    """
    offsets = job.arrays["offsets"]
    lengths = np.diff(offsets)
    counts = -(-lengths // width)
    firsts, total = np.cumsum(counts) - counts, counts.sum()
    places = np.arange(offsets[-1]) + np.repeat(firsts * width - offsets[:-1], lengths)
    values, columns = np.zeros((total + 1, width)), np.zeros((total + 1, width), "int32")
    values.ravel()[places], columns.ravel()[places] = job.arrays["values"], job.arrays["indices"]
    ranks = np.arange(counts.max())
    pieces = np.where(ranks < counts[:, None], firsts[:, None] + ranks, total)
    return values, columns, pieces.astype("int32")


def nas_cg(fw: Framework, job: Job) -> list[Call]:
    xp, shift = fw.xp, job.count

    def gather(xs: Array, places: Array) -> Array:
        return xs.at[places].get(mode="promise_in_bounds") if isinstance(fw, Jax) else xs[places]

    def step(state: Results, values: Array, columns: Array, pieces: Array) -> Results:
        y, r, p, rho = state
        partial = (values * gather(p, columns)).sum(1)
        q = partial[:-1] if pieces.shape[1] == 1 else gather(partial, pieces).sum(1)
        alpha = rho / (p * q).sum()
        rest = r - alpha * q
        next_rho = (rest * rest).sum()
        return y + alpha * p, rest, rest + next_rho / rho * p, next_rho

    begin = fw.fuse(lambda x: (xp.zeros_like(x), 1 * x, 1 * x, (x * x).sum()))
    end = fw.fuse(lambda x, y: (y / xp.sqrt((y * y).sum()), shift + 1 / (x * y).sum()))
    fused_step = fw.fuse(step)

    def program(repeat: Repeat, ones: Array, *matrix: Array) -> Results:
        def improve(state: Results) -> Array:
            y, *_ = repeat(25, lambda now: fused_step(now, *matrix), begin(state[0]))
            return end(state[0], y)

        return (repeat(15, improve, (ones, ones[0]), outer=True)[1],)

    ones, longest = fw.upload(np.ones(job.rows)), int(np.diff(job.arrays["offsets"]).max())
    matrices = [map(fw.upload, cut_rows(job, width)) for width in (32, longest)]
    return [way for matrix in matrices for way in fw.looping(program, ones, *matrix)]


VERSIONS: dict[str, Version] = {
    "hotspot": hotspot,
    "srad": srad,
    "kmeans": kmeans,
    "mri_q": mri_q,
    "nas_cg": nas_cg,
}
