"""Matrix products, transforms and selection, for which PyTorch has nothing to compile."""

import functools

from frameworks import Array, Call, Framework, Jax, Job, Program, Version


def library_call(fw: Framework, program: Program, *inputs: Array) -> list[Call]:
    if isinstance(fw, Jax):
        return fw.call(program, *inputs)
    return [functools.partial(program, *inputs)]


def matmul(fw: Framework, job: Job) -> list[Call]:
    batches = int(job.arrays["offsets"][0])
    batch = (batches,) if batches > 1 else ()
    # A vector is given as one, since the frameworks have other code for it.
    left = (*batch, job.rows, job.count) if job.rows > 1 or batch else (job.count,)
    right = (*batch, job.count, job.columns) if job.columns > 1 or batch else (job.count,)
    return library_call(fw, lambda a, b: (a @ b,), fw.noise(0, left), fw.noise(1, right))


def half_matmul(fw: Framework, job: Job) -> list[Call]:
    a, b = (fw.cast(fw.noise(source, job.grid), "float16") for source in range(2))
    return library_call(fw, lambda a, b: (a @ b,), a, b)


def attention(fw: Framework, job: Job) -> list[Call]:
    inputs = [fw.noise(source, (job.count, *job.grid)) for source in range(3)]
    if isinstance(fw, Jax):
        return fw.call(lambda q, k, v: (fw.jax.nn.softmax(q @ k.mT) @ v,), *inputs)
    attend = fw.xp.nn.functional.scaled_dot_product_attention
    return library_call(
        fw, lambda q, k, v: (attend(q, k, v, scale=1).contiguous(),), *(x[None] for x in inputs)
    )


def spectrum(fw: Framework, job: Job) -> list[Call]:
    xs = fw.noise(0, job.grid)
    if isinstance(fw, Jax):
        return fw.call(lambda x: (fw.xp.fft.rfft2(x).real,), xs)
    return library_call(fw, lambda x: (fw.xp.fft.rfft2(x).real.contiguous(),), xs)


def top_k(fw: Framework, job: Job) -> list[Call]:
    select = fw.lax.top_k if isinstance(fw, Jax) else fw.xp.topk
    return library_call(fw, lambda x: tuple(select(x, job.count)), fw.noise(0, job.flat))


VERSIONS: dict[str, Version] = {
    "matmul": matmul,
    "half_matmul": half_matmul,
    "gram": lambda fw, job: library_call(fw, lambda a: (a.T @ a,), fw.noise(0, job.grid)),
    "attention": attention,
    "spectrum": spectrum,
    "top_k": top_k,
    "median": lambda fw, job: library_call(fw, lambda x: (fw.xp.median(x),), fw.noise(0, job.flat)),
}
