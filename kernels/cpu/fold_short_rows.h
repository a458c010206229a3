// Fold of rows of which several fit in a block.
//
// While their length is even, neighbours are combined all through the block, whatever row they are in. What is left of
// each row is then folded on its own.

struct ShortRowsJob {
  i64 rows, length, per_task;
};

KERNEL fold_short_rows(const u64* words, i64 task) {
  BEGIN_TASK(ShortRowsJob);
  const Range rows = piece(task, job.per_task, job.rows);
  const i64 stacked = BLOCK / job.length;
  Block elements, levels;
  for (i64 row = rows.begin; row < rows.end; row += stacked) {
    const i64 count = least_of(stacked, rows.end - row);
    produce(args, row * job.length, count * job.length, &elements);
    Values from = &elements;
    Values to = &levels;
    i64 length = job.length;
    for (; length % 2 == 0; to = to.from(count * length)) {
      length /= 2;
      fold_pairs(args, from, to, count * length);
      from = to;
    }
    for (i64 k = 0; length > 1 && k < count; ++k) from.set(k, fold_block(args, from.from(k * length), length));
    consume(args, row, count, from);
  }
}
