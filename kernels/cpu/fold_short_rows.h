// Fold of rows of which several fit in a block.
//
// While their length is even, neighbours are combined all through the block, whatever row they are in. What is left of
// each row is then folded on its own. If the operator commutes, a row is first narrowed to NARROW values.

enum { NARROW = 8 };

// Unrolled, g++ would leave this scalar.
DEVICE void combine_narrow(const Args* args, Values left, Values right, Values to) {
#pragma GCC unroll 1
  INDEPENDENT for (int j = 0; j < NARROW; ++j) to.set(j, combine(args, left[j], right[j]));
}

// Combines the values of each row that are NARROW apart. Unlike pairs of neighbours, that takes no shuffles.
ROUTINE void narrow_rows(const Args* args, Values from, Values to, i64 rows, i64 length) {
  for (i64 row = 0; row < rows; ++row) {
    const Values values = from.from(row * length), totals = to.from(row * NARROW);
    combine_narrow(args, values, values.from(NARROW), totals);
    for (i64 done = 2 * NARROW; done < length; done += NARROW) combine_narrow(args, totals, values.from(done), totals);
  }
}

// The same for rows that are yet to be produced, and each lie in one row of the space.
template <int Width, class Stage = Produce>
ROUTINE void produce_narrowed(const Args* shared, i64 first, i64 rows, i64 length, Values to) {
  const Args args = *shared;
  auto start = locate<Stage::rank>(Stage::extents(&args), first);
  for (i64 row = 0; row < rows; ++row) {
    fold_into_lanes<Width, Stage>(&args, start, length, to.from(row * Width));
    if (Stage::rank > 1) go_to_next_row(Stage::extents(&args), start, length);
    if (Stage::rank == 1) start.coordinates[0] = start.flat += length;
  }
}

struct ShortRowsJob {
  i64 rows, length, per_task;
};

KERNEL fold_short_rows(const u64* words, i64 task) {
  BEGIN_TASK(ShortRowsJob);
  const Range rows = piece(task, job.per_task, job.rows);
  constexpr int width = 2 * NARROW;
  const bool in_registers = IN_REGISTERS && job.length >= 2 * width &&
                            (Produce::rank == 1 || job.length == Produce::extents(args)[Produce::rank - 1]);
  const i64 stacked = BLOCK / (in_registers ? width : job.length);
  Block elements, levels;
  for (i64 row = rows.begin; row < rows.end; row += stacked) {
    const i64 count = min_of(stacked, rows.end - row);
    if (!in_registers) {
      Produce::fetch(args, row * job.length + AHEAD, BLOCK);
      produce(args, row * job.length, count * job.length, &elements);
    } else if constexpr (IN_REGISTERS) {
      produce_narrowed<width>(args, row * job.length, count, job.length, &elements);
    }
    Values from = &elements;
    Values to = &levels;
    i64 length = in_registers ? width : job.length;
    if (COMMUTES && length > NARROW && length % NARROW == 0) {
      narrow_rows(args, from, to, count, length);
      length = NARROW;
      from = to;
      to = to.from(count * length);
    }
    for (; length % 2 == 0; to = to.from(count * length)) {
      length /= 2;
      fold_pairs(args, from, to, count * length);
      from = to;
    }
    for (i64 k = 0; length > 1 && k < count; ++k) from.set(k, fold_block(args, from.from(k * length), length));
    consume(args, row, count, from);
  }
}
