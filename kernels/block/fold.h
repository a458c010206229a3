// What all folds share: adding to a total, and folding a run or an array of values.

// Adds `value` to a total that may not have begun.
DEVICE void accumulate(const Args* args, Value* total, bool* begun, Value value) {
  if (*begun) value = combine(args, *total, value);
  *total = value;
  *begun = true;
}

DEVICE Value fold_run(const Args* args, const Value* values, int count) {
  Value total = values[0];
  UNROLL
  for (int j = 1; j < RUN; ++j) {
    if (j < count) total = combine(args, total, values[j]);
  }
  return total;
}

// Each `width` consecutive threads fold `count` values in memory, into their first thread.
DEVICE Value fold_stored(const Args* args, GLOBAL const Value* values, Index count, int width, SHARED Value* scratch) {
  const int rank = thread_id() & (width - 1);
  const Index each = COMMUTES ? 1 : max_of(divide_up(count, width), 1);
  const Index step = COMMUTES ? width : 1;
  const Index end = COMMUTES ? count : min_of((rank + 1) * each, count);
  Value total = {0};
  if (rank * each < end) total = values[rank * each];
  for (Index k = rank * each + step; k < end; k += step) total = combine(args, total, values[k]);
  return fold_threads(args, total, width, (int)min_of(divide_up(count, each), width), scratch);
}
