// Sweep on a tile in shared memory. A thread keeps the same few cells throughout, so it works out where they and their
// neighbours lie just once.

#define OWN (CELLS / THREADS)

#define DECLARE_CELLS(field, T)           \
  SHARED_VARIABLE T field##_cells[CELLS]; \
  SHARED T* field = field##_cells;
#define SWAP_CELLS(a, b, T)   \
  {                           \
    SHARED T* const kept = a; \
    a = b;                    \
    b = kept;                 \
  }
#define LOAD_CELL(field, T, array) field[cell] = LOAD(array + flat);
#define STORE_CELL(field, T, array) array[flat] = field[cell];
#define AT(field, dz, dy, dx) field[cell + (int)CELL_AT(dz, dy, dx)]
#define SET(field, value) field[cell] = value

// Runs the statements for each of this thread's cells that is at least so far inside the tile.
#define FOR_EACH_CELL(inset_z, inset_y, inset_x, statements)                                                  \
  UNROLL                                                                                                      \
  for (int k = 0; k < OWN; ++k) {                                                                             \
    const int cell = k * THREADS + thread_id();                                                               \
    if (!is_inside(z, cell / (SIDE_Y * SIDE_X), inset_z) || !is_inside(y, cell / SIDE_X % SIDE_Y, inset_y) || \
        !is_inside(x, cell % SIDE_X, inset_x))                                                                \
      continue;                                                                                               \
    const Index* const c = places[k];                                                                         \
    const Index flat = (c[0] * (Index)height + c[1]) * (Index)width + c[2];                                   \
    statements                                                                                                \
  }

DEVICE bool is_inside(Span span, int cell, int inset) { return cell >= inset && cell < span.cells - inset; }

KERNEL sweep_tiles(PARAMETERS, i64 depth, i64 height, i64 width, i64 first_round, i64 rounds) {
  FOR_EACH_FIELD(DECLARE_CELLS)
  BIND_ARGUMENTS();
  int number = group_id();
  const Span x = next_span(&number, width, SIDE_X, (int)rounds * PHASES * REACH_X);
  const Span y = next_span(&number, height, SIDE_Y, (int)rounds * PHASES * REACH_Y);
  const Span z = next_span(&number, depth, SIDE_Z, (int)rounds * PHASES * REACH_Z);
  Index places[OWN][3];
  UNROLL
  for (int k = 0; k < OWN; ++k) {
    const int cell = k * THREADS + thread_id();
    places[k][0] = SIDE_Z > 1 ? (Index)wrap_index(z.origin + cell / (SIDE_Y * SIDE_X), depth) : (Index)z.origin;
    places[k][1] = SIDE_Y > 1 ? (Index)wrap_index(y.origin + cell / SIDE_X % SIDE_Y, height) : (Index)y.origin;
    places[k][2] = (Index)wrap_index(x.origin + cell % SIDE_X, width);
  }

  FOR_EACH_CELL(0, 0, 0, FOR_EACH_LOADED(LOAD_CELL))
  for (i64 this_round = first_round; this_round < first_round + rounds; ++this_round) {
    UNROLL
    for (int phase = 0; phase < PHASES; ++phase) {
      group_barrier();
      FOR_EACH_CELL(REACH_Z, REACH_Y, REACH_X, STEP_EDGE(phase))
      REJOIN();
    }
    FOR_EACH_SWAP(SWAP_CELLS)
  }
  FOR_EACH_CELL(z.rim, y.rim, x.rim, FOR_EACH_STORED(STORE_CELL))
  REJOIN();
}
