// Fold along an axis that is not the last: the middle one of [outer, length, inner].
//
// A patch of 2^across_log by 2^down_log threads takes a chunk of some neighbouring columns. Each thread folds a run of
// columns over some of the rows, so loads are coalesced, and the patch then folds downwards through shared memory.
// With several chunks, `fold_partials` finishes.

KERNEL fold_columns(PARAMETERS, i64 outer, i64 length, i64 inner, i64 chunks, i64 chunk_length, i64 across_log,
                    i64 down_log, GLOBAL Value* partials) {
  SHARED_VARIABLE Value exchange[THREADS];
  BIND_ARGUMENTS();
  const int across = 1 << across_log;
  const int down = 1 << down_log;
  const int y = (thread_id() >> across_log) & (down - 1);
  const Index strips = divide_up((Index)inner, across * RUN);
  const Index patch =
      (Index)group_id() * (THREADS >> (across_log + down_log)) + (thread_id() >> (across_log + down_log));
  const Index column = (patch % strips * across + (thread_id() & (across - 1))) * RUN;
  const Index chunk = patch / strips % (Index)chunks;
  const Index slab = patch / strips / (Index)chunks;
  const int count = slab < outer ? run_count((Index)inner - column) : 0;

  // Threads take rows in turn if the operator commutes, and else a stretch each.
  const Index rows = min_of((Index)length - chunk * (Index)chunk_length, (Index)chunk_length);
  const Index each = COMMUTES ? 1 : divide_up(rows, down);
  const Index step = COMMUTES ? down : 1;
  const Index end = COMMUTES ? rows : min_of((y + 1) * each, rows);
  const Index corner = (slab * (Index)length + chunk * (Index)chunk_length) * (Index)inner + column;

  Value totals[RUN] = {{0}};
  for (Index row = y * each; row < end; row += RUNS * step) {
    Inputs in[RUNS];
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      if (row + r * step < end) fetch_produce(args, corner + (row + r * step) * (Index)inner, count, in + r);
    }
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      if (row + r * step >= end) break;
      Value values[RUN] = {{0}};
      produce(args, corner + (row + r * step) * (Index)inner, count, in + r, values);
      const bool begun = r > 0 || row > y * each;
      UNROLL
      for (int j = 0; j < RUN; ++j) totals[j] = begun && j < count ? combine(args, totals[j], values[j]) : values[j];
    }
  }

  UNROLL
  for (int j = 0; j < RUN; ++j) {
    for (int distance = 1; distance < down; distance *= 2) {
      exchange[thread_id()] = totals[j];
      group_barrier();
      if ((y & (2 * distance - 1)) == 0 && (y + distance) * each < rows && j < count) {
        totals[j] = combine(args, totals[j], exchange[thread_id() + distance * across]);
      }
      group_barrier();
    }
  }

  if (y == 0) {
    const Index result = slab * (Index)inner + column;
    if (chunks == 1) {
      ConsumeInputs in;
      fetch_consume(args, result, count, &in);
      consume(args, result, count, &in, true, totals);
    } else {
      UNROLL
      for (int j = 0; j < RUN; ++j) {
        if (j < count) partials[(result + j) * chunks + chunk] = totals[j];
      }
    }
  }
  REJOIN();
}
