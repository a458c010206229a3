// Scan in one pass, with decoupled look-back (Merrill and Garland, 2016).
//
// A task scans its chunk of BLOCKS blocks into the cache, publishes the total, and adds the carry on the way out. The
// carry is the totals before it, combined strictly from the left, so its bits do not depend on which were ready. A task
// that has waited too long for a total works it out itself, so a thread that loses its processor holds up no other.

enum Progress : u32 { nothing_yet, has_total, has_prefix };

struct ChunkState {
  Value total, prefix;
};

struct ScanJob {
  i64 size;
  u32* progress;  // Of each chunk, and 0 at first.
  ChunkState* states;
};

struct Chunk {
  Block blocks[BLOCKS];
  Value totals[BLOCKS];  // Up to the end of each block.
};

// The margin has room for what comes before the block, and keeps its vectors aligned.
DEVICE Values values_of(Block* block) { return {block, 16}; }

// Several blocks at once, since each step of one must wait for the step before. Memory would be idle meanwhile, so the
// loop asks for the next elements, and for the places of the results.
template <int Ways>
DEVICE void scan_blocks(const Args* shared, Block* blocks, i64 first, i64 count) {
  constexpr int steps = 16 / Ways;
  const Args args = *shared;
  Value running[Ways];
  for (int k = 0; k < Ways; ++k) running[k] = values_of(blocks + k)[0];
  for (i64 j = 1; j < count; ++j) {
    STAY_SCALAR();
    if (j % steps == 1) {
      Produce::fetch(&args, first + (j - 1) * Ways + AHEAD, steps * Ways);
      Consume::fetch(&args, first + (j - 1) * Ways, steps * Ways);
    }
    for (int k = 0; k < Ways; ++k)
      values_of(blocks + k).set(j, running[k] = combine(&args, running[k], values_of(blocks + k)[j]));
  }
}

// Scans each block on its own, and gives the total of all.
ROUTINE Value scan_chunk(const Args* args, Range range, Chunk* chunk) {
  constexpr int ways = sizeof(Value) <= 8 && BLOCKS >= 4 ? 4 : 1;
  const i64 blocks = divide_up(range.size(), BLOCK);
  const i64 grouped = range.size() / (ways * BLOCK) * ways;
  for (i64 b = 0; b < blocks; ++b) {
    const i64 first = range.begin + b * BLOCK;
    const i64 count = piece(b, BLOCK, range.size()).size();
    produce(args, first, count, values_of(chunk->blocks + b));
    if (ways == 1 || b >= grouped) {
      scan_blocks<1>(args, chunk->blocks + b, first, count);
    } else if (b % ways == ways - 1) {
      scan_blocks<ways>(args, chunk->blocks + b - (ways - 1), first - (ways - 1) * BLOCK, BLOCK);
    }
  }
  for (i64 b = 0; b < blocks; ++b) {
    const Value total = values_of(chunk->blocks + b)[piece(b, BLOCK, range.size()).size() - 1];
    chunk->totals[b] = b == 0 ? total : combine(args, chunk->totals[b - 1], total);
  }
  return chunk->totals[blocks - 1];
}

DEVICE u32 progress_of(const ScanJob& job, i64 chunk) {
  return __atomic_load_n(job.progress + chunk, __ATOMIC_ACQUIRE);
}

ROUTINE Value total_of(const Args* args, const ScanJob& job, i64 chunk) {
  for (int tries = 0; tries < PATIENCE; ++tries) {
    if (progress_of(job, chunk) != nothing_yet) return job.states[chunk].total;
  }
  Chunk scratch;
  return scan_chunk(args, piece(chunk, BLOCKS * BLOCK, job.size), &scratch);
}

DEVICE Value carry_into(const Args* args, const ScanJob& job, i64 chunk) {
  i64 known = chunk - 1;
  while (known > 0 && progress_of(job, known) != has_prefix) --known;
  Value carry = known > 0 ? job.states[known].prefix : total_of(args, job, 0);
  for (i64 k = known + 1; k < chunk; ++k) carry = combine(args, carry, total_of(args, job, k));
  return carry;
}

KERNEL scan_chunks(const u64* words, i64 task) {
  BEGIN_TASK(ScanJob);
  const Range range = piece(task, BLOCKS * BLOCK, job.size);
  Chunk chunk;
  const Value total = scan_chunk(args, range, &chunk);

  const bool has_successor = range.end < job.size;
  if (has_successor) {
    job.states[task].total = total;
    __atomic_store_n(job.progress + task, has_total, __ATOMIC_RELEASE);
  }
  const Value carry = task > 0 ? carry_into(args, job, task) : total;
  if (has_successor && task > 0) {
    job.states[task].prefix = combine(args, carry, total);
    __atomic_store_n(job.progress + task, has_prefix, __ATOMIC_RELEASE);
  }

  for (i64 b = 0; b * BLOCK < range.size(); ++b) {
    const i64 count = piece(b, BLOCK, range.size()).size();
    const Values values = values_of(chunk.blocks + b);
    const Value before = b == 0 ? carry : task == 0 ? chunk.totals[b - 1] : combine(args, carry, chunk.totals[b - 1]);
    if (task > 0 || b > 0) {
      INDEPENDENT for (i64 j = 0; j < count; ++j) values.set(j, combine(args, before, values[j]));
    }
    values.set(-1, before);
    run<Consume>(args, range.begin + b * BLOCK, count, values.from(-1), values);
  }
}
