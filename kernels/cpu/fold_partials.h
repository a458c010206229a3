// The second pass of a fold that was cut into chunks, whose totals are laid out as [outer, chunks, inner].
//
// With no chunks, it gives the results of a fold of nothing.

struct PartialsJob {
  i64 results, per_task, chunks, inner;
  const Value* partials;
};

KERNEL fold_partials(const u64* words, i64 task) {
  BEGIN_TASK(PartialsJob);
  const Range range = piece(task, job.per_task, job.results);
  Results results(args, range.begin);
  for (i64 k = range.begin; k < range.end; ++k) {
    STAY_SCALAR();
    const i64 first = k / job.inner * job.chunks * job.inner + k % job.inner;
    results.add(job.chunks > 0 ? fold_array(args, job.partials + first, job.chunks, job.inner) : Value{},
                job.chunks > 0);
  }
}
