// Stencil: a thread takes RUNS runs that lie above each other, so most of its neighbours are its own loads.
//
// The array is seen as lines of `pitch` elements: a row, rounded to whole runs. Every run is then aligned whatever the
// extents, and still lies (nearly) under the one before. Runs in the interior test no edge.

KERNEL stencil_columns(PARAMETERS, i64 size, i64 first_extent, i64 pitch, u64 runs_reciprocal) {
  BIND_ARGUMENTS();
  Index band = global_thread_id();
  const Index column = split_off(&band, (Index)pitch / RUN, runs_reciprocal) * RUN;
  const Index first = band * RUNS * (Index)pitch + column;

  bool all_interior = true;
  UNROLL
  for (int r = 0; r < RUNS; ++r) all_interior &= is_interior(args, first + r * (Index)pitch, (Index)first_extent);

  if (all_interior) {
    InteriorInputs in[RUNS];
    UNROLL
    for (int r = 0; r < RUNS; ++r) fetch_interior(args, first + r * (Index)pitch, RUN, in + r);
    UNROLL
    for (int r = 0; r < RUNS; ++r) interior(args, first + r * (Index)pitch, RUN, in + r);
    return;
  }

  NO_UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const Index at = first + r * (Index)pitch;
    Inputs in;
    fetch_produce(args, at, run_count((Index)size - at), &in);
    produce(args, at, run_count((Index)size - at), &in);
  }
}
