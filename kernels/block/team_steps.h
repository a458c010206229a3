// A team's fold, scan and sort. It is included once for each step, whose names STEP gives a suffix.
//
// A thread has ITEMS values. They come and go *striped*, with element e * TEAM_SIZE + rank as its value e, since loads
// are then coalesced. Work in order is done *blocked*, with element rank * ITEMS + e there. All threads of the team
// must call these, and `words` is the team's own shared memory.

#define VALUE STEP(Value)
#define WORDS ((int)sizeof(VALUE) / 4)

typedef union {
  VALUE value;
  u32 words[WORDS];
} STEP(Words);

// The value of a thread in the same warp.
DEVICE VALUE STEP(from_near)(VALUE value, int rank) {
  STEP(Words) moved = {value};
  UNROLL
  for (int k = 0; k < WORDS; ++k) moved.words[k] = word_of_rank(moved.words[k], rank);
  return moved.value;
}

// Moves values through shared memory, a word at a time. Value e goes to `to + e * to_step`, and then comes from
// `from + e * from_step`. With `pads`, a blocked thread starts at an odd multiple, so that the threads use different
// banks.
#define PADDED(place) (ITEMS % 2 == 0 && pads ? (place) + (place) / ITEMS : (place))
DEVICE void STEP(trade)(VALUE* values, int count, int to, int to_step, int from, int from_step, bool pads,
                        SHARED u32* words) {
  UNROLL
  for (int k = 0; k < WORDS; ++k) {
    team_barrier();
    UNROLL
    for (int e = 0; e < count; ++e) {
      const STEP(Words) moved = {values[e]};
      words[PADDED((u32)(to + e * to_step))] = moved.words[k];
    }
    team_barrier();
    UNROLL
    for (int e = 0; e < count; ++e) {
      STEP(Words) moved = {values[e]};
      moved.words[k] = words[PADDED((u32)(from + e * from_step))];
      values[e] = moved.value;
    }
  }
}

DEVICE void STEP(to_blocked)(VALUE* values, SHARED u32* words) {
  if (ITEMS > 1) STEP(trade)(values, ITEMS, team_rank(), TEAM_SIZE, team_rank() * ITEMS, 1, true, words);
}

DEVICE void STEP(to_striped)(VALUE* values, SHARED u32* words) {
  if (ITEMS > 1) STEP(trade)(values, ITEMS, team_rank() * ITEMS, 1, team_rank(), TEAM_SIZE, true, words);
}

// The value of any thread of the team.
DEVICE VALUE STEP(from_far)(VALUE value, int rank, SHARED u32* words) {
  STEP(trade)(&value, 1, team_rank(), 0, rank, 0, false, words);
  return value;
}

#if SORTS
DEVICE void STEP(order)(STEP(Captured) captured, VALUE* low, VALUE* high) {
  const VALUE a = *low, b = *high;
  const bool swaps = STEP(is_before)(captured, b, a);
  *low = swaps ? b : a;
  *high = swaps ? a : b;
}

// Each element meets the one whose number differs from its own in the bits of `mask`.
DEVICE void STEP(exchange)(STEP(Captured) captured, VALUE* values, int mask, SHARED u32* words) {
  const int inner = mask % ITEMS, outer = mask / ITEMS, partner = team_rank() ^ outer;
  if (outer == 0) {
    UNROLL
    for (int e = 0; e < ITEMS; ++e) {
      if (e < (e ^ inner)) STEP(order)(captured, values + e, values + (e ^ inner));
    }
    return;
  }
  VALUE others[ITEMS];
  UNROLL
  for (int e = 0; e < ITEMS; ++e)
    others[e] = outer < WARP ? STEP(from_near)(values[e ^ inner], partner) : values[e ^ inner];
  if (outer >= WARP) STEP(trade)(others, ITEMS, team_rank(), TEAM_SIZE, partner, TEAM_SIZE, false, words);
  UNROLL
  for (int e = 0; e < ITEMS; ++e) {
    STEP(order)(captured, values + e, others + e);
    if (partner < team_rank()) values[e] = others[e];
  }
}

// A bitonic network for `size` elements, which is a power of two. It takes them in any order.
DEVICE void STEP(sort)(STEP(Captured) captured, VALUE* values, int size, SHARED u32* words) {
  UNROLL
  for (int level = 1; level < 16; ++level) {
    if (1 << level > size) break;
    STEP(exchange)(captured, values, (1 << level) - 1, words);
    UNROLL
    for (int bit = 14; bit >= 0; --bit) {
      if (bit < level - 1) STEP(exchange)(captured, values, 1 << bit, words);
    }
  }
  STEP(to_striped)(values, words);
}
#else
// One step of a butterfly: joins the totals of two neighbouring stretches of `distance` threads.
DEVICE VALUE STEP(join)(STEP(Captured) captured, VALUE own, VALUE other, int distance, int valid) {
  if (IN_ANY_ORDER) return STEP(combine)(captured, own, other);
  const bool is_upper = (team_rank() & distance) != 0;
  const VALUE left = is_upper ? other : own, right = is_upper ? own : other;
  return ((team_rank() | distance) & -distance) < valid ? STEP(combine)(captured, left, right) : left;
}

// The fold of the values of the first `valid` threads, in every thread.
DEVICE VALUE STEP(fold_ranks)(STEP(Captured) captured, VALUE value, int valid, SHARED u32* words) {
  UNROLL
  for (int distance = 1; distance < IN_WARP; distance *= 2)
    value = STEP(join)(captured, value, STEP(from_near)(value, team_rank() ^ distance), distance, valid);
  if (TEAM_SIZE > WARP && WARP > 1) {
    // Each warp takes the totals of all, and folds those.
    const int warps = TEAM_SIZE / WARP;
    value = STEP(from_far)(value, team_rank() % warps * WARP, words);
    UNROLL
    for (int distance = 1; distance < warps; distance *= 2) {
      const int first = team_rank() & -warps;
      value = STEP(join)(captured, value, STEP(from_near)(value, team_rank() ^ distance), distance,
                         first + (valid + WARP - 1) / WARP);
    }
  }
  for (int distance = 1; WARP == 1 && distance < TEAM_SIZE; distance *= 2)
    value = STEP(join)(captured, value, STEP(from_far)(value, team_rank() ^ distance, words), distance, valid);
  return value;
}

// Adds the first `count` values, in order, to a total that may not have begun.
DEVICE void STEP(fold_chunk)(STEP(Captured) captured, VALUE* values, int count, VALUE* total, bool has_begun,
                             SHARED u32* words) {
  STEP(to_blocked)(values, words);
  VALUE own = values[0];
  UNROLL
  for (int e = 1; e < ITEMS; ++e) {
    if (team_rank() * ITEMS + e < count) own = STEP(combine)(captured, own, values[e]);
  }
  own = STEP(fold_ranks)(captured, own, (count + ITEMS - 1) / ITEMS, words);
  *total = has_begun ? STEP(combine)(captured, *total, own) : own;
}

// Scans the values after a `carry` that may not have begun, and makes their total the carry. Exclusive, each value
// becomes the total before it, which means nothing for the first.
DEVICE void STEP(scan_chunk)(STEP(Captured) captured, VALUE* values, bool is_exclusive, VALUE* carry, bool has_begun,
                             SHARED u32* words) {
  const int rank = team_rank();
  STEP(to_blocked)(values, words);
  if (has_begun && rank == 0) values[0] = STEP(combine)(captured, *carry, values[0]);
  UNROLL
  for (int e = 1; e < ITEMS; ++e) values[e] = STEP(combine)(captured, values[e - 1], values[e]);

  VALUE total = values[ITEMS - 1];
  UNROLL
  for (int distance = 1; distance < IN_WARP; distance *= 2) {
    const VALUE left = STEP(from_near)(total, rank - distance);
    if (rank % WARP >= distance) total = STEP(combine)(captured, left, total);
  }
  VALUE before = STEP(from_near)(total, rank - 1);
  if (TEAM_SIZE > WARP && WARP > 1) {
    // Each warp scans the totals of all, and takes that of the warps before it.
    VALUE warps = STEP(from_far)(total, (rank * WARP + WARP - 1) % TEAM_SIZE, words);
    UNROLL
    for (int distance = 1; distance < TEAM_SIZE / WARP; distance *= 2) {
      const VALUE left = STEP(from_near)(warps, rank - distance);
      if (rank % WARP >= distance) warps = STEP(combine)(captured, left, warps);
    }
    const VALUE earlier = STEP(from_near)(warps, rank / WARP - 1);
    if (rank >= WARP) before = rank % WARP > 0 ? STEP(combine)(captured, earlier, before) : earlier;
    total = STEP(from_near)(warps, TEAM_SIZE / WARP - 1);
  } else if (WARP > 1) {
    total = STEP(from_near)(total, TEAM_SIZE - 1);
  } else {
    for (int distance = 1; distance < TEAM_SIZE; distance *= 2) {
      const VALUE left = STEP(from_far)(total, (rank - distance) & (TEAM_SIZE - 1), words);
      total = rank >= distance ? STEP(combine)(captured, left, total) : total;
    }
    before = STEP(from_far)(total, (rank - 1) & (TEAM_SIZE - 1), words);
    total = STEP(from_far)(total, TEAM_SIZE - 1, words);
  }

  UNROLL
  for (int e = ITEMS - 1; e >= 0; --e) {
    const VALUE own = values[is_exclusive && e > 0 ? e - 1 : e];
    values[e] = rank > 0 ? STEP(combine)(captured, before, own) : own;
  }
  if (is_exclusive) values[0] = rank > 0 ? before : *carry;
  *carry = total;
  STEP(to_striped)(values, words);
}
#endif

#undef STEP
#undef ITEMS
#undef SORTS
#undef IN_ANY_ORDER
#undef VALUE
#undef WORDS
#undef PADDED
