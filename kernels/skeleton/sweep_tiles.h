// Sweep on a tile in shared memory. A thread keeps the same few cells throughout, so it works out where they lie just
// once. With PROBES, each group after the first `tiles` takes one probe's tile.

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

// For an array that is so much shorter than the domain.
#define HAS_CELL(z, y, x) \
  ((z == 0 || c[0] < depth - z) && (y == 0 || c[1] < height - y) && (x == 0 || c[2] < width - x))
#define FLAT(y, x) ((c[0] * ((Index)height - y) + c[1]) * ((Index)width - x) + c[2])
#define LOAD_CELL(field, T, array, z, y, x) \
  if (HAS_CELL(z, y, x)) field[cell] = LOAD(array + FLAT(y, x));
#define STORE_CELL(field, T, array, z, y, x) \
  if (HAS_CELL(z, y, x)) array[FLAT(y, x)] = field[cell];

#define AT(field, dz, dy, dx) field[cell + (int)CELL_AT(dz, dy, dx)]
#define SET(field, value) field[cell] = value
#define ADD(value) total = combine(args, total, value)

// Runs the statements for each of this thread's cells that lies inside the tile by `inset(span, axis, side)`.
#define FOR_EACH_CELL(inset, statements)                                                                   \
  UNROLL                                                                                                   \
  for (int k = 0; k < OWN; ++k) {                                                                          \
    const int cell = k * THREADS + thread_id();                                                            \
    if (!IS_INSIDE(inset, box.z, 0, cell / (SIDE_Y * SIDE_X)) ||                                           \
        !IS_INSIDE(inset, box.y, 1, cell / SIDE_X % SIDE_Y) || !IS_INSIDE(inset, box.x, 2, cell % SIDE_X)) \
      continue;                                                                                            \
    const Index* const c = places[k];                                                                      \
    statements                                                                                             \
  }
#define IS_INSIDE(inset, span, axis, at) (at >= inset(span, axis, BEFORE) && at < span.cells - inset(span, axis, AFTER))
#define WHOLE(span, axis, side) 0
#define IN_REACH(span, axis, side) REACH(phase, axis, side)
#define CORE(span, axis, side) (side == BEFORE ? span.before : span.after)

KERNEL sweep_tiles(PARAMETERS, i64 depth, i64 height, i64 width, i64 rounds, i64 tiles
#if FOLDS
                   ,
                   GLOBAL Value* partials
#endif
) {
  FOR_EACH_TILE_FIELD(DECLARE_CELLS)
#if FOLDS
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
#endif
  BIND_ARGUMENTS();
  const bool is_probe = PROBES && group_id() >= tiles;
  const Box box = is_probe ? box_of_probe(args, group_id() - tiles, depth, height, width, (int)rounds)
                           : box_of_tile(group_id(), depth, height, width, (int)rounds);
  const int team = (int)min_of(FOLD_TEAM, THREADS);
  Index places[OWN][3];
  UNROLL
  for (int k = 0; k < OWN; ++k) {
    const int cell = k * THREADS + thread_id();
    places[k][0] = SIDE_Z > 1 ? (Index)wrap_index(box.z.origin + cell / (SIDE_Y * SIDE_X), depth) : (Index)box.z.origin;
    places[k][1] = SIDE_Y > 1 ? (Index)wrap_index(box.y.origin + cell / SIDE_X % SIDE_Y, height) : (Index)box.y.origin;
    places[k][2] = (Index)wrap_index(box.x.origin + cell % SIDE_X, width);
  }
  FOR_EACH_CELL(WHOLE, FOR_EACH_LOADED(LOAD_CELL))

  for (i64 done = 0; done < rounds; ++done) {
#if FOLDS
    Value total = NEUTRAL;
#endif
    UNROLL
    for (int phase = 0; phase < PHASES - FOLDS; ++phase) {
      group_barrier();
      FOR_EACH_CELL(IN_REACH, STEP_EDGE(phase))
      REJOIN();
    }
    if (FOLDS || is_probe) group_barrier();
#if PROBES
    if (is_probe && thread_id() == 0) {
      const int cell = CELL_AT(box.z.before, box.y.before, box.x.before);
      RECORD_PROBE(group_id() - tiles)
    }
    REJOIN();
#endif
#if FOLDS
    FOR_EACH_CELL(CORE, STEP_EDGE(PHASES - 1))
    total = fold_threads(args, total, team, team, scratch);
    if (!is_probe && thread_id() % team == 0)
      partials[((done * tiles + group_id()) * THREADS + thread_id()) / team] = total;
    REJOIN();
#endif
    FOR_EACH_SWAP(SWAP_CELLS)
  }
  if (!is_probe) {
    FOR_EACH_CELL(CORE, FOR_EACH_STORED(STORE_CELL))
  }
  REJOIN();
}
