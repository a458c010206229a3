// The second pass of a fold that was cut into chunks, whose totals are laid out as [outer, chunks, inner].
//
// With no chunks, it gives the results of a fold of nothing.

struct PartialsJob {
  i64 results, per_task, chunks, inner;
  Value* partials;
};

KERNEL fold_partials(const u64* words, i64 task) {
  BEGIN_TASK(PartialsJob);
  const Range range = piece(task, job.per_task, job.results);
  Results results(args, range.begin);
  for (i64 k = range.begin, width; k < range.end; k += width) {
    width = min_of(range.end - k, job.inner - k % job.inner);
    Value* const totals = job.partials + k / job.inner * job.chunks * job.inner + k % job.inner;
    fold_into_first_row(args, totals, job.chunks, width, job.inner);
    for (i64 j = 0; j < width; ++j) {
      STAY_SCALAR();
      results.add(job.chunks > 0 ? totals[j] : Value{}, job.chunks > 0);
    }
  }
}
