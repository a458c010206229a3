// Stencil: a thread takes runs that lie above each other, RUNS in each of its steps, so most of its neighbours are its
// own loads.
//
// The array is seen as lines of `pitch` elements: a row or a plane, rounded to whole runs. Every run is then aligned
// whatever the extents, and still lies (nearly) under the one before. Runs in the interior test no edge. The others are
// listed, and then shared out element by element, so that no warp waits long for one of its lanes.
//
// With FOLDS, the elements are folded too. A group then takes several tiles, and gives one partial result.

#if FOLDS
#define TOTAL_PARAMETER , Value* total
#define CALL(hook, first, count, in)                               \
  {                                                                \
    Value values[RUN];                                             \
    hook(args, first, count, in, values);                          \
    *total = combine(args, *total, fold_run(args, values, count)); \
  }
#else
#define TOTAL_PARAMETER
#define CALL(hook, first, count, in) hook(args, first, count, in);
#endif

typedef struct {
  Index size, first_extent, pitch;
  u64 runs_reciprocal;
  int steps_log;
} Lines;

// A thread's first element, and a bit for each of its steps that comes near an edge.
typedef struct {
  Index first;
  u32 steps;
} Leftover;

typedef struct {
  Leftover entries[THREADS];
  u32 length;
} EdgeList;

// Threads join the list in any order. A fold sorts it, so that its bits repeat.
DEVICE void sort_list(SHARED EdgeList* edges) {
  const bool has_entry = thread_id() < (int)edges->length;
  const Leftover own = edges->entries[has_entry ? thread_id() : 0];
  int place = 0;
  for (int k = 0; has_entry && k < (int)edges->length; ++k) place += edges->entries[k].first < own.first;
  group_barrier();
  if (has_entry) edges->entries[place] = own;
  group_barrier();
}

DEVICE void run_tile(const Args* args, Lines lines, Index tile, SHARED EdgeList* edges TOTAL_PARAMETER) {
  if (thread_id() == 0) edges->length = 0;
  group_barrier();

  Index band = tile * THREADS + thread_id();
  const Index column = split_off(&band, lines.pitch / RUN, lines.runs_reciprocal) * RUN;
  Leftover left = {(band << lines.steps_log) * RUNS * lines.pitch + column, 0};
  NO_UNROLL
  for (int step = 0; step < 1 << lines.steps_log; ++step) {
    const Index first = left.first + step * RUNS * lines.pitch;
    bool all_interior = true;
    UNROLL
    for (int r = 0; r < RUNS; ++r) all_interior &= is_interior(args, first + r * lines.pitch, lines.first_extent);
    if (all_interior) {
      InteriorInputs in[RUNS];
      UNROLL
      for (int r = 0; r < RUNS; ++r) fetch_interior(args, first + r * lines.pitch, RUN, in + r);
      UNROLL
      for (int r = 0; r < RUNS; ++r) CALL(interior, first + r * lines.pitch, RUN, in + r)
    } else if (first < lines.size) {
      left.steps |= 1u << step;
    }
  }
  if (left.steps != 0) edges->entries[take_number(&edges->length)] = left;
  group_barrier();
  if (FOLDS) sort_list(edges);

  NO_UNROLL
  for (int k = thread_id(); k < (int)edges->length * RUNS * RUN << lines.steps_log; k += THREADS) {
    const Leftover entry = edges->entries[k / (RUNS * RUN) >> lines.steps_log];
    const int line = k / RUN & ((RUNS << lines.steps_log) - 1);
    const Index at = entry.first + line * lines.pitch + k % RUN;
    if ((entry.steps >> line / RUNS & 1) == 0 || at >= lines.size) continue;
    Inputs in;
    fetch_produce(args, at, 1, &in);
    CALL(produce, at, 1, &in)
  }
}

#if FOLDS
KERNEL stencil_columns(PARAMETERS, i64 size, i64 first_extent, i64 pitch, u64 runs_reciprocal, i64 steps_log, i64 tiles,
                       GLOBAL Value* partials, GLOBAL u32* arrivals) {
  SHARED_VARIABLE EdgeList edges;
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  BIND_ARGUMENTS();
  const Lines lines = {(Index)size, (Index)first_extent, (Index)pitch, runs_reciprocal, HAS_STEPS ? (int)steps_log : 0};
  Value total = NEUTRAL;
  for (Index tile = group_id(); tile < (Index)tiles; tile += group_count()) {
    run_tile(args, lines, tile, &edges, &total);
    group_barrier();
  }
  total = fold_threads(args, total, THREADS, THREADS, scratch);
  if (thread_id() == 0) partials[group_id()] = total;
#ifdef HAS_LAST_GROUP
  if (!arrivals || !is_last_group(arrivals, group_count())) return;
  total = fold_stored(args, partials, group_count(), THREADS, scratch);
  if (thread_id() == 0) consume_one(args, 0, true, total);
#endif
  REJOIN();
}
#else
KERNEL stencil_columns(PARAMETERS, i64 size, i64 first_extent, i64 pitch, u64 runs_reciprocal, i64 steps_log) {
  SHARED_VARIABLE EdgeList edges;
  BIND_ARGUMENTS();
  const Lines lines = {(Index)size, (Index)first_extent, (Index)pitch, runs_reciprocal, HAS_STEPS ? (int)steps_log : 0};
  run_tile(args, lines, group_id(), &edges);
  REJOIN();
}
#endif
