// Scanning a range of elements with one group.

DEVICE void consume_scanned(const Args* args, Index first, int count, Value before_run, const Value* values) {
  Value before[RUN];
  before[0] = before_run;
  UNROLL
  for (int j = 1; j < RUN; ++j) before[j] = values[j - 1];
  ConsumeInputs in;
  fetch_consume(args, first, count, &in);
  consume(args, first, count, &in, before, values);
}

// Scans `length` elements from `first`, which follow elements whose fold is `carry` unless `first` is 0.
//
// It goes tile by tile. A thread scans RANGE_RUNS consecutive runs by itself, and the group scans the threads' totals.
DEVICE void scan_range(const Args* args, Index first, Index length, Value carry, SHARED Value* scanned) {
  for (Index done = 0; done < length; done += THREADS * RANGE_RUNS * RUN) {
    const Index start = first + done + thread_id() * RANGE_RUNS * RUN;
    const Index left = first + length - start;
    Inputs in[RANGE_RUNS];
    UNROLL
    for (int r = 0; r < RANGE_RUNS; ++r) fetch_produce(args, start + r * RUN, run_count(left - r * RUN), in + r);

    Value values[RANGE_RUNS * RUN] = {{0}};
    UNROLL
    for (int r = 0; r < RANGE_RUNS; ++r)
      produce(args, start + r * RUN, run_count(left - r * RUN), in + r, values + r * RUN);
    UNROLL
    for (int k = 1; k < RANGE_RUNS * RUN; ++k) {
      if (k < left) values[k] = combine(args, values[k - 1], values[k]);
    }
    scan_threads(args, values[RANGE_RUNS * RUN - 1], left >= RANGE_RUNS * RUN ? 0 : THREADS, scanned);

    const bool has_carry = first + done > 0;
    Value before = carry;
    if (thread_id() > 0 && left > 0) {
      before = scanned[thread_id() - 1];
      if (has_carry) before = combine(args, carry, before);
    }
    UNROLL
    for (int k = 0; k < RANGE_RUNS * RUN; ++k) {
      if (k < left && start > 0) values[k] = combine(args, before, values[k]);
    }
    UNROLL
    for (int r = 0; r < RANGE_RUNS; ++r) {
      consume_scanned(args, start + r * RUN, run_count(left - r * RUN), r > 0 ? values[r * RUN - 1] : before,
                      values + r * RUN);
    }
    if (done + THREADS * RANGE_RUNS * RUN < length) {
      carry = has_carry ? combine(args, carry, scanned[THREADS - 1]) : scanned[THREADS - 1];
    }
    REJOIN();
  }
}
