// Permute: each element is combined into its target. Several permutes, and folds of everything, may share the pass.
//
// With PRIVATE_BINS, a group gathers its elements in shared memory first, and touches each target just once.
// Where that takes compare-and-swap, warps have their own sets of bins as far as there is room, so that fewer retry.
// Where it does not, elements with no target go to SPARE_BINS after the targets', one for each thread of a warp,
// since a branch around each update would cost more than the update.
//
// With HAS_FOLDS each group leaves one partial result, and `fold_partials` finishes.

// Where a permute has its bins.
typedef struct {
  bool is_private;
  int targets, sets;
  int own;  // The first bin of this thread's set.
} Layout;

DEVICE Layout layout_of(const Args* args, int permute) {
  Layout layout;
  layout.is_private = PRIVATE_BINS > 0 && (PERMUTES == 1 || TARGETS_OF(permute) <= PRIVATE_BINS - SPARE_BINS);
  layout.targets = layout.is_private ? (int)TARGETS_OF(permute) : 0;
  layout.sets = RETRIES ? (int)max_of(min_of(PRIVATE_BINS / max_of((Index)layout.targets, 1), THREADS / 32), 1) : 1;
  layout.own = thread_id() / 32 % layout.sets * layout.targets;
  return layout;
}

// Consecutive elements often have consecutive targets. Threads are then a run apart, which this spreads over the banks.
#define BIN(field, Bin, bin) (bins->field + (RETRIES ? (bin) ^ ((bin) / (128 / (int)sizeof(Bin)) & (RUN - 1)) : (bin)))

#if PRIVATE_BINS
#define CLEAR(field, T, array, HOW, op, Bin, neutral, permute)                                                     \
  for (int bin = thread_id(); bin < layouts[permute].sets * layouts[permute].targets + SPARE_BINS; bin += THREADS) \
    *BIN(field, Bin, bin) = neutral;
#define UPDATE_BIN(field, HOW, op, Bin, permute) \
  HOW(SHARED, Bin, BIN(field, Bin, (u32)(layouts[permute].own + (int)target)), op, field, values[j]);
#define FLUSH(field, T, array, HOW, op, Bin, neutral, permute)                                          \
  for (int target = thread_id(), count = layouts[permute].targets; target < count; target += THREADS) { \
    Value sum = {0}, value = {0};                                                                       \
    bool is_touched = false;                                                                            \
    for (int bin = target; bin < layouts[permute].sets * count; bin += count) {                         \
      value.field = *BIN(field, Bin, bin);                                                              \
      is_touched |= differs(Bin, *BIN(field, Bin, bin), neutral);                                       \
      sum = bin == target ? value : combine(args, sum, value);                                          \
    }                                                                                                   \
    if (is_touched) HOW(GLOBAL, T, array + target, op, field, sum);                                     \
  }
#else
#define UPDATE_BIN(field, HOW, op, Bin, permute)
#endif

#define UPDATE(field, T, array, HOW, op, Bin, neutral, permute) \
  if (targets[permute * RUN + j] >= 0) {                        \
    const i64 target = targets[permute * RUN + j];              \
    if (layouts[permute].is_private) {                          \
      UPDATE_BIN(field, HOW, op, Bin, permute)                  \
    } else {                                                    \
      HOW(GLOBAL, T, array + target, op, field, values[j]);     \
    }                                                           \
  }

// Whole runs get code of their own, since the tests for a tail would take as long as a histogram's work.
DEVICE void permute_runs(const Args* args, Index first, Index size, bool is_whole, SHARED Bins* bins,
                         const Layout* layouts, Residuals residuals, Value* total, bool* begun) {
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
    i64 targets[PERMUTES * RUN];
    Value values[RUN];
    produce(args, at, count, in + r, targets, values);
    UNROLL
    for (int j = 0; j < RUN; ++j) {
      if (j >= count) continue;
      UNROLL
      for (int k = 0; k < PERMUTES; ++k) {
        const u32 wanted = (u32)targets[k * RUN + j], spare = (u32)layouts[k].targets + thread_id() % 32;
        if (SPARE_BINS && layouts[k].is_private) targets[k * RUN + j] = wanted < spare ? wanted : spare;
      }
#if IS_ATOMIC
      FOR_EACH_FIELD(UPDATE)
#else
      if (targets[j] >= 0) write_target(args, targets[j], combine(args, read_target(args, targets[j]), values[j]));
#endif
    }
#if HAS_FOLDS
    if (count > 0) accumulate(args, total, begun, fold_run(args, values, count));
#endif
  }
}

KERNEL permute_tiles(PARAMETERS, i64 size, GLOBAL u32* residual_words, i64 residual_slots, GLOBAL Value* partials) {
#if PRIVATE_BINS
  LARGE_SHARED_VARIABLE(Bins, bins);
#else
  SHARED Bins* const bins = 0;
#endif
#if HAS_FOLDS
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
#endif
  BIND_ARGUMENTS();
  const Residuals residuals = {residual_words, residual_slots};
  Layout layouts[PERMUTES];
  UNROLL
  for (int k = 0; k < PERMUTES; ++k) layouts[k] = layout_of(args, k);
#if PRIVATE_BINS
  FOR_EACH_FIELD(CLEAR)
  group_barrier();
#endif

  Value total = {0};
  bool begun = false;
  const Index start = (Index)group_id() * (THREADS * RUNS * RUN),
              stride = (Index)group_count() * (THREADS * RUNS * RUN);
  for (Index first = start + thread_id() * RUN; first < (Index)size; first += stride) {
    if (first + ((RUNS - 1) * THREADS + 1) * RUN <= (Index)size) {
      permute_runs(args, first, (Index)size, true, bins, layouts, residuals, &total, &begun);
    } else {
      permute_runs(args, first, (Index)size, false, bins, layouts, residuals, &total, &begun);
    }
  }

#if HAS_FOLDS
  total = fold_threads(args, total, THREADS, filled(divide_up((Index)size - start, RUN), THREADS), scratch);
  if (thread_id() == 0) partials[group_id()] = total;
#endif
#if PRIVATE_BINS
  group_barrier();
  FOR_EACH_FIELD(FLUSH)
#endif
  REJOIN();
}
