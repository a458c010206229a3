// Folds and scans across the threads of a group, by warp shuffles. All threads of the group must call them.
//
// The operator only ever sees two neighbouring stretches of real elements, in order, so it needs no neutral element.

// The most threads that `fold_threads` serves without a barrier.
#define TEAM 32
#define FOLD_SCRATCH ((THREADS + 31) / 32)

enum { VALUE_WORDS = sizeof(Value) / 4 };

union Words {
  Value value;
  u32 words[VALUE_WORDS];
};

// The value that another lane holds. `lane` is taken modulo 32. Only its first `Moved` words travel.
template <int Moved = VALUE_WORDS>
DEVICE Value from_lane(Value value, int lane) {
  Words moved = {value};
  UNROLL
  for (int k = 0; k < Moved; ++k) moved.words[k] = __shfl_sync(ALL_LANES, moved.words[k], lane);
  return moved.value;
}

// The same as `fold_threads`, within a warp.
DEVICE Value fold_lanes(const Args* args, Value value, int width, int valid) {
  const int rank = thread_id() & (width - 1);
  UNROLL
  for (int distance = 1; distance < 32; distance *= 2) {
    if (distance >= width) break;
    const Value right = from_lane(value, thread_id() + distance);
    if ((rank & (2 * distance - 1)) == 0 && rank + distance < valid) value = combine(args, value, right);
  }
  return value;
}

// Each `width` consecutive threads (a power of two) fold the values of their first `valid`, into their first thread.
DEVICE Value fold_threads(const Args* args, Value value, int width, int valid, SHARED Value* scratch) {
  const int rank = thread_id() & (width - 1);
  value = fold_lanes(args, value, (int)min_of(width, 32), valid - (rank & ~31));
  if (width <= 32) return value;

  const int warp = thread_id() / 32;
  if (rank % 32 == 0) scratch[warp] = value;
  group_barrier();
  if (rank < width / 32) value = scratch[warp + rank];
  group_barrier();
  return rank < 32
             ? fold_lanes(args, value, (int)min_of(width, THREADS) / 32, rank < width / 32 ? (valid + 31) / 32 : 0)
             : value;
}

// Whether this is the last of `groups` to get here. It then sees what their first threads wrote, and what others wrote
// before a barrier. `arrivals` starts as 0, and ends so.
#define HAS_LAST_GROUP
DEVICE bool is_last_group(u32* arrivals, int groups) {
  SHARED_VARIABLE bool is_last;
  if (thread_id() == 0) {
    is_last = arrive(arrivals) == (u32)groups - 1;
    if (is_last) *arrivals = 0;
  }
  group_barrier();
  return is_last;
}

// The fold of the values of lanes `from` to this one. A lane that has no value passes a `from` beyond itself.
template <int Moved = VALUE_WORDS>
DEVICE Value scan_lanes(const Args* args, Value value, int from) {
  const int lane = thread_id() % 32;
  UNROLL
  for (int distance = 1; distance < 32; distance *= 2) {
    const Value left = from_lane<Moved>(value, lane - distance);
    if (lane - distance >= from) value = combine(args, left, value);
  }
  return value;
}

// Leaves in scanned[t] the fold of the values of threads `from` to t. The threads of one stretch name the same `from`,
// and one that has no value names THREADS.
DEVICE void scan_threads(const Args* args, Value value, int from, SHARED Value* scanned) {
  const int warp_start = thread_id() & ~31;
  value = scan_lanes(args, value, (int)max_of(from - warp_start, 0));
  group_barrier();
  scanned[thread_id()] = value;
  group_barrier();
  for (int last = warp_start - 1; last >= from; last -= 32) value = combine(args, scanned[last], value);
  group_barrier();
  scanned[thread_id()] = value;
  group_barrier();
}
