// Folding a range of elements as they are produced.

// RUNS whole runs, `step` apart. With no tail to test for, the compiler loads them all at once and folds constants.
DEVICE Value fold_whole_runs(const Args* args, Index first, Index step) {
  Inputs in[RUNS];
  UNROLL
  for (int r = 0; r < RUNS; ++r) fetch_produce(args, first + r * step, RUN, in + r);
  Value total = {0};
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    Value values[RUN] = {{0}};
    produce(args, first + r * step, RUN, in + r, values);
    const Value value = fold_run(args, values, RUN);
    total = r == 0 ? value : combine(args, total, value);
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
  const Index own = min_of(length - start, part);

  Value total = {0};
  bool begun = false;
  Index done = 0;
#if COMMUTES
  for (; done + team * RUN * RUNS <= own; done += team * RUN * RUNS)
    accumulate(args, &total, &begun, fold_whole_runs(args, first + done + rank * RUN, team * RUN));
#endif
  for (; done < part; done += team * RUN * RUNS) {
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
#if COMMUTES
      if (count > 0) accumulate(args, &total, &begun, value);
#else
      value = fold_threads(args, value, team, (int)min_of(divide_up(own - at, RUN) + rank, team), scratch);
      if (count > 0 && rank == 0) accumulate(args, &total, &begun, value);
      REJOIN();
#endif
    }
  }
#if COMMUTES
  return fold_threads(args, total, width, (int)min_of(divide_up(length, RUN), width), scratch);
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
