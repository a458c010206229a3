// The second pass of a sweep with folds. A group folds the `count` partial results of one round, and records them.

KERNEL sweep_totals(PARAMETERS, i64 count, GLOBAL const Value* partials) {
  SHARED_VARIABLE Value scratch[FOLD_SCRATCH];
  BIND_ARGUMENTS();
  const Value total = fold_stored(args, partials + group_id() * count, (Index)count, THREADS, scratch);
  if (thread_id() == 0) record_totals(args, group_id(), total);
  REJOIN();
}
