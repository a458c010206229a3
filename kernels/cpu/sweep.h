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
#define LOAD_CELLS(field, T, array, z, y, x)                  \
  if (const Range r = s.in_array(job, z, y, x); r.size() > 0) \
    __builtin_memcpy(tile.field + s.cell, array + r.begin, r.size() * sizeof(T));
#define STORE_CELLS(field, T, array, z, y, x)                 \
  if (const Range r = s.in_array(job, z, y, x); r.size() > 0) \
    __builtin_memcpy(array + r.begin, tile.field + s.cell, r.size() * sizeof(T));
#define AT(field, dz, dy, dx) tile.field[cell + CELL_AT(dz, dy, dx)]
#define SET(field, value) tile.field[cell] = value

#if FOLDS
// A total for each place in a stretch.
#define ADD(value) sums.set(j, combine(args, sums[j], value))
#else
struct Value;
struct Values {};
#endif

struct Tile {
  FOR_EACH_TILE_FIELD(DECLARE_POINTER)
};

struct SweepJob {
  i64 depth, height, width, rounds, tiles;
  Value* partials;  // For each round and tile.
};

struct Stretch {
  i64 cell, length, c[3];
  bool is_interior;

  // Its flat indices in an array that is so much shorter than the domain.
  INLINE Range in_array(const SweepJob& job, i64 z, i64 y, i64 x) const {
    const i64 flat = (c[0] * (job.height - y) + c[1]) * (job.width - x) + c[2];
    return {flat, c[0] < job.depth - z && c[1] < job.height - y ? flat + min_of(length, job.width - x - c[2]) : flat};
  }
};

DEVICE Range inset(Span span, i64 before, i64 after) { return {before, span.cells - after}; }
DEVICE Range core_of(Span span) { return inset(span, span.before, span.after); }

// Visits those cells of the tile, at most `longest` at a time.
template <class Visit>
DEVICE void for_each_stretch(const SweepJob& job, const Box& box, Range z, Range y, Range x, i64 longest, Visit visit) {
  for (i64 k = z.begin; k < z.end; ++k) {
    const i64 plane = wrap_index(box.z.origin + k, job.depth);
    for (i64 i = y.begin; i < y.end; ++i) {
      const i64 row = wrap_index(box.y.origin + i, job.height);
      const bool is_inner_row = IS_CLEAR(plane, job.depth, MARGIN_Z) && IS_CLEAR(row, job.height, MARGIN_Y);
      for (i64 j = x.begin, length; j < x.end; j += length) {
        const i64 column = wrap_index(box.x.origin + j, job.width);
        const bool is_clear_column = IS_CLEAR(column, job.width, MARGIN_X);
        const i64 limit = is_clear_column     ? job.width - MARGIN_X
                          : column < MARGIN_X ? min_of(MARGIN_X, job.width)
                                              : job.width;
        length = min_of(min_of(x.end - j, longest), limit - column);
        visit(Stretch{CELL_AT(k, i, j), length, {plane, row, column}, is_inner_row && is_clear_column});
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

// Takes all by value, so that no store can change it and it stays in registers.
template <int Phase>
ROUTINE void run_phase(const Args own, const SweepJob job, const Tile tile, const Box box, Range z, Range y, Range x,
                       i64 done, Values sums) {
  const Args* const args = &own;
  for_each_stretch(job, box, z, y, x, FOLDS && Phase == PHASES - 1 ? BLOCK : SIDE_X, [&](const Stretch s) {
    if (s.is_interior && !is_special_row(args, s.c)) {
      INDEPENDENT for (i64 j = 0; j < s.length; ++j) {
        const i64 cell = s.cell + j;
        const Coordinates c = {s, j};
        STEP_INTERIOR(Phase)
      }
      return;
    }
    for (i64 j = 0; j < s.length; ++j) {
      STAY_SCALAR();
      const i64 cell = s.cell + j;
      const Coordinates c = {s, j};
      STEP_EDGE(Phase)
    }
  });
}

// Rows are computed to their very ends, where they read the margins of the fields, since that keeps the vectors whole
// and aligned.
template <int Phase = 0>
DEVICE void run_round(const Args& args, const SweepJob& job, const Tile& tile, const Box& box, i64 done, Values sums) {
  const auto unspoiled = [&](Span span, int axis) {
    return inset(span, HALO(done, axis, BEFORE) + SPOILED(Phase, axis, BEFORE),
                 HALO(done, axis, AFTER) + SPOILED(Phase, axis, AFTER));
  };
  run_phase<Phase>(args, job, tile, box, unspoiled(box.z, 0), unspoiled(box.y, 1), inset(box.x, 0, 0), done, sums);
  if constexpr (Phase + 1 < PHASES - FOLDS) run_round<Phase + 1>(args, job, tile, box, done, sums);
}

// A tile's task if `probe` is negative, and else that probe's.
ROUTINE void run_tile(const Args* args, const SweepJob job, const Box box, i64 task, i64 probe) {
  Tile tile;
  FOR_EACH_TILE_FIELD(DECLARE_CELLS)
#if FOLDS
  Block block;
  const Values sums(&block);
#else
  const Values sums = {};
#endif
  const Range z = core_of(box.z), y = core_of(box.y), x = core_of(box.x);
  for_each_stretch(job, box, inset(box.z, 0, 0), inset(box.y, 0, 0), inset(box.x, 0, 0), SIDE_X,
                   [&](const Stretch& s) { FOR_EACH_LOADED(LOAD_CELLS) });
  for (i64 done = 0; done < job.rounds; ++done) {
    run_round(*args, job, tile, box, done, sums);
    const i64 cell = CELL_AT(z.begin, y.begin, x.begin);
    if (probe >= 0) RECORD_PROBE(probe)
#if FOLDS
    if (probe < 0) {
      for (i64 j = 0; j < BLOCK; ++j) sums.set(j, NEUTRAL);
      run_phase<PHASES - 1>(*args, job, tile, box, z, y, x, done, sums);
      for (i64 half = BLOCK / 2; half > 0; half /= 2) accumulate(args, sums, sums.from(half), half);
      job.partials[done * job.tiles + task] = sums[0];
    }
#endif
    FOR_EACH_SWAP(SWAP_CELLS)
  }
  if (probe < 0) for_each_stretch(job, box, z, y, x, SIDE_X, [&](const Stretch& s) { FOR_EACH_STORED(STORE_CELLS) });
}

KERNEL sweep_tiles(const u64* words, i64 task) {
  BEGIN_TASK(SweepJob);
  run_tile(args, job, box_of_tile((int)task, job.depth, job.height, job.width, (int)job.rounds), task, -1);
}

KERNEL sweep_probes(const u64* words, i64 task) {
  BEGIN_TASK(SweepJob);
  run_tile(args, job, box_of_probe(args, task, job.depth, job.height, job.width, (int)job.rounds), 0, task);
}

// A task folds the partial results of one round, as a tree.
KERNEL sweep_totals(const u64* words, i64 task) {
#if FOLDS
  BEGIN_TASK(SweepJob);
  Value* const partials = job.partials + task * job.tiles;
  for (i64 step = 1; step < job.tiles; step *= 2) {
    for (i64 k = 0; k + step < job.tiles; k += 2 * step) partials[k] = combine(args, partials[k], partials[k + step]);
  }
  record_totals(args, task, partials[0]);
#endif
}
