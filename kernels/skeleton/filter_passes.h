// Filter in two passes over the elements, which needs no promise about the order in which groups run.
//
// A group counts what its chunk keeps. Then a group adds up the counts before its own, and writes its chunk from there.

enum { ITEMS = RUNS * RUN };

// Produces up to ITEMS consecutive elements, of which `left` remain from `first`, and counts those that are kept.
DEVICE int produce_items(const Args* args, Index first, Index left, bool* keeps, Value* values) {
  Inputs in[RUNS];
  UNROLL
  for (int r = 0; r < RUNS; ++r) fetch_produce(args, first + r * RUN, run_count(left - r * RUN), in + r);
  UNROLL
  for (int r = 0; r < RUNS; ++r)
    produce(args, first + r * RUN, run_count(left - r * RUN), in + r, keeps + r * RUN, values + r * RUN);
  int kept = 0;
  UNROLL
  for (int k = 0; k < ITEMS; ++k) kept += k < left && keeps[k];
  return kept;
}

KERNEL count_chunks(PARAMETERS, i64 chunk_length, GLOBAL i64* counts) {
  SHARED_VARIABLE Index sums[THREADS];
  BIND_ARGUMENTS();
  Index kept = 0;
  for (Index i = thread_id() * ITEMS; i < (Index)chunk_length; i += THREADS * ITEMS) {
    bool keeps[ITEMS];
    Value values[ITEMS];
    kept += produce_items(args, group_id() * (Index)chunk_length + i, ITEMS, keeps, values);
  }
  count_before(kept, sums, &kept);
  if (thread_id() == 0) counts[group_id()] = kept;
  REJOIN();
}

KERNEL filter_chunks(PARAMETERS, i64 size, i64 chunk_length, GLOBAL const i64* counts) {
  SHARED_VARIABLE Index sums[THREADS];
  BIND_ARGUMENTS();
  Index before_tile = 0;
  for (int group = thread_id(); group < group_id(); group += THREADS) before_tile += (Index)counts[group];
  count_before(before_tile, sums, &before_tile);

  const Index end = min_of((group_id() + 1) * (Index)chunk_length, (Index)size);
  for (Index tile = group_id() * (Index)chunk_length; tile < end; tile += THREADS * ITEMS) {
    const Index first = tile + thread_id() * ITEMS;
    bool keeps[ITEMS];
    Value values[ITEMS];
    Index in_tile;
    Index place = before_tile + count_before(produce_items(args, first, end - first, keeps, values), sums, &in_tile);
    UNROLL
    for (int k = 0; k < ITEMS; ++k) {
      if (first + k >= end) continue;
      if (keeps[k]) {
        write_kept(args, place++, values[k]);
      } else {
        write_rest(args, first + k - place, values[k]);
      }
    }
    before_tile += in_tile;
    REJOIN();
  }
  if (end == size && thread_id() == 0) write_count(args, before_tile);
  REJOIN();
}
