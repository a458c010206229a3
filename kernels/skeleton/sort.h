// One round of a stable radix sort, on the digit at `shift`. `counts` is [DIGITS, groups].
//
//   count_digits   counts the digits of each chunk
//   place_digits   turns the counts into the places where each chunk's keys with each digit start
//   move_keys      sorts each tile of a chunk in shared memory, so that its keys go out in coalesced runs

enum { TILE = THREADS * RUNS };

KERNEL count_digits(PARAMETERS, i64 size, i64 chunk_length, i64 shift, GLOBAL i64* counts, GLOBAL const Key* keys) {
  SHARED_VARIABLE u32 seen[DIGITS][THREADS + 1];
  AWAIT_INPUTS();
  for (int digit = 0; digit < DIGITS; ++digit) seen[digit][thread_id()] = 0;
  const Index end = min_of((group_id() + 1) * (Index)chunk_length, (Index)size);
  UNROLL_SOME
  for (Index i = group_id() * (Index)chunk_length + thread_id(); i < end; i += THREADS)
    ++seen[digit_of(LOAD(keys + i), shift)][thread_id()];
  group_barrier();
  for (int digit = thread_id(); digit < DIGITS; digit += THREADS) {
    i64 total = 0;
    for (int t = 0; t < THREADS; ++t) total += seen[digit][t];
    counts[digit * group_count() + group_id()] = total;
  }
}

KERNEL place_digits(PARAMETERS, i64 size, GLOBAL i64* counts) {
  SHARED_VARIABLE Index sums[THREADS];
  AWAIT_INPUTS();
  const Index each = divide_up((Index)size, THREADS);
  const Index end = min_of((thread_id() + 1) * each, (Index)size);
  Index own = 0;
  for (Index k = thread_id() * each; k < end; ++k) own += (Index)counts[k];
  Index place = count_before(own, sums, &own);
  for (Index k = thread_id() * each; k < end; ++k) {
    const Index count = (Index)counts[k];
    counts[k] = place;
    place += count;
  }
}

// Leaves in `order` the positions of `length` keys by digit. `ranks` is [DIGITS, THREADS], and is left with the end of
// each thread's keys with each digit in that order.
DEVICE void order_tile(SHARED const Key* keys, int length, i64 shift, SHARED u16* ranks, SHARED Index* sums,
                       SHARED u16* order) {
  const int first = thread_id() * RUNS;
  const int end = (int)min_of(first + RUNS, length);
  for (int digit = 0; digit < DIGITS; ++digit) ranks[digit * THREADS + thread_id()] = 0;
  for (int k = first; k < end; ++k) ++ranks[digit_of(keys[k], shift) * THREADS + thread_id()];
  group_barrier();

  SHARED u16* const stretch = ranks + thread_id() * DIGITS;
  Index own = 0;
  for (int k = 0; k < DIGITS; ++k) own += stretch[k];
  Index place = count_before(own, sums, &own);
  for (int k = 0; k < DIGITS; ++k) {
    const int count = stretch[k];
    stretch[k] = (u16)place;
    place += count;
  }
  group_barrier();
  for (int k = first; k < end; ++k) order[ranks[digit_of(keys[k], shift) * THREADS + thread_id()]++] = (u16)k;
  group_barrier();
}

KERNEL move_keys(PARAMETERS, i64 size, i64 chunk_length, i64 shift, GLOBAL const i64* places, GLOBAL const Key* from,
                 GLOBAL const Payload* payload_from, GLOBAL Key* to, GLOBAL Payload* payload_to) {
  SHARED_VARIABLE Key keys[TILE];
  SHARED_VARIABLE u16 order[TILE];
  SHARED_VARIABLE u16 ranks[DIGITS * THREADS];
  SHARED_VARIABLE Index sums[THREADS];
  SHARED_VARIABLE Index next[DIGITS];   // Where the chunk's next key with each digit goes.
  SHARED_VARIABLE Index moves[DIGITS];  // From a key's place in the sorted tile to its place in the array.
  AWAIT_INPUTS();
  for (int digit = thread_id(); digit < DIGITS; digit += THREADS)
    next[digit] = (Index)places[digit * group_count() + group_id()];

  const Index end = min_of((group_id() + 1) * (Index)chunk_length, (Index)size);
  for (Index tile = group_id() * (Index)chunk_length; tile < end; tile += TILE) {
    const int length = (int)min_of(end - tile, TILE);
    UNROLL_SOME
    for (int k = thread_id(); k < length; k += THREADS) keys[k] = LOAD(from + tile + k);
    group_barrier();
    order_tile(keys, length, shift, ranks, sums, order);
    for (int digit = thread_id(); digit < DIGITS; digit += THREADS) {
      moves[digit] = next[digit] - (digit > 0 ? ranks[digit * THREADS - 1] : 0);
      next[digit] = moves[digit] + ranks[(digit + 1) * THREADS - 1];
    }
    group_barrier();
    UNROLL_SOME
    for (int k = thread_id(); k < length; k += THREADS) {
      const Key key = keys[order[k]];
      const Index place = k + moves[digit_of(key, shift)];
      to[place] = key;
      if (PAYLOAD_BYTES > 0) payload_to[place] = LOAD(payload_from + tile + order[k]);
    }
    group_barrier();
  }
}
