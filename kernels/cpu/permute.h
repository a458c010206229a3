// What all permutes share. Each of them combines the elements that go to one place in their order, with no atomics.

// Calls `visit(target, value)` for each element of the range. One that is skipped has the target -1.
template <bool VisitsSkipped = false, class Visit>
DEVICE void for_each_element(const Args* args, Range range, Visit visit) {
  Block values;
  i64 targets[BLOCK];
  for (i64 first = range.begin; first < range.end; first += BLOCK) {
    const i64 count = min_of(range.end - first, BLOCK);
    Produce::fetch(args, first + AHEAD, BLOCK);
    run<Produce>(args, first, count, targets, Values(&values));
#pragma GCC unroll 8
    for (i64 j = 0; j < count; ++j) {
      if (VisitsSkipped || targets[j] >= 0) visit(targets[j], Values(&values)[j]);
    }
  }
}

DEVICE void update_target(const Args* args, i64 target, Value value, Residuals residuals = {}) {
  const Value old = read_target(args, target);
  write_target(args, target, combine(args, old, value));
#define KEEP(field, array, number) \
  keep_rounding_error(array + target, old.field, value.field, residuals, target * FLOAT_SUMS + number);
  FOR_EACH_SUM(KEEP)
}
