// Sweep on a tile in the second-level cache. A task takes one tile.
//
// Each row of a tile is cut into stretches of consecutive elements. Those in the interior are vectorised.

#define DECLARE_POINTER(field, T) T* field;
// Fields start at different distances into a page, so that stores to one do not hold up loads from another.
#define DECLARE_CELLS(field, T)                \
  alignas(64) T field##_cells[CELLS + 5 * 64]; \
  tile.field = field##_cells + 64;
#define SWAP_CELLS(a, b, T) \
  {                         \
    T* const kept = tile.a; \
    tile.a = tile.b;        \
    tile.b = kept;          \
  }
#define LOAD_CELLS(field, T, array) __builtin_memcpy(tile.field + s.cell, array + s.flat, s.length * sizeof(T));
#define STORE_CELLS(field, T, array) __builtin_memcpy(array + s.flat, tile.field + s.cell, s.length * sizeof(T));
#define AT(field, dz, dy, dx) tile.field[cell + CELL_AT(dz, dy, dx)]
#define SET(field, value) tile.field[cell] = value

struct Tile {
  FOR_EACH_FIELD(DECLARE_POINTER)
};

struct SweepJob {
  i64 depth, height, width, first_round, rounds;
};

struct Stretch {
  i64 cell, flat, length, c[3];
  bool is_interior;
};

DEVICE bool is_clear(i64 coordinate, i64 extent, i64 margin) {
  return coordinate >= margin && coordinate < extent - margin;
}

// Visits the cells that are at least so far inside the tile.
template <class Visit>
DEVICE void for_each_stretch(const SweepJob& job, Span z, Span y, Span x, i64 inset_z, i64 inset_y, i64 inset_x,
                             Visit visit) {
  for (i64 k = inset_z; k < z.cells - inset_z; ++k) {
    const i64 plane = wrap_index(z.origin + k, job.depth);
    for (i64 i = inset_y; i < y.cells - inset_y; ++i) {
      const i64 row = wrap_index(y.origin + i, job.height);
      const bool is_inner_row = is_clear(plane, job.depth, MARGIN_Z) && is_clear(row, job.height, MARGIN_Y);
      for (i64 j = inset_x, length; j < x.cells - inset_x; j += length) {
        const i64 column = wrap_index(x.origin + j, job.width);
        const bool is_clear_column = is_clear(column, job.width, MARGIN_X);
        const i64 limit = is_clear_column     ? job.width - MARGIN_X
                          : column < MARGIN_X ? least_of(MARGIN_X, job.width)
                                              : job.width;
        length = least_of(x.cells - inset_x - j, limit - column);
        visit(Stretch{CELL_AT(k, i, j),
                      (plane * job.height + row) * job.width + column,
                      length,
                      {plane, row, column},
                      is_inner_row && is_clear_column});
      }
    }
  }
}

// The coordinates of a cell of a stretch.
struct Coordinates {
  const Stretch& start;
  i64 further;

  INLINE i64 operator[](int axis) const { return start.c[axis] + (axis == 2 ? further : 0); }
};

// Takes all by value, so that no store can change it and it stays in registers. Rows are computed to their very ends,
// where they read the margins of the fields, since that keeps the vectors whole and aligned.
template <int Phase>
ROUTINE void run_phase(const Args own, const SweepJob job, const Tile tile, Span z, Span y, Span x, i64 done) {
  const Args* const args = &own;
  const i64 this_round = job.first_round + done;
  const i64 spoiled = done * PHASES + Phase + 1;
  for_each_stretch(job, z, y, x, spoiled * REACH_Z, spoiled * REACH_Y, 0, [&](const Stretch s) {
    if (s.is_interior) {
      INDEPENDENT for (i64 j = 0; j < s.length; ++j) {
        const i64 cell = s.cell + j, flat = s.flat + j;
        const Coordinates c = {s, j};
        STEP_INTERIOR(Phase)
      }
      return;
    }
    for (i64 j = 0; j < s.length; ++j) {
      STAY_SCALAR();
      const i64 cell = s.cell + j, flat = s.flat + j;
      const Coordinates c = {s, j};
      STEP_EDGE(Phase)
    }
  });
  if constexpr (Phase + 1 < PHASES) run_phase<Phase + 1>(own, job, tile, z, y, x, done);
}

KERNEL sweep_tiles(const u64* words, i64 task) {
  BEGIN_TASK(SweepJob);
  int number = (int)task;
  const Span x = next_span(&number, job.width, SIDE_X, job.rounds * PHASES * REACH_X);
  const Span y = next_span(&number, job.height, SIDE_Y, job.rounds * PHASES * REACH_Y);
  const Span z = next_span(&number, job.depth, SIDE_Z, job.rounds * PHASES * REACH_Z);
  Tile tile;
  FOR_EACH_FIELD(DECLARE_CELLS)
  for_each_stretch(job, z, y, x, 0, 0, 0, [&](const Stretch& s) { FOR_EACH_LOADED(LOAD_CELLS) });
  for (i64 done = 0; done < job.rounds; ++done) {
    run_phase<0>(bound, job, tile, z, y, x, done);
    FOR_EACH_SWAP(SWAP_CELLS)
  }
  for_each_stretch(job, z, y, x, z.rim, y.rim, x.rim, [&](const Stretch& s) { FOR_EACH_STORED(STORE_CELLS) });
}
