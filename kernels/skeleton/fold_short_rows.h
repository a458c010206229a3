// Fold of rows so short that 2^width_log threads cover one with a run each. A thread works on RUNS rows at once, to
// keep as many loads in flight as a long row would. Empty rows come here too.

KERNEL fold_short_rows(PARAMETERS, i64 rows, i64 length, i64 width_log) {
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  BIND_ARGUMENTS();
  const int width = (int)min_of(1 << width_log, 32);
  const int rows_at_once = THREADS >> width_log;
  const int column = (thread_id() & (width - 1)) * RUN;
  const Index first_row = (Index)group_id() * rows_at_once * RUNS + (thread_id() >> width_log);

  Inputs in[RUNS];
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const Index row = first_row + r * rows_at_once;
    fetch_produce(args, row * (Index)length + column, row < rows ? run_count((Index)length - column) : 0, in + r);
  }
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const Index row = first_row + r * rows_at_once;
    const int count = row < rows ? run_count((Index)length - column) : 0;
    Value values[RUN] = {{0}};
    produce(args, row * (Index)length + column, count, in + r, values);
    const int valid = row < rows ? (int)divide_up((Index)length, RUN) : 0;
    const Value total = fold_threads(args, fold_run(args, values, count), width, valid, scratch);
    if (row < rows && column == 0) consume_one(args, row, length > 0, total);
    REJOIN();
  }
  REJOIN();
}
