// Scan in two passes over the elements, which needs no promise about the order in which groups run.
//
// A group folds its chunk. Then a group folds the totals before its own, and scans its chunk from there.

KERNEL fold_chunks(PARAMETERS, i64 chunk_length, GLOBAL Value* totals) {
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  BIND_ARGUMENTS();
  const Index length = (Index)chunk_length;
  const Value total = fold_range(args, group_id() * length, length, length, THREADS, scratch);
  if (thread_id() == 0) totals[group_id()] = total;
  REJOIN();
}

KERNEL scan_chunks(PARAMETERS, i64 size, i64 chunk_length, GLOBAL const Value* totals) {
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  SHARED_VARIABLE Value scanned[THREADS];
  BIND_ARGUMENTS();
  const Value carry = fold_stored(args, totals, group_id(), THREADS, scratch);
  if (thread_id() == 0) scanned[0] = carry;
  group_barrier();
  const Index first = group_id() * (Index)chunk_length;
  scan_range(args, first, min_of((Index)size - first, (Index)chunk_length), scanned[0], scanned);
  REJOIN();
}
