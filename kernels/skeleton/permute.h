// Permute: each element is combined into its target.
//
// With PRIVATE_BINS, a group gathers its elements in shared memory first, and touches each target just once.
// Where that takes compare-and-swap, warps have their own sets of bins as far as there is room, so that fewer retry.
// Where it does not, elements with no target go to SPARE_BINS after the targets', one for each thread of a warp,
// since a branch around each update would cost more than the update.

DEVICE void update_target(const Args* args, i64 target, Value value, Residuals residuals) {
#if IS_ATOMIC
#define UPDATE(field, T, array, HOW, op, Bin, neutral, permute) HOW(GLOBAL, T, array + target, op, field, value);
  FOR_EACH_FIELD(UPDATE)
#else
  write_target(args, target, combine(args, read_target(args, target), value));
#endif
}

// Consecutive elements often have consecutive targets. Threads are then a run apart, which this spreads over the banks.
#define PLACE(Bin, bin) (RETRIES ? (bin) ^ ((bin) / (128 / (int)sizeof(Bin)) & (RUN - 1)) : (bin))

#define CLEAR_BIN(field, T, array, HOW, op, Bin, neutral, permute) bins->field[PLACE(Bin, bin)] = neutral;
#define UPDATE_BIN(field, T, array, HOW, op, Bin, neutral, permute) \
  HOW(SHARED, Bin, bins->field + PLACE(Bin, (u32)(set + (int)targets[j])), op, field, values[j]);
#define READ_BIN(field, T, array, HOW, op, Bin, neutral, permute) \
  value.field = bins->field[PLACE(Bin, bin)];                     \
  is_touched |= differs(Bin, bins->field[PLACE(Bin, bin)], neutral);

// Whole runs get code of their own, since the tests for a tail would take as long as a histogram's work.
DEVICE void permute_runs(const Args* args, Index first, Index size, bool is_whole, SHARED Bins* bins, int set,
                         u32 spare, Residuals residuals) {
  Inputs in[RUNS];
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const Index at = first + r * THREADS * RUN;
    fetch_produce(args, at, is_whole ? RUN : run_count(size - at), in + r);
  }
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const Index at = first + r * THREADS * RUN;
    const int count = is_whole ? RUN : run_count(size - at);
    i64 targets[RUN];
    Value values[RUN];
    produce(args, at, count, in + r, targets, values);
    UNROLL
    for (int j = 0; j < RUN; ++j) {
      if (SPARE_BINS && j < count) targets[j] = (u32)targets[j] < spare ? (u32)targets[j] : spare;
      if (j >= count || targets[j] < 0) continue;
#if PRIVATE_BINS
      FOR_EACH_FIELD(UPDATE_BIN)
#else
      update_target(args, targets[j], values[j], residuals);
#endif
    }
  }
}

KERNEL permute_tiles(PARAMETERS, i64 size, i64 bin_count, GLOBAL u32* residual_words, i64 residual_slots) {
#if PRIVATE_BINS
  LARGE_SHARED_VARIABLE(Bins, bins);
#else
  SHARED Bins* const bins = 0;
#endif
  BIND_ARGUMENTS();
  const Residuals residuals = {residual_words, residual_slots};
  const int sets = RETRIES ? (int)max_of(min_of(PRIVATE_BINS / max_of((Index)bin_count, 1), THREADS / 32), 1) : 1;
  const int set = thread_id() / 32 % sets * (int)bin_count;
  const u32 spare = (u32)bin_count + thread_id() % 32;
#if PRIVATE_BINS
  for (int bin = thread_id(); bin < sets * bin_count + SPARE_BINS; bin += THREADS) {
    FOR_EACH_FIELD(CLEAR_BIN)
  }
  group_barrier();
#endif

  const Index stride = (Index)group_count() * (THREADS * RUNS * RUN);
  for (Index first = (Index)group_id() * (THREADS * RUNS * RUN) + thread_id() * RUN; first < (Index)size;
       first += stride) {
    if (first + ((RUNS - 1) * THREADS + 1) * RUN <= (Index)size) {
      permute_runs(args, first, (Index)size, true, bins, set, spare, residuals);
    } else {
      permute_runs(args, first, (Index)size, false, bins, set, spare, residuals);
    }
  }

#if PRIVATE_BINS
  group_barrier();
  for (int target = thread_id(); target < bin_count; target += THREADS) {
    Value total, value;
    bool is_touched = false;
    for (int bin = target; bin < sets * bin_count; bin += (int)bin_count) {
      FOR_EACH_FIELD(READ_BIN)
      total = bin == target ? value : combine(args, total, value);
    }
    if (is_touched) update_target(args, target, total, residuals);
  }
#endif
  REJOIN();
}
