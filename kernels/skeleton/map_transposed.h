// Map that reads across rows, as a transpose does. A group takes one tile of the last two axes.
//
// `gather` goes down the tile's columns, where those loads are coalesced, and keeps them in shared memory. The producer
// then goes along its rows.

// Whole tiles get code of their own, in which a thread's addresses are a constant step apart.
DEVICE void map_tile(const Args* args, Index corner, Index columns, int height, int width, SHARED Tile* tile) {
  const u32 thread = (u32)thread_id() % THREADS;  // Tells the compiler its range.
  // Beyond the edge it repeats the last element, since a branch would keep the loads from being in flight together.
  UNROLL
  for (int k = 0; k < SIDE * SIDE / THREADS; ++k) {
    const int row = k * THREADS % SIDE + (int)(thread % SIDE);
    const int column = k * THREADS / SIDE + (int)(thread / SIDE);
    gather(args, corner, (int)min_of(row, height - 1), (int)min_of(column, width - 1), tile, row, column);
  }
  group_barrier();
  UNROLL_SOME
  for (int k = 0; k < SIDE * SIDE / (THREADS * RUN); ++k) {
    const int row = (int)((k * THREADS + thread) / (SIDE / RUN));
    const int column = (int)((k * THREADS + thread) % (SIDE / RUN)) * RUN;
    const Index first = corner + row * columns + column;
    const int count = row < height ? run_count(width - column) : 0;
    Inputs in;
    fetch_produce(args, first, count, &in);
    produce(args, first, count, &in, tile, row, column);
  }
}

KERNEL map_transposed(PARAMETERS, i64 rows, i64 columns) {
  SHARED_VARIABLE Tile tile;
  BIND_ARGUMENTS();
  const Index across = divide_up((Index)columns, SIDE);
  const Index down = divide_up((Index)rows, SIDE);
  const Index left = group_id() % across * SIDE;
  const Index top = group_id() / across % down * SIDE;
  const Index corner = (group_id() / across / down * (Index)rows + top) * (Index)columns + left;
  const int height = filled((Index)rows - top, SIDE);
  const int width = filled((Index)columns - left, SIDE);
  if (height == SIDE && width == SIDE) {
    map_tile(args, corner, (Index)columns, SIDE, SIDE, &tile);
  } else {
    map_tile(args, corner, (Index)columns, height, width, &tile);
  }
  REJOIN();
}
