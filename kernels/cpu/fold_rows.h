// Fold of rows that are longer than a block. A task takes whole rows, or one chunk of a row.

struct RowsJob {
  i64 rows, length, chunks, chunk_length, per_task;
  Value* partials;
};

KERNEL fold_rows(const u64* words, i64 task) {
  BEGIN_TASK(RowsJob);
  const Range units = piece(task, job.per_task, job.rows * job.chunks);
  Results results(args, job.chunks == 1 ? units.begin : 0);
  for (i64 unit = units.begin; unit < units.end; ++unit) {
    const Range chunk = piece(unit % job.chunks, job.chunk_length, job.length);
    const Value total = fold_range(args, unit / job.chunks * job.length + chunk.begin, chunk.size());
    if (job.chunks == 1) {
      results.add(total);
    } else {
      job.partials[unit] = total;
    }
  }
}
