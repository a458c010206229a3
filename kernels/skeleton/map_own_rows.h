// Map with a thread for each element, whose nested folds read a row of `width` that is the element's own.
//
// The rows of a group lie together, so it loads them coalesced. In shared memory they are an odd distance apart, which
// puts the threads on different banks.

KERNEL map_own_rows(PARAMETERS, i64 size, i64 width, u64 reciprocal) {
  SHARED_VARIABLE OwnRows own;
  BIND_ARGUMENTS();
  const Index first = (Index)group_id() * THREADS;
  const int rows = filled((Index)size - first, THREADS);
  const int pitch = (int)width | 1;
  UNROLL_SOME
  for (int k = thread_id(); k < rows * (int)width; k += THREADS) {
    Index row = k;
    const int column = (int)split_off(&row, (Index)width, reciprocal);
    stage_own(args, first * width + k, &own, (int)row * pitch + column);
  }
  group_barrier();
  if (thread_id() < rows) {
    Inputs in;
    fetch_produce(args, first + thread_id(), 1, &in);
    produce(args, first + thread_id(), 1, &in, &own, thread_id() * pitch);
  }
  REJOIN();
}
