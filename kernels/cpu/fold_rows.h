// Fold of rows that are longer than a block. A task takes whole rows, or one chunk of a row.

struct RowsJob {
  i64 rows, length, chunks, chunk_length, per_task;
  Value* partials;
};

template <class Stage = Produce>
DEVICE Value fold_chunk(const Args* args, i64 first, i64 size) {
  if constexpr (IN_REGISTERS) {
    constexpr int lanes = sizeof(Value) <= 4 ? 64 : sizeof(Value) <= 16 ? 32 : 16;
    constexpr int width = BLOCK < lanes ? BLOCK : lanes;
    const auto start = locate<Stage::rank>(Stage::extents(args), first);
    if (size >= width && rest_of_row(Stage::extents(args), start, first + size) == size) {
      const Args copy = *args;  // No store can change a copy, so it stays in registers.
      Block lanes;
      fold_into_lanes<width, Stage>(&copy, start, size, &lanes);
      return fold_tree(args, &lanes, width);
    }
  }
  return fold_range<Stage>(args, first, size);
}

KERNEL fold_rows(const u64* words, i64 task) {
  BEGIN_TASK(RowsJob);
  const Range units = piece(task, job.per_task, job.rows * job.chunks);
  Results results(args, job.chunks == 1 ? units.begin : 0);
  for (i64 unit = units.begin; unit < units.end; ++unit) {
    const Range chunk = piece(unit % job.chunks, job.chunk_length, job.length);
    const Value total = fold_chunk(args, unit / job.chunks * job.length + chunk.begin, chunk.size());
    if (job.chunks == 1) {
      results.add(total);
    } else {
      job.partials[unit] = total;
    }
  }
}
