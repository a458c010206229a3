// Fold of the segments of one row in a single launch, for rows so short that launches are what takes the time.
//
// A warp folds segments in turn, but none that is longer than PIECE. Those are left to the first `helpers` groups,
// whose warps each take one piece of the row. A long segment that touches a piece holds its first or its last element.
// The last helper to finish joins the parts.
//
// Offsets are used as they are checked, so they are clamped. A wrong one spoils only results that are thrown away.

enum { WARPS = THREADS / 32 };

struct Span {
  Index begin, end;
};

DEVICE Span span_of(const Args* args, Index segment, Index length) {
  const Index begin = min_of(max_of(offset_at(args, segment), 0), length);
  return {begin, min_of(max_of(offset_at(args, segment + 1), begin), length)};
}

// Each half of a warp searches for one element, cutting the range in 16 at each step.
DEVICE Index segment_holding(const Args* args, Index element, Index segments) {
  Index low = 0;
  for (Index count = segments; count > 1;) {
    count = divide_up(count, 16);
    const Index probe = low + thread_id() % 16 * count;
    const u32 passed = __ballot_sync(ALL_LANES, probe < segments && offset_at(args, probe) <= element);
    low += count * (31 - clz(passed >> (thread_id() & 16) & 0xffff | 1));
  }
  return low;
}

DEVICE Value fold_span(const Args* args, Span span) {
  return fold_range(args, span.begin, span.end - span.begin, span.end - span.begin, 32, nullptr);
}

// By piece. `owners` has the long segment that begins there, or -1, and `tails` has its part. `heads` has the part of
// one that began earlier.
struct Parts {
  i64* owners;
  Value *heads, *tails;
};

DEVICE void fold_piece(const Args* args, Index piece, Index length, Index segments, Parts parts) {
  const int lane = thread_id() % 32;
  const Span own = {piece * PIECE, min_of((piece + 1) * PIECE, length)};
  const Index found = segment_holding(args, lane < 16 ? own.begin : own.end - 1, segments);
  NO_UNROLL
  for (int is_tail = 0; is_tail < 2; ++is_tail) {
    const Index segment = __shfl_sync(ALL_LANES, (u32)found, 16 * is_tail);
    const Span span = span_of(args, segment, length);
    const bool counts = span.end - span.begin > PIECE && (span.begin >= own.begin) == is_tail;
    if (is_tail && lane == 0) parts.owners[piece] = counts ? segment : -1;
    if (!counts) continue;
    const Value part = fold_span(args, {max_of(span.begin, own.begin), min_of(span.end, own.end)});
    if (lane == 0) (is_tail ? parts.tails : parts.heads)[piece] = part;
  }
}

// A thread joins a segment of a few parts, and its warp one of more.
DEVICE void join_parts(const Args* args, Index pieces, Index length, Parts parts) {
  const int lane = thread_id() % 32;
  bool has_any = false;  // Its loads are in flight together, unlike those below.
  UNROLL_SOME
  for (Index piece = thread_id(); piece < pieces; piece += THREADS) has_any |= parts.owners[piece] >= 0;
  if (__ballot_sync(ALL_LANES, has_any) == 0) return;

  for (Index piece = thread_id(); piece - lane < pieces; piece += THREADS) {
    const Index segment = piece < pieces ? (Index)parts.owners[piece] : -1;
    const int later = segment >= 0 ? (int)((span_of(args, segment, length).end - 1) / PIECE - piece) : 0;
    Value rest = {0};
    bool begun = false;
    for (int k = 1; k <= later && later <= 8; ++k) accumulate(args, &rest, &begun, parts.heads[piece + k]);
    for (u32 waiting = __ballot_sync(ALL_LANES, later > 8); waiting != 0; waiting &= waiting - 1) {
      const int owner = __ffs(waiting) - 1;
      const int count = __shfl_sync(ALL_LANES, later, owner);
      const Value total = from_lane(fold_stored(args, parts.heads + piece - lane + owner + 1, count, 32, nullptr), 0);
      if (lane == owner) rest = total;
    }
    if (later > 0) consume_one(args, segment, true, combine(args, parts.tails[piece], rest));
  }
}

KERNEL fold_segment_warps(PARAMETERS, i64 length, i64 segments, i64 helpers, i64* owners, Value* heads, Value* tails,
                          u32* arrivals) {
  BIND_ARGUMENTS();
  const Index warp = global_thread_id() / 32;
  const int lane = thread_id() % 32;
  if (group_id() < helpers) {
    const Index pieces = divide_up((Index)length, PIECE);
    if (warp < pieces) fold_piece(args, warp, (Index)length, (Index)segments, {owners, heads, tails});
    group_barrier();
    if (is_last_group(arrivals, (int)helpers)) join_parts(args, pieces, (Index)length, {owners, heads, tails});
    return;
  }

  const Index warps = (group_count() - (Index)helpers) * WARPS;
  for (Index segment = warp - (Index)helpers * WARPS; segment < segments; segment += warps) {
    const Span span = span_of(args, segment, (Index)length);
    if (lane < (segment + 1 < segments ? 1 : 2)) check_offset(args, segment + lane);
    if (span.end - span.begin > PIECE) continue;
    const Value total = fold_span(args, span);
    if (lane == 0) consume_one(args, segment, span.end > span.begin, total);
  }
}
