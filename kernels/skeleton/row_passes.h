// Several folds of each row, and then the maps that use them. 2^width_log threads share a row.
//
// With HOLDS_ROW they load it once, into registers. Otherwise each pass reads it again, mostly from the cache.
//
// Held runs are always whole, so that no branch keeps the compiler from sharing work between passes. One that would
// reach beyond the row is moved back, and the fold leaves out what it then repeats. A row has at least RUN elements.

#define KEEP_TOTAL(field, T, member, its_pass) \
  if (pass == its_pass) own.member = (T)(totals.field = total.field);

// Threads take runs in turn if the operator commutes, and else a stretch each.
DEVICE int start_of_run(int r, int rank, int width) { return (COMMUTES ? r * width + rank : rank * RUNS + r) * RUN; }

KERNEL row_passes(PARAMETERS, i64 rows, i64 length, i64 width_log) {
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  BIND_ARGUMENTS();
  Args own = *args;
  const int width = 1 << width_log;
  const int rank = thread_id() & (width - 1);
  const Index row = (Index)group_id() * (THREADS >> width_log) + (thread_id() >> width_log);
  const Index first = min_of(row, (Index)rows - 1) * (Index)length;
  const Index size = row < rows ? (Index)length : 0;

#if HOLDS_ROW
  Index starts[RUNS];
  Inputs in[RUNS];
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    starts[r] = first + min_of(start_of_run(r, rank, width), (Index)length - RUN);
    fetch_produce(args, starts[r], RUN, in + r);
  }
#endif

  Value totals = {0};
  UNROLL
  for (int pass = 0; pass < PASSES; ++pass) {
    own.PASS = pass;
#if HOLDS_ROW
    Value total = {0};
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      const int count = run_count(size - start_of_run(r, rank, width));
      Value values[RUN];
      produce(&own, starts[r], RUN, in + r, values);
      Value value = values[RUN - 1];
      UNROLL
      for (int j = 1; j < RUN; ++j) {
        if (j < count) value = combine(args, values[RUN - 1 - j], value);
      }
      if (count > 0) total = r > 0 ? combine(args, total, value) : value;
    }
    total = fold_threads(args, total, width, (int)min_of(divide_up(size, COMMUTES ? RUN : RUN * RUNS), width), scratch);
#else
    Value total = fold_range(&own, first, size, (Index)length, width, scratch);
#endif
    total = from_first_thread(total, width, scratch);
    FOR_EACH_TOTAL(KEEP_TOTAL)
  }

  own.PASS = PASSES;
  Value unused[RUN];
#if HOLDS_ROW
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    if (start_of_run(r, rank, width) < size) produce(&own, starts[r], RUN, in + r, unused);
  }
#else
  UNROLL_SOME
  for (Index at = rank * RUN; at < size; at += width * RUN) {
    Inputs in;
    fetch_produce(args, first + at, run_count(size - at), &in);
    produce(&own, first + at, run_count(size - at), &in, unused);
  }
#endif
  if (size > 0 && rank == 0) consume_one(args, row, true, totals);
  REJOIN();
}
