// Stable radix sort of positions by their keys, four bits at a time from the lowest. Keys are at least -1.
//
// In each round a group counts the digits of its chunk, and then moves the chunk's positions to where the counts of
// all chunks say. In the first round `from` is null, and the positions are 0, 1, 2, ...

enum { DIGITS = 16, ITEMS = 8 };

DEVICE i64 position_at(GLOBAL const i64* from, i64 shift, Index i) { return shift > 0 ? from[i] : i; }
DEVICE int digit_of(const Args* args, i64 position, i64 shift) {
  return (int)((u64)(LOAD(KEYS + position) + 1) >> shift & (DIGITS - 1));
}

// `counts` is [groups, DIGITS].
KERNEL count_digits(PARAMETERS, i64 size, i64 chunk_length, i64 shift, GLOBAL const i64* from, GLOBAL u32* counts) {
  SHARED_VARIABLE u32 seen[DIGITS];
  BIND_ARGUMENTS();
  if (thread_id() < DIGITS) seen[thread_id()] = 0;
  group_barrier();
  const Index first = group_id() * (Index)chunk_length;
  const Index end = least_of(first + (Index)chunk_length, (Index)size);
  for (Index i = first + thread_id(); i < end; i += THREADS) {
    ATOMIC(add, u32, SHARED, seen + digit_of(args, position_at(from, shift, i), shift), 1);
  }
  group_barrier();
  if (thread_id() < DIGITS) counts[group_id() * DIGITS + thread_id()] = seen[thread_id()];
}

KERNEL move_positions(PARAMETERS, i64 size, i64 chunk_length, i64 shift, GLOBAL const i64* from,
                      GLOBAL const u32* counts, GLOBAL i64* to) {
  SHARED_VARIABLE i64 totals[DIGITS];
  SHARED_VARIABLE i64 next[DIGITS];            // Where the chunk's next position with each digit goes.
  SHARED_VARIABLE u16 ranks[THREADS][DIGITS];  // How many of a tile, with each digit, come before a thread's.
  BIND_ARGUMENTS();
  const int digit = thread_id();
  i64 place = 0;
  if (digit < DIGITS) {
    i64 total = 0;
    for (int group = 0; group < group_count(); ++group) {
      if (group == group_id()) place = total;
      total += counts[group * DIGITS + digit];
    }
    totals[digit] = total;
  }
  group_barrier();
  for (int lower = 0; digit < DIGITS && lower < digit; ++lower) place += totals[lower];

  const Index end = least_of((group_id() + 1) * (Index)chunk_length, (Index)size);
  for (Index tile = group_id() * (Index)chunk_length; tile < end; tile += THREADS * ITEMS) {
    const Index first = tile + thread_id() * ITEMS;
    i64 positions[ITEMS];
    int digits[ITEMS];
    for (int d = 0; d < DIGITS; ++d) ranks[thread_id()][d] = 0;
    UNROLL
    for (int k = 0; k < ITEMS; ++k) {
      if (first + k >= end) continue;
      positions[k] = position_at(from, shift, first + k);
      digits[k] = digit_of(args, positions[k], shift);
      ++ranks[thread_id()][digits[k]];
    }
    group_barrier();
    if (digit < DIGITS) {
      int rank = 0;
      for (int t = 0; t < THREADS; ++t) {
        const int own = ranks[t][digit];
        ranks[t][digit] = (u16)rank;
        rank += own;
      }
      next[digit] = place;
      place += rank;
    }
    group_barrier();
    UNROLL
    for (int k = 0; k < ITEMS; ++k) {
      if (first + k < end) to[next[digits[k]] + ranks[thread_id()][digits[k]]++] = positions[k];
    }
  }
}
