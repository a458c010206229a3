// Permute into few targets with any operator. Each group gathers its elements in bins in shared memory, and
// `merge_bins` then combines the groups' bins into the targets.
//
// A bin has a lock, but a value that fits in one word needs that only to fill the empty bin. The threads of a warp
// try together and retry together, so none spins on a lock that a waiting thread of its own warp holds. To keep
// retries few, warps have their own sets of bins as far as there is room, and a thread that loses a bin holds its
// value back, and folds that target's later elements into it.

enum State : u32 { EMPTY, LOCKED, FULL };

constexpr int BIN_WORDS = (sizeof(Value) + 7) / 8;

struct Bins {
  union Bin {
    Value value;
    u64 words[BIN_WORDS];
  } bins[PRIVATE_BINS];
  u32 states[PRIVATE_BINS];
};

// Gives false, and changes nothing, if another thread got in the way. Even the stores under a lock are atomic, which
// costs next to nothing. Racecheck does not follow locks, and would report plain ones.
DEVICE bool try_update(const Args* args, Bins* own, int bin, Value value) {
  u64* const words = own->bins[bin].words;
  u32* const state = own->states + bin;
  const u32 seen = acquire_shared(state);
  Bins::Bin next;
  if (BIN_WORDS == 1 && seen == FULL) {
    const u64 old = next.words[0] = *(volatile u64*)words;
    next.value = combine(args, next.value, value);
    return next.words[0] == old || atomicCAS(words, old, next.words[0]) == old;
  }
  if (seen == LOCKED || atomicCAS(state, seen, (u32)LOCKED) != seen) return false;
  __threadfence_block();
  next.value = seen == FULL ? combine(args, own->bins[bin].value, value) : value;
  UNROLL
  for (int k = 0; k < BIN_WORDS; ++k) atomicExch(words + k, next.words[k]);
  __threadfence_block();
  atomicExch(state, (u32)FULL);
  return true;
}

// The fold of some of a thread's elements, which all have one target.
struct Held {
  int bin = -1;
  Value value = {0};
};

// A whole warp calls this. Threads that `want` to put what they hold into its bin.
DEVICE void let_go(const Args* args, Bins* own, const Held& held, bool wants = true) {
  bool waits = wants && held.bin >= 0;
  do {
    if (waits) waits = !try_update(args, own, held.bin, held.value);
  } while (__ballot_sync(ALL_LANES, waits) != 0);
}

// Whole tiles get code of their own, since instructions are what takes the time.
DEVICE void gather_runs(const Args* args, Index first, Index size, bool is_whole, Bins* own, int set, Held* held) {
  Inputs in[RUNS];
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const Index at = first + r * THREADS * RUN;
    fetch_produce(args, at, is_whole ? RUN : run_count(size - at), in + r);
  }
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const Index at = first + r * THREADS * RUN;
    const int count = is_whole ? RUN : run_count(size - at);
    i64 targets[RUN];
    Value values[RUN];
    produce(args, at, count, in + r, targets, values);
    UNROLL
    for (int j = 0; j < RUN; ++j) {
      const bool counts = j < count && targets[j] >= 0;
      const int bin = set + (int)targets[j];
      const bool joins = counts && bin == held->bin;
      const bool is_lost = counts && !joins && !try_update(args, own, bin, values[j]);
      if (__ballot_sync(ALL_LANES, joins || is_lost) == 0) continue;
      let_go(args, own, *held, is_lost);
      if (joins) held->value = combine(args, held->value, values[j]);
      if (is_lost) *held = {bin, values[j]};
    }
  }
}

// `copies` and `used` are [groups, targets].
KERNEL fill_bins(PARAMETERS, i64 size, i64 target_count, Value* copies, bool* used) {
  LARGE_SHARED_VARIABLE(Bins, own);
  BIND_ARGUMENTS();
  const int count = (int)target_count;
  const int sets = (int)min_of(PRIVATE_BINS / max_of(count, 1), THREADS / 32);
  for (int bin = thread_id(); bin < sets * count; bin += THREADS) own->states[bin] = EMPTY;
  group_barrier();

  const int set = thread_id() / 32 % sets * count;
  const Index tile = THREADS * RUNS * RUN;
  Held held;
  Index start = group_id() * tile;
  for (; start + tile <= (Index)size; start += group_count() * tile)
    gather_runs(args, start + thread_id() * RUN, (Index)size, true, own, set, &held);
  if (start < (Index)size) gather_runs(args, start + thread_id() * RUN, (Index)size, false, own, set, &held);
  let_go(args, own, held);

  group_barrier();
  for (int target = thread_id(); target < count; target += THREADS) {
    Value total = {0};
    bool is_used = false;
    for (int bin = target; bin < sets * count; bin += count) {
      if (own->states[bin] != FULL) continue;
      total = is_used ? combine(args, total, own->bins[bin].value) : own->bins[bin].value;
      is_used = true;
    }
    used[group_id() * target_count + target] = is_used;
    copies[group_id() * target_count + target] = total;
  }
}

// A group takes 32 targets, and its warps share out their copies.
KERNEL merge_bins(PARAMETERS, i64 groups, i64 target_count, const Value* copies, const bool* used) {
  LARGE_SHARED_VARIABLE(Bins, own);
  BIND_ARGUMENTS();
  const int lane = thread_id() % 32;
  const Index target = group_id() * 32 + lane;
  const bool is_owner = thread_id() < 32 && target < target_count;
  if (is_owner) {
    own->bins[lane].value = read_target(args, target);
    own->states[lane] = FULL;
  }
  group_barrier();

  Held held;
  for (i64 group = thread_id() / 32; group < groups && target < target_count; group += THREADS / 32) {
    const i64 place = group * target_count + target;
    const Value copy = copies[place];
    if (used[place]) held = {lane, held.bin >= 0 ? combine(args, held.value, copy) : copy};
  }
  let_go(args, own, held);
  group_barrier();
  if (is_owner) write_target(args, target, own->bins[lane].value);
}
