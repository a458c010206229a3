// Filter in one pass, by decoupled look-back (Merrill and Garland, 2016).
//
// A warp packs what it keeps of its part of a tile into shared memory, and the rest backwards from the part's end. The
// group publishes its count and adds up those of earlier tiles. Each warp then copies its part out, coalesced.

enum {
  WARPS = THREADS / 32,
  PART = 32 * RUNS * RUN,
  TILE = WARPS * PART,
  STATE_WORDS = 4,  // Each tile has a 32-byte sector to itself.
};

// A tile's state is 0 at first, and then a count above one of these.
enum Status : u64 { TOTAL = 1, PREFIX = 2 };

// Packs one run of each lane, which starts `done` elements into the part. `kept` counts what the warp has kept so far.
DEVICE void pack_run(const Args* args, Index first, int count, const Inputs* in, int done, Value* part, int* kept) {
  const int lane = thread_id() % 32;
  bool keeps[RUN] = {};
  Value values[RUN];
  produce(args, first, count, in, keeps, values);
  int own = 0;
  UNROLL
  for (int j = 0; j < RUN; ++j) own += keeps[j];

  // A vote on each bit of the lanes' counts takes fewer steps than a scan.
  int place = *kept;
  UNROLL
  for (int bit = 1; bit <= RUN; bit *= 2) {
    const u32 votes = __ballot_sync(ALL_LANES, (own & bit) != 0);
    place += bit * __popc(votes & ((1u << lane) - 1));
    *kept += bit * __popc(votes);
  }
  UNROLL
  for (int j = 0; j < RUN; ++j) {
    if (keeps[j]) {
      part[place++] = values[j];
    } else if (WANTS_REST && j < count) {
      part[PART - 1 - (done + lane * RUN + j - place)] = values[j];
    }
  }
}

// Packs the `length` elements from `first`, and gives how many are kept.
DEVICE int pack_part(const Args* args, Index first, int length, Value* part) {
  const int offset = thread_id() % 32 * RUN;
  int kept = 0;
  Inputs in[RUNS];
  if (length == PART) {
    UNROLL
    for (int r = 0; r < RUNS; ++r) fetch_produce(args, first + r * 32 * RUN + offset, RUN, in + r);
    UNROLL
    for (int r = 0; r < RUNS; ++r)
      pack_run(args, first + r * 32 * RUN + offset, RUN, in + r, r * 32 * RUN, part, &kept);
    return kept;
  }
  NO_UNROLL
  for (int done = 0; done < length; done += 32 * RUN) {
    const int count = run_count(length - done - offset);
    fetch_produce(args, first + done + offset, count, in);
    pack_run(args, first + done + offset, count, in, done, part, &kept);
  }
  return kept;
}

// How many the tiles before `tile` keep, for one whole warp. Each lane polls a tile, the nearest first.
DEVICE i64 look_back(const volatile u64* states, int tile) {
  const int lane = thread_id() % 32;
  u32 totals = 0;
  for (int earlier = tile - 1 - lane;; earlier -= 32) {
    u64 state;
    u32 prefixes, nearer;
    do {
      state = earlier >= 0 ? states[(i64)earlier * STATE_WORDS] : PREFIX;
      prefixes = __ballot_sync(ALL_LANES, (state & PREFIX) != 0);
      nearer = (prefixes - 1) & ~prefixes;  // The lanes before the first that has a prefix.
    } while ((__ballot_sync(ALL_LANES, state == 0) & nearer) != 0);

    if (nearer >> lane & 1) totals += (u32)(state >> 2);
    if (prefixes == 0) continue;
    UNROLL
    for (int distance = 1; distance < 32; distance *= 2) totals += __shfl_sync(ALL_LANES, totals, lane ^ distance);
    const int holder = __ffs(prefixes) - 1;
    const u64 prefix =
        (u64)__shfl_sync(ALL_LANES, (u32)(state >> 32), holder) << 32 | __shfl_sync(ALL_LANES, (u32)state, holder);
    return (i64)(prefix >> 2) + totals;
  }
}

// `states` is zeroed, and starts with a counter. Tiles are handed out in the order in which groups start, so a group
// only ever waits for one that is running.
KERNEL filter_look_back(PARAMETERS, i64 size, volatile u64* states) {
  SHARED_VARIABLE Value packed[TILE];
  SHARED_VARIABLE int counts[WARPS];
  SHARED_VARIABLE int tile;
  SHARED_VARIABLE i64 before_tile;
  BIND_ARGUMENTS();
  const int lane = thread_id() % 32;
  const int warp = thread_id() / 32;
  if (thread_id() == 0) tile = size <= TILE ? 0 : (int)atomicAdd((u32*)states, 1u);
  group_barrier();
  states += STATE_WORDS;

  const Index first = (Index)tile * TILE + warp * PART;
  const int length = filled((Index)size - first, PART);
  Value* const part = packed + warp * PART;
  const int kept = pack_part(args, first, length, part);
  if (lane == 0) counts[warp] = kept;
  group_barrier();

  if (warp == 0) {
    const bool is_last = tile == group_count() - 1;
    volatile u64* const state = states + (i64)tile * STATE_WORDS;
    u64 total = 0;
    UNROLL
    for (int w = 0; w < WARPS; ++w) total += counts[w];
    if (lane == 0 && !is_last) *state = total << 2 | TOTAL;
    const i64 before = look_back(states, tile);
    if (lane == 0) {
      before_tile = before;
      if (is_last) {
        write_count(args, before + total);
      } else {
        *state = (before + total) << 2 | PREFIX;
      }
    }
  }
  group_barrier();

  Index place = (Index)before_tile;
  for (int w = 0; w < warp; ++w) place += counts[w];
  UNROLL_SOME
  for (int k = lane; k < kept; k += 32) write_kept(args, place + k, part[k]);
  for (int k = lane; WANTS_REST && k < length - kept; k += 32) write_rest(args, first - place + k, part[PART - 1 - k]);
}
