// The second pass of a fold, over partial results.

// Each result has `chunks` consecutive partial results, which 2^width_log threads fold.
KERNEL fold_partials(PARAMETERS, i64 results, i64 chunks, i64 width_log, GLOBAL const Value* partials) {
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  BIND_ARGUMENTS();
  const int width = 1 << width_log;
  const Index i = (Index)group_id() * (THREADS >> width_log) + (thread_id() >> width_log);
  const Value total = fold_stored(args, partials + i * chunks, i < results ? (Index)chunks : 0, width, scratch);
  if (i < results && (thread_id() & (width - 1)) == 0) consume_one(args, i, chunks > 0, total);
  REJOIN();
}
