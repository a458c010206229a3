// Folding a range of elements, or of stored values, with some of a group's threads.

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

// Each `width` consecutive threads fold `length` produced elements from `first`, into their first thread. `longest`
// is the most that any threads of the group have, and all of them call it.
//
// Threads take runs in turn, so loads are coalesced. If the operator commutes each keeps a total of its own. If not,
// the range is cut into one part for each team, and a team folds across its threads after every run.
DEVICE Value fold_range(const Args* args, Index first, Index length, Index longest, int width, SHARED Value* scratch) {
  const int team = COMMUTES || width < TEAM ? width : TEAM;
  const int rank = thread_id() & (team - 1);
  const Index part = COMMUTES ? longest : divide_up(longest, width * RUN) * team * RUN;
  const Index start = COMMUTES ? 0 : (thread_id() & (width - 1)) / team * part;
  const Index own = least_of(length - start, part);

  Value total = {0};
  bool begun = false;
  for (Index done = 0; done < part; done += team * RUN * RUNS) {
    Inputs in[RUNS];
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      const Index at = done + (r * team + rank) * RUN;
      fetch_produce(args, first + start + at, run_count(own - at), in + r);
    }
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      const Index at = done + (r * team + rank) * RUN;
      const int count = run_count(own - at);
      Value values[RUN] = {{0}};
      produce(args, first + start + at, count, in + r, values);
      Value value = fold_run(args, values, count);
#if !COMMUTES
      value = fold_threads(args, value, team, (int)least_of(divide_up(own - at, RUN) + rank, team), scratch);
#endif
      if (count > 0 && (COMMUTES || rank == 0)) accumulate(args, &total, &begun, value);
    }
  }
#if COMMUTES
  return fold_threads(args, total, width, (int)least_of(divide_up(length, RUN), width), scratch);
#else
  if (width <= TEAM) return total;
  if (rank == 0) scratch[thread_id() / TEAM] = total;
  group_barrier();
  if ((thread_id() & (width - 1)) == 0) {
    for (int k = 1; k * part < length; ++k) total = combine(args, total, scratch[thread_id() / TEAM + k]);
  }
  return total;
#endif
}

// The same for `count` values in memory.
DEVICE Value fold_stored(const Args* args, GLOBAL const Value* values, Index count, int width, SHARED Value* scratch) {
  const int rank = thread_id() & (width - 1);
  const Index each = COMMUTES ? 1 : most_of(divide_up(count, width), 1);
  const Index step = COMMUTES ? width : 1;
  const Index end = COMMUTES ? count : least_of((rank + 1) * each, count);
  Value total = {0};
  if (rank * each < end) total = values[rank * each];
  for (Index k = rank * each + step; k < end; k += step) total = combine(args, total, values[k]);
  return fold_threads(args, total, width, (int)least_of(divide_up(count, each), width), scratch);
}
