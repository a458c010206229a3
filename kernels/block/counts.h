// Adding up counts across the threads of a group. All threads must call it.

// The sum of the counts of the threads before this one. `sums` has a place for each thread.
DEVICE Index count_before(Index count, SHARED Index* sums, Index* total) {
  Index through = count;
  group_barrier();
  sums[thread_id()] = through;
  group_barrier();
  for (int gap = 1; gap < THREADS; gap *= 4) {
    for (int k = 1; k < 4 && thread_id() >= k * gap; ++k) through += sums[thread_id() - k * gap];
    group_barrier();
    sums[thread_id()] = through;
    group_barrier();
  }
  *total = sums[THREADS - 1];
  return through - count;
}
