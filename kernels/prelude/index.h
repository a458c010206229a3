// Indices on a GPU: 32 bits where the index space leaves room, and else 64.

#if WIDE_INDEX
typedef i64 Index;
#else
typedef i32 Index;
#endif

DEVICE Index min_of(Index a, Index b) { return a < b ? a : b; }
DEVICE Index max_of(Index a, Index b) { return a > b ? a : b; }
DEVICE Index divide_up(Index n, Index d) { return (n + d - 1) / d; }
DEVICE Index global_thread_id() { return (Index)group_id() * THREADS + thread_id(); }

// How many of `room` places are filled, when `left` elements remain. prelude/cuda.h has the reason for this order.
DEVICE int filled(Index left, int room) { return (int)min_of(max_of(left, 0), room); }

// How many elements of a run exist, when `left` remain from its start.
DEVICE int run_count(Index left) { return filled(left, RUN); }

// Divides `*rest` by `extent`, and gives the remainder. The reciprocal is a 32-bit factor, with a shift above it.
DEVICE Index split_off(Index* rest, Index extent, u64 reciprocal) {
  const Index whole = *rest;
#if WIDE_INDEX
  *rest = (Index)((u64)whole / (u64)extent);
#else
  *rest = (Index)((u64)(u32)whole * (u32)reciprocal >> (u32)(reciprocal >> 32));
#endif
  return whole - *rest * extent;
}
