// Stencil: a thread takes RUNS runs that lie above each other, so most of its neighbours are its own loads.
//
// The array is seen as lines of `pitch` elements: a row, rounded to whole runs. Every run is then aligned whatever the
// extents, and still lies (nearly) under the one before. Runs in the interior test no edge.
// The others are listed, and then shared out element by element, so that no warp waits long for one of its lanes.

KERNEL stencil_columns(PARAMETERS, i64 size, i64 first_extent, i64 pitch, u64 runs_reciprocal) {
  SHARED_VARIABLE Index listed[THREADS];
  SHARED_VARIABLE u32 list_length;
  BIND_ARGUMENTS();
  if (thread_id() == 0) list_length = 0;
  group_barrier();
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
  } else if (first < (Index)size) {
    listed[take_number(&list_length)] = first;
  }
  group_barrier();

  NO_UNROLL
  for (int k = thread_id(); k < (int)list_length * RUNS * RUN; k += THREADS) {
    const Index at = listed[k / (RUNS * RUN)] + k / RUN % RUNS * (Index)pitch + k % RUN;
    if (at >= (Index)size) continue;
    Inputs in;
    fetch_produce(args, at, 1, &in);
    produce(args, at, 1, &in);
  }
  REJOIN();
}
