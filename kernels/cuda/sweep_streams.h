// Sweep in registers. A group holds a cross-section of the array, and streams along z. After Nguyen and others,
// "3.5-D blocking optimization for stencil computations" (2010).
//
// Each phase of each round is a level of a pipeline. A level keeps a window of the last planes that came in, and from
// them computes the middle one for the next level. A thread's part of a plane is RUNS rows by RUN columns. Borders come
// from other lanes by shuffles, and from other warps through shared memory. As in prelude/sweep.h, the array is a
// torus.

enum {
  WARPS = THREADS / 32,
  LEVELS = ROUNDS * PHASES,
  DEPTH = 2 * REACH_Z + 1,
  HEIGHT = RUNS + 2 * REACH_Y,
  WIDTH = RUN + 2 * REACH_X,
  RIM_Z = LEVELS * REACH_Z,
  RIM_Y = LEVELS * REACH_Y,
  RIM_X = (LEVELS * REACH_X + RUN - 1) / RUN * RUN
};

#define DECLARE_FIELD(field, T) T field;
struct Cell {
  FOR_EACH_FIELD(DECLARE_FIELD)
};

struct Plane {
  Cell cells[HEIGHT][WIDTH];
};

// Where a thread's first cell lies, before it is wrapped onto the torus, and the extents.
struct Place {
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

#define OFFER_ROWS(field, T)                                                                \
  seams->field[0][warp][k][lane] = plane.cells[REACH_Y + k / RUN][REACH_X + k % RUN].field; \
  seams->field[1][warp][k][lane] = plane.cells[RUNS + k / RUN][REACH_X + k % RUN].field;
#define TAKE_ROWS(field, T)                                                                             \
  plane.cells[k / RUN][REACH_X + k % RUN].field = seams->field[1][(warp + WARPS - 1) % WARPS][k][lane]; \
  plane.cells[REACH_Y + RUNS + k / RUN][REACH_X + k % RUN].field = seams->field[0][(warp + 1) % WARPS][k][lane];
#define TRADE_COLUMNS(field, T)                                                \
  plane.cells[i][k].field = from_neighbour(plane.cells[i][RUN + k].field, -1); \
  plane.cells[i][REACH_X + RUN + k].field = from_neighbour(plane.cells[i][REACH_X + k].field, 1);

// At the border of the cross-section a patch gets other cells, which only spoil the rim.
DEVICE void trade_borders(Plane& plane, Seams* seams) {
  if (REACH_Y > 0) {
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

template <bool Interior>
DEVICE Index start_of_row(const Place& at, Index z, int i) {
  return (z * at.height + on_torus<Interior>(at.row + i, at.height)) * at.width;
}

#define OWN(field) plane.cells[REACH_Y + i][REACH_X + j].field
#define LOAD_ROW(field, T, array)                                                                          \
  {                                                                                                        \
    T run[RUN];                                                                                            \
    if (Interior) LOAD_RUN(T, run, array + row_start + at.column, RUN);                                    \
    UNROLL                                                                                                 \
    for (int j = 0; j < RUN; ++j)                                                                          \
      OWN(field) = Interior ? run[j] : LOAD(array + row_start + on_torus<false>(at.column + j, at.width)); \
  }
#define PREFETCH_ROW(field, T, array) prefetch(array + first);
#define STORE_ROW(field, T, array)                                                      \
  {                                                                                     \
    T run[RUN];                                                                         \
    UNROLL                                                                              \
    for (int j = 0; j < RUN; ++j) run[j] = OWN(field);                                  \
    STORE_RUN(T, array + first, run, Interior ? RUN : run_count(at.width - at.column)); \
  }

template <bool Interior>
DEVICE Plane load_plane(const Args* args, const Place& at, Index z) {
  Plane plane = {};
  UNROLL
  for (int i = 0; i < RUNS; ++i) {
    const Index row_start = start_of_row<Interior>(at, on_torus<Interior>(z, at.depth), i);
    FOR_EACH_LOADED(LOAD_ROW)
  }
  return plane;
}

// Registers have room for one plane ahead, and a step is over before memory has answered. The cache takes later ones.
template <bool Interior>
DEVICE void prefetch_plane(const Args* args, const Place& at, Index z) {
  UNROLL
  for (int i = 0; i < RUNS; ++i) {
    const Index first =
        start_of_row<Interior>(at, least_of(most_of(z, 0), at.depth - 1), i) + on_torus<Interior>(at.column, at.width);
    FOR_EACH_LOADED(PREFETCH_ROW)
  }
}

template <bool Interior>
DEVICE void store_plane(const Args* args, const Place& at, Index z, const Plane& plane) {
  const int left = thread_id() % 32 * RUN;
  const int top = thread_id() / 32 * RUNS;
  UNROLL
  for (int i = 0; i < RUNS; ++i) {
    if (left < RIM_X || left >= SIDE_X - RIM_X || top + i < RIM_Y || top + i >= SIDE_Y - RIM_Y) continue;
    if (!Interior && at.row + i >= at.height) continue;
    const Index first = (z * at.height + at.row + i) * at.width + at.column;
    FOR_EACH_STORED(STORE_ROW)
  }
}

#define AT(field, dz, dy, dx) window[REACH_Z + (dz)].cells[REACH_Y + i + (dy)][REACH_X + j + (dx)].field
#define SET(field, value) cell.field = value
#define SWAP_FIELDS(a, b, T) \
  {                          \
    const T kept = cell.a;   \
    cell.a = cell.b;         \
    cell.b = kept;           \
  }

template <bool Interior>
DEVICE void run_phase(const Args* args, const Place& at, Index z, int phase, i64 this_round, const Plane* window,
                      Plane& plane) {
  UNROLL
  for (int k = 0; k < RUNS * RUN; ++k) {
    const int i = k / RUN, j = k % RUN;
    const Index c[3] = {on_torus<Interior>(z, at.depth), on_torus<Interior>(at.row + i, at.height),
                        on_torus<Interior>(at.column + j, at.width)};
    const Index flat = (c[0] * at.height + c[1]) * at.width + c[2];
    Cell& cell = plane.cells[REACH_Y + i][REACH_X + j];
    if constexpr (Interior) {
      STEP_INTERIOR(phase)
    } else {
      STEP_EDGE(phase)
    }
    if (phase == PHASES - 1) {
      FOR_EACH_SWAP(SWAP_FIELDS)
    }
  }
}

struct Pipeline {
  Plane loaded;  // A step ahead, so that its loads overlap the arithmetic.
  Plane windows[LEVELS][DEPTH];
  int turn;
};

// Takes plane `z` in, and stores the one that comes out if it is `first_stored` or later.
template <bool Interior>
DEVICE void advance(const Args* args, const Place& at, Index z, Index first_stored, i64 first_round, Pipeline& pipeline,
                    Seams* seams) {
  Plane plane = pipeline.loaded;
  if (SIDE_Z != 1 && PREFETCH_DISTANCE > 0) prefetch_plane<Interior>(args, at, z + PREFETCH_DISTANCE);
  if (SIDE_Z != 1) pipeline.loaded = load_plane<Interior>(args, at, z + 1);
  UNROLL
  for (int level = 0; level < LEVELS; ++level) {
    Plane* const window = pipeline.windows[level];
    trade_borders(plane, seams + (pipeline.turn ^= 1));
    UNROLL
    for (int k = 1; k < DEPTH; ++k) window[k - 1] = window[k];
    window[DEPTH - 1] = plane;
    plane = window[REACH_Z];
    run_phase<Interior>(args, at, z - (level + 1) * REACH_Z, level % PHASES, first_round + level / PHASES, window,
                        plane);
  }
  if (z - RIM_Z >= first_stored) store_plane<Interior>(args, at, z - RIM_Z, plane);
}

// A group takes `length` planes of one cross-section. One at an edge is slower, and so is split among `splits` groups.
// In the interior, the first of those does all.
KERNEL sweep_streams(PARAMETERS, i64 depth, i64 height, i64 width, i64 first_round, i64 length, i64 splits) {
  SHARED_VARIABLE Seams seams[2];
  BIND_ARGUMENTS();
  const Index chunks = divide_up((Index)depth, (Index)length);
  const Index down = divide_up((Index)height, SIDE_Y - 2 * RIM_Y);
  const Index across = divide_up((Index)width, SIDE_X - 2 * RIM_X);
  const Index section = group_id() / chunks % (down * across);
  const Index top = section % down * (SIDE_Y - 2 * RIM_Y) - RIM_Y;
  const Index left = section / down * (SIDE_X - 2 * RIM_X) - RIM_X;
  const Place at = {top + thread_id() / 32 * RUNS, left + thread_id() % 32 * RUN, (Index)depth, (Index)height,
                    (Index)width};
  const bool is_interior = top >= MARGIN_Y && top + SIDE_Y <= at.height - MARGIN_Y && left >= MARGIN_X &&
                           left + SIDE_X <= at.width - MARGIN_X;
  const Index chunk_start = group_id() % chunks * (Index)length;
  const Index share = is_interior ? (Index)length : divide_up((Index)length, (Index)splits);
  const Index begin = chunk_start + group_id() / (chunks * down * across) * share;
  const Index end = least_of(least_of(begin + share, chunk_start + (Index)length), at.depth);
  if (begin >= end) return;

  Pipeline pipeline = {load_plane<false>(args, at, begin - RIM_Z)};
  const Index interior_end = least_of(end + RIM_Z, at.depth - (SIDE_Z != 1 ? most_of(MARGIN_Z, 1) : 0));
  for (Index z = begin - RIM_Z; z < end + RIM_Z;) {
    // After DEPTH steps each plane of a window is back in its registers, so none has to move.
    for (; is_interior && z - RIM_Z >= MARGIN_Z && z + DEPTH <= interior_end; z += DEPTH) {
      UNROLL
      for (int k = 0; k < DEPTH; ++k) advance<true>(args, at, z + k, begin, first_round, pipeline, seams);
    }
    if (z < end + RIM_Z) advance<false>(args, at, z++, begin, first_round, pipeline, seams);
  }
}
