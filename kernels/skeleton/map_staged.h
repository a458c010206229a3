// Map with a thread for each element, where a group stages what their nested folds all read in shared memory.
//
// Threads beyond the end must help with that too, so they repeat the last element and store nothing.

KERNEL map_staged(PARAMETERS, i64 size) {
  SHARED_VARIABLE Staged staged;
  BIND_ARGUMENTS();
  const Index i = min_of(global_thread_id(), (Index)size - 1);
  Inputs in;
  fetch_produce(args, i, 1, &in);
  produce(args, i, 1, &in, i == global_thread_id(), &staged);
  REJOIN();
}
