// Filter in one pass, with decoupled look-back (Merrill and Garland, 2016).
//
// A task packs its chunk in the cache, publishes its count, adds up those before it, and copies the chunk out. A task
// that has waited too long for a count works it out itself, so a thread that loses its processor holds up no other.

// A chunk's state is 0 at first, and then a count above one of these.
enum Status : u64 { has_total = 1, has_prefix = 2 };

struct FilterJob {
  i64 size;
  u64* states;
};

struct Packed {
  Value kept[CHUNK];
  Value rest[WANTS_REST ? CHUNK : 1];
};

// Gives how many are kept. Each value is written to both sides, and stays on one, so that no branch is mispredicted.
ROUTINE i64 pack_chunk(const Args* args, Range range, Packed* packed) {
  Block block;
  u8 keeps[BLOCK];
  i64 kept = 0;
  for (i64 done = 0; done < range.size(); done += BLOCK) {
    const i64 count = min_of(range.size() - done, BLOCK);
    Produce::fetch(args, range.begin + done + AHEAD, BLOCK);
    run<Produce>(args, range.begin + done, count, keeps, Values(&block));
#pragma GCC unroll 4
    for (i64 j = 0; j < count; ++j) {
      packed->kept[kept] = Values(&block)[j];
      if (WANTS_REST) packed->rest[done + j - kept] = Values(&block)[j];
      kept += keeps[j];
    }
  }
  return kept;
}

ROUTINE u64 state_of(const Args* args, const FilterJob& job, i64 chunk) {
  for (int tries = 0; tries < PATIENCE; ++tries) {
    if (const u64 state = __atomic_load_n(job.states + chunk, __ATOMIC_RELAXED)) return state;
  }
  Packed scratch;
  return pack_chunk(args, piece(chunk, CHUNK, job.size), &scratch) << 2 | has_total;
}

KERNEL filter_chunks(const u64* words, i64 task) {
  BEGIN_TASK(FilterJob);
  const Range range = piece(task, CHUNK, job.size);
  Packed packed;
  const i64 kept = pack_chunk(args, range, &packed);
  __atomic_store_n(job.states + task, kept << 2 | has_total, __ATOMIC_RELAXED);
  i64 before = 0;
  for (i64 earlier = task - 1; earlier >= 0; --earlier) {
    const u64 state = state_of(args, job, earlier);
    before += state >> 2;
    if (state & has_prefix) break;
  }
  __atomic_store_n(job.states + task, (before + kept) << 2 | has_prefix, __ATOMIC_RELAXED);

  const Args own = *args;
  INDEPENDENT for (i64 k = 0; k < kept; ++k) write_kept(&own, before + k, packed.kept[k]);
  if constexpr (WANTS_REST) {
    INDEPENDENT for (i64 k = 0; k < range.size() - kept; ++k)
        write_rest(&own, range.begin - before + k, packed.rest[k]);
  }
  if (range.end == job.size) write_count(args, before + kept);
}
