// Fold of contiguous rows. A row is cut into `chunks`, and 2^width_log threads fold each.
//
// With one chunk to a row that is all. Otherwise `fold_partials` finishes. A fold of everything is a single row,
// and given `arrivals` the last group finishes it, which saves a launch.

KERNEL fold_rows(PARAMETERS, i64 rows, i64 length, i64 chunks, i64 chunk_length, i64 width_log, GLOBAL Value* partials,
                 GLOBAL u32* arrivals) {
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  BIND_ARGUMENTS();
  const int width = 1 << width_log;
  const Index item = (Index)group_id() * (THREADS >> width_log) + (thread_id() >> width_log);
  const Index row = chunks == 1 ? item : item / (Index)chunks;
  const Index start = (item - row * (Index)chunks) * (Index)chunk_length;
  const Index own = row < rows ? min_of((Index)length - start, (Index)chunk_length) : 0;

  const Value total = fold_range(args, row * (Index)length + start, own, (Index)chunk_length, width, scratch);
  if (row < rows && (thread_id() & (width - 1)) == 0) {
    if (chunks == 1) {
      consume_one(args, row, true, total);
    } else {
      partials[item] = total;
    }
  }
#ifdef HAS_LAST_GROUP
  if (!arrivals || !is_last_group(arrivals, group_count())) return;
  const Value whole = fold_stored(args, partials, (Index)chunks, THREADS, scratch);
  if (thread_id() == 0) consume_one(args, 0, true, whole);
#endif
  REJOIN();
}
