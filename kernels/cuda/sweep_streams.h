// Sweep in registers. A group holds a cross-section of the array, and streams along z. After Nguyen and others,
// "3.5-D blocking optimization for stencil computations" (2010).
//
// Each phase of each round is a level of a pipeline. A level keeps a window of the last DEPTH planes that came in, and
// from them computes one for the next level. A thread's part of a plane is RUNS rows by RUN columns. Borders come from
// other lanes by shuffles, and from other warps through shared memory. As in prelude/sweep.h, the array is a torus.

enum {
  WARPS = THREADS / 32,
  LEVELS = ROUNDS * PHASES,
  HEIGHT = RUNS + 2 * REACH_Y,
  WIDTH = RUN + 2 * REACH_X,
  // The halos. A plane comes out LAG steps after it went in.
  LEAD = HALO(ROUNDS, 0, BEFORE),
  LAG = HALO(ROUNDS, 0, AFTER),
  TOP = HALO(ROUNDS, 1, BEFORE),
  LEFT = (HALO(ROUNDS, 2, BEFORE) + RUN - 1) / RUN * RUN,
  CORE_Y = SIDE_Y - TOP - HALO(ROUNDS, 1, AFTER),
  CORE_X = (SIDE_X - LEFT - HALO(ROUNDS, 2, AFTER)) / RUN * RUN
};

#define DECLARE_FIELD(field, T) T field;
struct Cell {
  FOR_EACH_TILE_FIELD(DECLARE_FIELD)
};

struct Plane {
  Cell cells[HEIGHT][WIDTH];
};

// Where a thread's first cell lies, before it is wrapped onto the torus, and the extents.
struct Origin {
  Index row, column, depth, height, width;
};

template <class T>
DEVICE T from_neighbour(T x, int step) {
  const int lane = thread_id() + step;
  union {
    T x;
    u32 words[2];
  } moved = {};
  moved.x = x;
  UNROLL
  for (int k = 0; 4 * k < sizeof(T); ++k) moved.words[k] = __shfl_sync(ALL_LANES, moved.words[k], lane);
  return moved.x;
}

// The outer rows of each warp's band. Trades take turns at two of these, and so need one barrier each.
#define DECLARE_SEAM(field, T) T field[2][WARPS][REACH_Y > 0 ? REACH_Y * RUN : 1][32];
struct Seams {
  FOR_EACH_SPREAD(DECLARE_SEAM)
};

// Whether a phase reads a field that far beyond a thread's own cells, where 0 is the farthest before or the nearest
// after.
#define NEEDS_BEFORE(field, axis, reach, k) (reach - (k) <= REACH_##field(phase, axis, BEFORE))
#define NEEDS_AFTER(field, axis, k) ((k) < REACH_##field(phase, axis, AFTER))

#define OFFER_ROWS(field, T)                                                                  \
  if (NEEDS_AFTER(field, 1, k / RUN))                                                         \
    seams->field[0][warp][k][lane] = plane.cells[REACH_Y + k / RUN][REACH_X + k % RUN].field; \
  if (NEEDS_BEFORE(field, 1, REACH_Y, k / RUN))                                               \
    seams->field[1][warp][k][lane] = plane.cells[RUNS + k / RUN][REACH_X + k % RUN].field;
#define TAKE_ROWS(field, T)                                                                               \
  if (NEEDS_BEFORE(field, 1, REACH_Y, k / RUN))                                                           \
    plane.cells[k / RUN][REACH_X + k % RUN].field = seams->field[1][(warp + WARPS - 1) % WARPS][k][lane]; \
  if (NEEDS_AFTER(field, 1, k / RUN))                                                                     \
    plane.cells[REACH_Y + RUNS + k / RUN][REACH_X + k % RUN].field = seams->field[0][(warp + 1) % WARPS][k][lane];
#define TRADE_COLUMNS(field, T)                                                                                        \
  if (NEEDS_BEFORE(field, 2, REACH_X, k)) plane.cells[i][k].field = from_neighbour(plane.cells[i][RUN + k].field, -1); \
  if (NEEDS_AFTER(field, 2, k))                                                                                        \
    plane.cells[i][REACH_X + RUN + k].field = from_neighbour(plane.cells[i][REACH_X + k].field, 1);

// At the border of the cross-section a patch gets other cells, which only spoil the halo.
DEVICE void trade_borders(Plane& plane, int phase, Seams* both, int& turn) {
  if (REACH(phase, 1, BEFORE) + REACH(phase, 1, AFTER) > 0) {
    Seams* const seams = both + (turn ^= 1);
    const int lane = thread_id() % 32;
    const int warp = thread_id() / 32;
    UNROLL
    for (int k = 0; k < REACH_Y * RUN; ++k) {
      FOR_EACH_SPREAD(OFFER_ROWS)
    }
    group_barrier();
    UNROLL
    for (int k = 0; k < REACH_Y * RUN; ++k) {
      FOR_EACH_SPREAD(TAKE_ROWS)
    }
  }
  UNROLL
  for (int i = 0; i < HEIGHT; ++i) {
    UNROLL
    for (int k = 0; k < REACH_X; ++k) {
      FOR_EACH_SPREAD(TRADE_COLUMNS)
    }
  }
}

// The host sees to it that no coordinate is more than one turn away.
template <bool Interior>
DEVICE Index on_torus(Index i, Index extent) {
  return Interior ? i : i < 0 ? i + extent : i >= extent ? i - extent : i;
}

// For an array that is so much shorter than the domain, in the plane `z` and the row `y`.
#define HAS_ROW(sz, sy) (Interior || ((sz == 0 || z < at.depth - sz) && (sy == 0 || y < at.height - sy)))
#define ROW_OF(array, sy, sx) (array + (z * (at.height - sy) + y) * (at.width - sx))

#define OWN(field) plane.cells[REACH_Y + i][REACH_X + j].field
#define LOAD_ROW(field, T, array, sz, sy, sx)                                                                         \
  if (HAS_ROW(sz, sy)) {                                                                                              \
    T run[RUN];                                                                                                       \
    if (Interior) LOAD_RUN(T, run, ROW_OF(array, sy, sx) + at.column, RUN);                                           \
    UNROLL                                                                                                            \
    for (int j = 0; j < RUN; ++j) {                                                                                   \
      const Index x = on_torus<false>(at.column + j, at.width);                                                       \
      if (Interior || sx == 0 || x < at.width - sx) OWN(field) = Interior ? run[j] : LOAD(ROW_OF(array, sy, sx) + x); \
    }                                                                                                                 \
  }
#define PREFETCH_ROW(field, T, array, sz, sy, sx) \
  prefetch(ROW_OF(array, sy, sx) + on_torus<Interior>(at.column, at.width));
#define STORE_ROW(field, T, array, sz, sy, sx)                                                                   \
  if (HAS_ROW(sz, sy)) {                                                                                         \
    T run[RUN];                                                                                                  \
    UNROLL                                                                                                       \
    for (int j = 0; j < RUN; ++j) run[j] = OWN(field);                                                           \
    STORE_RUN(T, ROW_OF(array, sy, sx) + at.column, run, Interior ? RUN : run_count(at.width - sx - at.column)); \
  }

template <bool Interior>
DEVICE Plane load_plane(const Args* args, const Origin& at, Index z) {
  Plane plane = {};
  z = on_torus<Interior>(z, at.depth);
  UNROLL
  for (int i = 0; i < RUNS; ++i) {
    const Index y = on_torus<Interior>(at.row + i, at.height);
    FOR_EACH_LOADED(LOAD_ROW)
  }
  return plane;
}

// Registers have room for one plane ahead, and a step is over before memory has answered. The cache takes later ones.
template <bool Interior>
DEVICE void prefetch_plane(const Args* args, const Origin& at, Index z) {
  z = max_of(min_of(z, at.depth - 2 - MARGIN_Z), 0);
  UNROLL
  for (int i = 0; i < RUNS; ++i) {
    const Index y = on_torus<Interior>(at.row + i, at.height);
    FOR_EACH_LOADED(PREFETCH_ROW)
  }
}

// Whether this group is the one to store, and to fold, the thread's row `i`.
template <bool Interior>
DEVICE bool is_in_core(const Origin& at, int i) {
  const u32 x = thread_id() % 32 * RUN - LEFT, y = thread_id() / 32 * RUNS + i - TOP;
  return x < CORE_X && y < CORE_Y && (Interior || at.row + i < at.height);
}

template <bool Interior>
DEVICE void store_plane(const Args* args, const Origin& at, Index z, const Plane& plane) {
  UNROLL
  for (int i = 0; i < RUNS; ++i) {
    if (!is_in_core<Interior>(at, i)) continue;
    const Index y = at.row + i;
    FOR_EACH_STORED(STORE_ROW)
  }
}

struct Pipeline {
  Plane loaded;  // A step ahead, so that its loads overlap the arithmetic.
  Plane windows[LEVELS][DEPTH];
  int turn;
  Index begin, end;  // The planes that this group stores.
#if FOLDS
  Value totals[ROUNDS];
#endif
};

#define AT(field, dz, dy, dx) middle[dz].cells[REACH_Y + i + (dy)][REACH_X + j + (dx)].field
#define SET(field, value) cell.field = value
#define ADD(value)                                                              \
  if (z >= pipeline.begin && z < pipeline.end && is_in_core<Interior>(at, i) && \
      (Interior || at.column + j < at.width))                                   \
  pipeline.totals[done] = combine(args, pipeline.totals[done], value)
#define SWAP_FIELDS(a, b, T) \
  {                          \
    const T kept = cell.a;   \
    cell.a = cell.b;         \
    cell.b = kept;           \
  }

// With EDGES_BRANCH, the code for an edge is so long that only the cells near one run it.
template <bool Interior>
DEVICE Plane run_phase(const Args* args, const Origin& at, Index z, int phase, int done, const Plane* middle,
                       Pipeline& pipeline) {
  Plane plane = *middle;
  UNROLL
  for (int k = 0; k < RUNS * RUN; ++k) {
    const int i = k / RUN, j = k % RUN;
    const Index c[3] = {on_torus<Interior>(z, at.depth), on_torus<Interior>(at.row + i, at.height),
                        on_torus<Interior>(at.column + j, at.width)};
    Cell& cell = plane.cells[REACH_Y + i][REACH_X + j];
    if constexpr (Interior) {
      STEP_INTERIOR(phase)
    } else if (EDGES_BRANCH && IS_CLEAR(c[0], at.depth, MARGIN_Z) && IS_CLEAR(c[1], at.height, MARGIN_Y) &&
               IS_CLEAR(c[2], at.width, MARGIN_X)) {
      STEP_INTERIOR(phase)
    } else {
      STEP_EDGE(phase)
    }
    if (phase == PHASES - 1) {
      FOR_EACH_SWAP(SWAP_FIELDS)
    }
  }
  return plane;
}

// Takes plane `z` in, and stores the one that comes out.
template <bool Interior>
DEVICE void advance(const Args* args, const Origin& at, Index z, Pipeline& pipeline, Seams* seams) {
  Plane plane = pipeline.loaded;
  if (SIDE_Z != 1 && PREFETCH_DISTANCE > 0) prefetch_plane<Interior>(args, at, z + PREFETCH_DISTANCE);
  if (SIDE_Z != 1) pipeline.loaded = load_plane<Interior>(args, at, z + 1);
  UNROLL
  for (int level = 0; level < LEVELS; ++level) {
    const int done = level / PHASES, phase = level % PHASES;
    Plane* const window = pipeline.windows[level];
    trade_borders(plane, phase, seams, pipeline.turn);
    UNROLL
    for (int k = 1; k < DEPTH; ++k) window[k - 1] = window[k];
    window[DEPTH - 1] = plane;
    plane = run_phase<Interior>(args, at, z - HALO(done, 0, AFTER) - SPOILED(phase, 0, AFTER), phase, done,
                                window + DEPTH - 1 - REACH(phase, 0, AFTER), pipeline);
  }
  if (z - LAG >= pipeline.begin) store_plane<Interior>(args, at, z - LAG, plane);
}

// A group takes `length` planes of one cross-section. One at an edge is slower, and so is split among `splits` groups.
// In the interior, the first of those does all.
KERNEL sweep_streams(PARAMETERS, i64 depth, i64 height, i64 width, i64 length, i64 splits
#if FOLDS
                     ,
                     Value* partials
#endif
) {
  SHARED_VARIABLE Seams seams[2];
  BIND_ARGUMENTS();
  const Index chunks = divide_up((Index)depth, (Index)length);
  const Index down = divide_up((Index)height, CORE_Y);
  const Index across = divide_up((Index)width, CORE_X);
  const Index section = group_id() / chunks % (down * across);
  const Index top = section % down * CORE_Y - TOP;
  const Index left = section / down * CORE_X - LEFT;
  const Origin at = {top + thread_id() / 32 * RUNS, left + thread_id() % 32 * RUN, (Index)depth, (Index)height,
                     (Index)width};
  const bool is_interior = top >= MARGIN_Y && top + SIDE_Y <= at.height - MARGIN_Y && left >= MARGIN_X &&
                           left + SIDE_X <= at.width - MARGIN_X;

  const Index chunk_start = group_id() % chunks * (Index)length;
  const Index share = is_interior ? (Index)length : divide_up((Index)length, (Index)splits);
  const Index begin = chunk_start + group_id() / (chunks * down * across) * share;
  const Index end = min_of(min_of(begin + share, chunk_start + (Index)length), at.depth);
#if FOLDS
  if (begin >= end && thread_id() < ROUNDS) partials[thread_id() * group_count() + group_id()] = NEUTRAL;
#endif
  if (begin >= end) return;

  Pipeline pipeline = {load_plane<false>(args, at, begin - LEAD), {}, 0, begin, end};
#if FOLDS
  UNROLL
  for (int done = 0; done < ROUNDS; ++done) pipeline.totals[done] = NEUTRAL;
#endif
  const Index interior_end = min_of(end + LAG, at.depth - (SIDE_Z != 1 ? MARGIN_Z + 1 : 0));
  for (Index z = begin - LEAD; z < end + LAG;) {
    // After DEPTH steps each plane of a window is back in its registers, so none has to move.
    for (; is_interior && z - LAG >= MARGIN_Z && z + DEPTH <= interior_end; z += DEPTH) {
      UNROLL
      for (int k = 0; k < DEPTH; ++k) advance<true>(args, at, z + k, pipeline, seams);
    }
    if (z < end + LAG) advance<false>(args, at, z++, pipeline, seams);
  }
#if FOLDS
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  UNROLL
  for (int done = 0; done < ROUNDS; ++done) {
    const Value total = fold_threads(args, pipeline.totals[done], THREADS, THREADS, scratch);
    if (thread_id() == 0) partials[done * group_count() + group_id()] = total;
  }
#endif
}
