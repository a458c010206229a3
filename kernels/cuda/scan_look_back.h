// Scan in one pass, by decoupled look-back (Merrill and Garland, 2016), with the same bits on every run.
//
// A group scans its tile in registers, publishes the tile's total, and looks back for an earlier tile whose prefix is
// known. A prefix is *defined* as the left fold of the tiles' totals, and is computed in just that order from
// wherever the look-back lands, so timing cannot change the rounding.

enum {
  WARPS = THREADS / 32,
  TILE = THREADS * RUNS * RUN,
  WINDOW = 32 * WINDOW_WARPS,               // How many earlier tiles are polled at once.
  STATE_WORDS = (VALUE_WORDS + 3) / 4 * 4,  // Each tile has 32-byte sectors to itself.
};

enum Status : u32 { MISSING, TOTAL, PREFIX };

// Every word carries the status beside it in one 64-bit store, so a value of any width needs no fence.
DEVICE void publish(volatile u64* state, Status status, Value value) {
  const Words payload = {value};
  UNROLL
  for (int k = 0; k < VALUE_WORDS; ++k) state[k] = (u64)status << 32 | payload.words[k];
}

DEVICE Status poll(const volatile u64* state, Value* value) {
  u64 seen[VALUE_WORDS];
  UNROLL
  for (int k = 0; k < VALUE_WORDS; ++k) seen[k] = state[k];
  Words payload;
  bool is_torn = false;
  UNROLL
  for (int k = 0; k < VALUE_WORDS; ++k) {
    payload.words[k] = (u32)seen[k];
    is_torn |= seen[k] >> 32 != seen[0] >> 32;
  }
  *value = payload.value;
  return is_torn ? MISSING : (Status)(seen[0] >> 32);
}

#ifdef START_FLAG
// Whether a row or segment starts in the stretch whose fold this is, so that nothing earlier matters to what follows.
DEVICE bool restarts(Value value) { return value.START_FLAG != 0; }

// One vote tells each lane where its line starts, so the last word, the flag or its padding, need not be shuffled.
DEVICE Value scan_warp(const Args* args, Value value) {
  const int lane = thread_id() % 32;
  const u32 starts = __ballot_sync(ALL_LANES, restarts(value)) << (31 - lane);
  value.START_FLAG = 0;
  value = scan_lanes<VALUE_WORDS - 1>(args, value, starts != 0 ? lane - clz(starts) : 0);
  value.START_FLAG = starts != 0;
  return value;
}
#else
DEVICE bool restarts(Value) { return false; }
DEVICE Value scan_warp(const Args* args, Value value) { return scan_lanes(args, value, 0); }
#endif

// The fold of all tiles before `tile`, for one whole warp. Entry d of `window` is from tile - 1 - d.
DEVICE Value look_back(const Args* args, const volatile u64* states, int tile, SHARED Value* window) {
  const int lane = thread_id() % 32;
  int nearest_prefix, nearest_missing;
  do {
    Status status[WINDOW_WARPS];
    UNROLL
    for (int k = 0; k < WINDOW_WARPS; ++k) {
      const int earlier = tile - 1 - 32 * k - lane;
      status[k] = earlier >= 0 ? poll(states + (i64)earlier * STATE_WORDS, window + 32 * k + lane) : MISSING;
    }
    nearest_prefix = nearest_missing = WINDOW;
    UNROLL
    for (int k = WINDOW_WARPS - 1; k >= 0; --k) {
      const u32 prefixes = __ballot_sync(ALL_LANES, status[k] == PREFIX);
      const u32 missing = __ballot_sync(ALL_LANES, status[k] == MISSING);
      if (prefixes != 0) nearest_prefix = 32 * k + __ffs(prefixes) - 1;
      if (missing != 0) nearest_missing = 32 * k + __ffs(missing) - 1;
    }
  } while (nearest_prefix >= nearest_missing);
  __syncwarp();

  Value prefix = window[nearest_prefix];
  _Pragma("unroll 8") for (int d = nearest_prefix - 1; d >= 0; --d) prefix = combine(args, prefix, window[d]);
  return prefix;
}

// A warp takes a contiguous part of the tile, and its lanes take the part's runs in turn.
DEVICE void scan_whole_tile(const Args* args, volatile u64* states, int tile, SHARED Value* window,
                            SHARED Value* totals) {
  const int lane = thread_id() % 32;
  const int warp = thread_id() / 32;
  const Index first = (Index)tile * TILE + (warp * RUNS * 32 + lane) * RUN;

  Inputs in[RUNS];
  UNROLL
  for (int r = 0; r < RUNS; ++r) fetch_produce(args, first + r * 32 * RUN, RUN, in + r);

  // Scan the warp's part.
  Value values[RUNS][RUN];
  Value so_far;
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    produce(args, first + r * 32 * RUN, RUN, in + r, values[r]);
    UNROLL
    for (int j = 1; j < RUN; ++j) values[r][j] = combine(args, values[r][j - 1], values[r][j]);
    Value through = scan_warp(args, values[r][RUN - 1]);
    if (r > 0) through = combine(args, so_far, through);
    Value before = from_lane(through, lane - 1);
    if (r > 0 && lane == 0) before = so_far;
    UNROLL
    for (int j = 0; j < RUN - 1; ++j) {
      if (r > 0 || lane > 0) values[r][j] = combine(args, before, values[r][j]);
    }
    values[r][RUN - 1] = through;
    so_far = from_lane(through, 31);
  }
  if (lane == 0) totals[warp] = so_far;
  group_barrier();

  // Trade the tile's total for its prefix, which goes after the warps' totals.
  if (warp == 0) {
    Value total = totals[0];
    UNROLL
    for (int w = 1; w < WARPS; ++w) total = combine(args, total, totals[w]);
    volatile u64* const state = states + (i64)tile * STATE_WORDS;
    const bool is_prefix = tile == 0 || restarts(total);
    if (lane == 0) publish(state, is_prefix ? PREFIX : TOTAL, total);
    if (tile > 0) {
      const Value prefix = look_back(args, states, tile, window);
      if (lane == 0) {
        if (!is_prefix) publish(state, PREFIX, combine(args, prefix, total));
        totals[WARPS] = prefix;
      }
    }
  }
  group_barrier();

  Value carry = totals[tile > 0 ? WARPS : 0];
  for (int w = tile > 0 ? 0 : 1; w < warp; ++w) carry = combine(args, carry, totals[w]);
  Value last = carry;  // On lane 0: the fold of all before the run.
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    UNROLL
    for (int j = 0; j < RUN; ++j) {
      if (tile > 0 || warp > 0) values[r][j] = combine(args, carry, values[r][j]);
    }
    Value before = last;
    if (USES_BEFORE) {
      last = from_lane(values[r][RUN - 1], lane - 1);
      if (lane > 0) before = last;
    }
    consume_scanned(args, first + r * 32 * RUN, RUN, before, values[r]);
  }
}

// `states` is zeroed, and starts with a counter. Tiles are handed out in the order in which groups start, so a group
// only ever waits for one that is running.
KERNEL scan_look_back(PARAMETERS, i64 size, volatile u64* states) {
  SHARED_VARIABLE Value window[WINDOW];
  SHARED_VARIABLE Value scanned[THREADS];
  SHARED_VARIABLE int tile;
  BIND_ARGUMENTS();
  if (thread_id() == 0) tile = size < TILE ? 0 : (int)atomicAdd((u32*)states, 1u);
  group_barrier();
  states += 4;

  const Index first = (Index)tile * TILE;
  if (first + TILE <= (Index)size) return scan_whole_tile(args, states, tile, window, scanned);

  // Nothing waits for the last tile, so it can take the compact way that also handles a ragged end.
  if (thread_id() < 32) {
    const Value prefix = tile > 0 ? look_back(args, states, tile, window) : Value{};
    if (thread_id() == 0) scanned[0] = prefix;
  }
  group_barrier();
  scan_range(args, first, (Index)size - first, scanned[0], scanned);
}
