// Several permutes and folds of everything, in one pass. A permute with few enough targets gathers in shared memory.
//
// Each group leaves one partial result of the folds, and `fold_partials` finishes.

#if PRIVATE_BINS
#define IS_PRIVATE(permute) (TARGETS_OF(permute) <= PRIVATE_BINS)
#define FOR_EACH_BIN(permute) \
  for (int bin = thread_id(); IS_PRIVATE(permute) && bin < TARGETS_OF(permute); bin += THREADS)
#define CLEAR(field, T, array, HOW, op, Bin, neutral, permute) FOR_EACH_BIN(permute) bins->field[bin] = neutral;
#define UPDATE_BIN(field, HOW, op, Bin, permute)                       \
  if (IS_PRIVATE(permute)) {                                           \
    HOW(SHARED, Bin, bins->field + (int)target, op, field, values[j]); \
  } else
#define FLUSH(field, T, array, HOW, op, Bin, neutral, permute) \
  FOR_EACH_BIN(permute) {                                      \
    if (!differs(Bin, bins->field[bin], neutral)) continue;    \
    Value value = {0};                                         \
    value.field = bins->field[bin];                            \
    const i64 target = bin;                                    \
    HOW(GLOBAL, T, array + target, op, field, value);          \
  }
#else
#define UPDATE_BIN(field, HOW, op, Bin, permute)
#endif

#define UPDATE(field, T, array, HOW, op, Bin, neutral, permute)                                        \
  if (targets[permute * RUN + j] >= 0) {                                                               \
    const i64 target = targets[permute * RUN + j];                                                     \
    UPDATE_BIN(field, HOW, op, Bin, permute) { HOW(GLOBAL, T, array + target, op, field, values[j]); } \
  }

KERNEL sibling_tiles(PARAMETERS, i64 size, GLOBAL Value* partials, GLOBAL u32* residual_words, i64 residual_slots) {
#if PRIVATE_BINS
  LARGE_SHARED_VARIABLE(Bins, bins);
#endif
#if HAS_FOLDS
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  Value total = {0};
  bool begun = false;
#endif
  BIND_ARGUMENTS();
  const Residuals residuals = {residual_words, residual_slots};
#if PRIVATE_BINS
  FOR_EACH_FIELD(CLEAR)
  group_barrier();
#endif

  const Index start = (Index)group_id() * (THREADS * RUNS * RUN);
  for (Index first = start + thread_id() * RUN; first < (Index)size;
       first += (Index)group_count() * (THREADS * RUNS * RUN)) {
    Inputs in[RUNS];
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      const Index at = first + r * THREADS * RUN;
      fetch_produce(args, at, run_count((Index)size - at), in + r);
    }
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      const Index at = first + r * THREADS * RUN;
      const int count = run_count((Index)size - at);
      i64 targets[PERMUTES * RUN];
      Value values[RUN] = {{0}};
      produce(args, at, count, in + r, targets, values);
      UNROLL
      for (int j = 0; j < RUN; ++j) {
        if (j >= count) continue;
        FOR_EACH_FIELD(UPDATE)
      }
#if HAS_FOLDS
      if (count > 0) accumulate(args, &total, &begun, fold_run(args, values, count));
#endif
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
