// Map: a group takes one tile, and its threads take the tile's runs in turn.
//
// All loads of a thread are issued before any arithmetic, so that enough of them are in flight.

KERNEL map_tiles(PARAMETERS, i64 size) {
  BIND_ARGUMENTS();
  const Index tile = (Index)group_id() * (THREADS * RUNS * RUN);

  if (tile + THREADS * RUNS * RUN > (Index)size) {
    NO_UNROLL
    for (Index i = tile + thread_id(); i < (Index)size; i += THREADS) {
      Inputs in;
      fetch_produce(args, i, 1, &in);
      produce(args, i, 1, &in);
    }
    return;
  }

  const Index first = tile + thread_id() * RUN;
  Inputs in[RUNS];
  UNROLL
  for (int r = 0; r < RUNS; ++r) fetch_produce(args, first + r * THREADS * RUN, RUN, in + r);
  UNROLL
  for (int r = 0; r < RUNS; ++r) produce(args, first + r * THREADS * RUN, RUN, in + r);
}
