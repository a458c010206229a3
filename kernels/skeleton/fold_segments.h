// Fold of segments, balanced whatever their lengths, after Merrill and Garland's merge-based sparse product (2016).
//
// A row's elements and the ends of its segments are merged into one sequence of steps, in which the end of segment s
// has position offset(s + 1) + s. Every tile, and every thread in it, takes the same number of steps.
//
//   split_segments   checks the offsets, and finds the segment that is open at the start of each tile
//   fold_segments    folds all that lies within a tile, and stores the parts of segments that cross its edges
//   join_segments    finishes those

#define TILE (THREADS * STEPS)

// Checks CHECKS offsets, THREADS apart. Most plainly rise, which takes far fewer instructions to see than the check
// does.
DEVICE void check_offsets(const Args* args, Index first, Index segments, i64 length) {
  bool are_plain = first > 0 && first + (CHECKS - 1) * THREADS < segments;
  if (are_plain) {
    UNROLL
    for (int j = 0; j < CHECKS; ++j) {
      const i64 before = given_offset(args, first + j * THREADS - 1), own = given_offset(args, first + j * THREADS);
      are_plain &= (ALLOWS_EMPTY ? before <= own : before < own) & (own <= length);
    }
  }
  for (int j = 0; !are_plain && j < CHECKS && first + j * THREADS <= segments; ++j)
    check_offset(args, first + j * THREADS);
}

KERNEL split_segments(PARAMETERS, i64 length, i64 segments, i64 tiles, GLOBAL i64* splits) {
  BIND_ARGUMENTS();
  const Index tile = global_thread_id();
  if (tile <= tiles) {
    Index low = 0;
    for (Index high = (Index)segments; low < high;) {
      const Index middle = low + (high - low) / 2;
      if ((i64)offset_at(args, middle + 1) + middle < (i64)tile * TILE) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    splits[tile] = low;
  }
  if (group_id() <= (Index)segments / (THREADS * CHECKS))
    check_offsets(args, group_id() * (THREADS * CHECKS) + thread_id(), (Index)segments, length);
}

// Of one of the segments of a tile.
DEVICE int first_step(SHARED const i16* ends, int s) { return s > 0 ? ends[s - 1] + 1 : 0; }

KERNEL fold_segments(PARAMETERS, i64 length, i64 segments, i64 tiles, GLOBAL const i64* splits, GLOBAL Value* heads,
                     GLOBAL Value* tails) {
  SHARED_VARIABLE Value elements[THREADS * RUNS * RUN];
  SHARED_VARIABLE Value scanned[THREADS];
  SHARED_VARIABLE i16 ends[TILE + 1];  // Positions among the tile's steps.
  BIND_ARGUMENTS();
  const Index row = group_id() / (Index)tiles;
  const Index tile = group_id() % (Index)tiles;
  const int steps = (int)min_of((Index)(length + segments) - tile * TILE, TILE);
  const Index first_segment = (Index)splits[tile];
  const int end_count = (int)(splits[tile + 1] - first_segment);
  const Index first_element = tile * TILE - first_segment;

  // Loading starts a little early, at an aligned run.
  const int lead = (int)((row * (Index)length + first_element) % RUN);
  const Index first = row * (Index)length + first_element - lead;
  const int loaded = lead + steps - end_count;
  Inputs in[RUNS];
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const int at = (r * THREADS + thread_id()) * RUN;
    fetch_produce(args, first + at, run_count(loaded - at), in + r);
  }
  for (int s = thread_id(); s <= end_count; s += THREADS) {
    ends[s] = (i16)(s < end_count ? offset_at(args, first_segment + s + 1) - first_element + s : TILE);
  }
  const bool began_earlier = offset_at(args, first_segment) < first_element;
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const int at = (r * THREADS + thread_id()) * RUN;
    Value values[RUN] = {{0}};
    produce(args, first + at, run_count(loaded - at), in + r, values);
    UNROLL
    for (int j = 0; j < RUN; ++j) elements[at + j] = values[j];
  }
  group_barrier();

  // The segment that is open at this thread's first step.
  const int begin = thread_id() * STEPS;
  int opening = 0;
  for (int high = end_count; opening < high;) {
    const int middle = (opening + high) / 2;
    if (ends[middle] < begin) {
      opening = middle + 1;
    } else {
      high = middle;
    }
  }

  // Results go behind the elements, where each end has left room for one. The first segment to end here may have begun
  // in an earlier thread, whose part is added afterwards.
  SHARED Value* const results = elements + loaded;
  Value total = {0};
  bool begun = false;
  int s = opening;
  int next_end = ends[s];
  UNROLL
  for (int k = 0; k < STEPS; ++k) {
    const int step = begin + k;
    if (step == next_end) {
      results[s] = total;
      begun = false;
      next_end = ends[++s];
    } else if (step < steps) {
      accumulate(args, &total, &begun, elements[lead + step - s]);
    }
  }
  scan_threads(args, total, begun ? first_step(ends, s) / STEPS : THREADS, scanned);
  if (s > opening && first_step(ends, opening) < begin) {
    const Value earlier = scanned[thread_id() - 1];
    results[opening] = ends[opening] > begin ? combine(args, earlier, results[opening]) : earlier;
  }
  if (thread_id() == THREADS - 1) tails[group_id()] = scanned[THREADS - 1];
  group_barrier();

  for (s = thread_id(); s < end_count; s += THREADS) {
    if (s == 0 && began_earlier) {
      heads[group_id()] = results[0];
    } else {
      consume_one(args, row * (Index)segments + first_segment + s, ends[s] > first_step(ends, s), results[s]);
    }
  }
  REJOIN();
}

// How many tiles before `tile` hold part of the first segment that ends in it.
DEVICE Index tiles_crossed(const Args* args, Index tile, GLOBAL const i64* splits) {
  const Index s = (Index)splits[tile];
  return s < splits[tile + 1] ? tile - (offset_at(args, s) + s) / TILE : 0;
}

DEVICE void finish_segment(const Args* args, Index item, Value earlier, i64 segments, i64 tiles,
                           GLOBAL const i64* splits, GLOBAL const Value* heads) {
  const Index tile = item % (Index)tiles;
  const Index s = (Index)splits[tile];
  if (offset_at(args, s + 1) + s > tile * TILE) earlier = combine(args, earlier, heads[item]);
  consume_one(args, item / (Index)tiles * (Index)segments + s, true, earlier);
}

// A thread takes a tile. A segment that crosses many tiles is left to the whole group.
KERNEL join_segments(PARAMETERS, i64 items, i64 segments, i64 tiles, GLOBAL const i64* splits,
                     GLOBAL const Value* heads, GLOBAL const Value* tails) {
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  SHARED_VARIABLE Index long_items[THREADS];
  SHARED_VARIABLE u32 long_count;
  BIND_ARGUMENTS();
  if (thread_id() == 0) long_count = 0;
  group_barrier();
  const Index item = global_thread_id();
  const Index crossed = item < items ? tiles_crossed(args, item % (Index)tiles, splits) : 0;
  if (crossed > 16) long_items[take_number(&long_count)] = item;
  if (crossed > 0 && crossed <= 16) {
    Value total = tails[item - crossed];
    for (Index k = item - crossed + 1; k < item; ++k) total = combine(args, total, tails[k]);
    finish_segment(args, item, total, segments, tiles, splits, heads);
  }
  group_barrier();
  for (u32 k = 0; k < long_count; ++k) {
    const Index theirs = long_items[k];
    const Index span = tiles_crossed(args, theirs % (Index)tiles, splits);
    const Value total = fold_stored(args, tails + theirs - span, span, THREADS, scratch);
    if (thread_id() == 0) finish_segment(args, theirs, total, segments, tiles, splits, heads);
    REJOIN();
  }
  REJOIN();
}
