"""The workloads that read or write at computed places. They are in JAX alone."""

from collections.abc import Callable

from frameworks import Array, Call, Jax, Job, Results, Version

UNCHECKED = "promise_in_bounds"


def random_places(fw: Jax, job: Job, places: int) -> Array:
    return fw.generate(job.flat, lambda i: (fw.bits(1, i) % places).astype("int32"))


def histogram(fw: Jax, job: Job) -> list[Call]:
    def counts(xs: Array) -> Results:
        bins = (xs * job.count).astype("int32")
        return (fw.xp.zeros(job.count, "int32").at[bins].add(1, mode=UNCHECKED),)

    return fw.call(counts, fw.uniform(0, job.flat))


def filter_half(fw: Jax, job: Job) -> list[Call]:
    """Shapes are fixed, so the result has the input's length, and the count comes with it."""

    def kept(xs: Array) -> Results:
        counts = (xs > 0).cumsum(dtype="int32")
        places = fw.xp.where(xs > 0, counts - 1, xs.size)
        return fw.xp.zeros_like(xs).at[places].set(xs, mode="drop"), counts[-1]

    return fw.call(kept, fw.noise(0, job.flat))


def gather(fw: Jax, job: Job) -> list[Call]:
    def fetched(xs: Array, places: Array) -> Results:
        return (xs.at[places].get(mode=UNCHECKED),)

    return fw.call(fetched, fw.noise(0, job.flat), random_places(fw, job, job.columns))


def scatter(fw: Jax, job: Job) -> list[Call]:
    def shuffled(index: Array) -> Array:
        mask = job.columns - 1
        x = (index * fw.word(0x7FEB352D) + 1) & mask
        x = (x ^ x >> 15) * fw.word(0x846CA68B) & mask
        return (x ^ x >> 13).astype("int32")

    def placed(xs: Array, places: Array) -> Results:
        return (fw.xp.zeros_like(xs).at[places].set(xs, unique_indices=True, mode=UNCHECKED),)

    return fw.call(placed, fw.noise(0, job.flat), fw.generate(job.flat, shuffled))


def segment_scans(fw: Jax, job: Job) -> list[Call]:
    """By doubling. The longest length, and each element's place in its segment, come for free."""
    xp, offsets = fw.xp, job.arrays["offsets"]
    longest = int((offsets[1:] - offsets[:-1]).max())

    def places_within(starts: Array) -> Array:
        marks = xp.zeros(job.flat, "int32").at[starts].set(starts, mode="drop")
        places = xp.arange(job.columns) - fw.lax.cummax(marks)
        return places.astype("uint8" if longest <= 256 else "int32")

    def scanned(xs: Array, places: Array) -> Results:
        for level in range((longest - 1).bit_length()):
            distance = 1 << level
            xs += xp.where(places >= distance, xp.pad(xs[:-distance], (distance, 0)), 0)
        return (xs,)

    return fw.call(scanned, fw.noise(0, job.flat), fw.fuse(places_within)(fw.upload(offsets)))


def pairs_and_places(fw: Jax, job: Job) -> Results:
    tags = fw.generate(job.flat, lambda i: (fw.bits(2, i) >> 24).astype("int32"))
    return fw.noise(0, job.flat), tags, random_places(fw, job, job.count)


def spread(fw: Jax, slots: int, places: Array, neutral: Array) -> Array:
    """Where to update 64 copies of the slots, since atomics on one address take turns."""
    copies = fw.xp.arange(places.size) // 32 % 64
    return fw.xp.full(64 * slots, neutral).at[copies * slots + places]


def pair_sums(fw: Jax, job: Job) -> list[Call]:
    def total(field: Array, places: Array) -> Array:
        copies = spread(fw, job.count, places, field.dtype.type(0)).add(field, mode=UNCHECKED)
        return copies.reshape(-1, job.count).sum(0)

    def sums(values: Array, tags: Array, places: Array) -> Results:
        return total(values, places), total(tags, places)

    return fw.call(sums, *pairs_and_places(fw, job))


def least_pairs(fw: Jax, job: Job) -> list[Call]:
    """A scatter takes one field, so the least values come first, and then the tags of those."""
    xp, slots = fw.xp, job.count

    def least(values: Array, tags: Array, places: Array) -> Results:
        copies = spread(fw, slots, places, xp.float32(1)).min(values, mode=UNCHECKED)
        lowest = copies.reshape(-1, slots).min(0)
        winners = xp.where(values == lowest.at[places].get(mode=UNCHECKED), places, slots)
        first = xp.full(slots, 256).at[winners].min(tags, mode="drop")
        return lowest, xp.where(lowest < 1, first, 0)

    return fw.call(least, *pairs_and_places(fw, job))


def jax_only(version: Callable[[Jax, Job], list[Call]]) -> Version:
    return lambda fw, job: version(fw, job) if isinstance(fw, Jax) else []


VERSIONS: dict[str, Version] = {
    "histogram": jax_only(histogram),
    "filter": jax_only(filter_half),
    "gather": jax_only(gather),
    "scatter": jax_only(scatter),
    "segment_scans": jax_only(segment_scans),
    "pair_sums": jax_only(pair_sums),
    "least_pairs": jax_only(least_pairs),
}
