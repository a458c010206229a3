// Fold of rows that are longer than a block. A task takes whole rows, or one chunk of a row.
//
// An operator that commutes keeps a total for each place of a block. Any other folds block after block, in order.

DEVICE Value fold_range(const Args* args, i64 first, i64 size) {
  Block lanes;
  const i64 width = least_of(size, BLOCK);
  produce(args, first, width, &lanes);
  Value total = COMMUTES ? Value{} : fold_tree(args, &lanes, width);
  for (i64 done = width; done < size; done += BLOCK) {
    const i64 count = least_of(size - done, BLOCK);
    if constexpr (COMMUTES) {
      accumulate_elements(args, &lanes, first + done, count);
    } else {
      produce(args, first + done, count, &lanes);
      total = combine(args, total, fold_tree(args, &lanes, count));
    }
  }
  return COMMUTES ? fold_tree(args, &lanes, width) : total;
}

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
