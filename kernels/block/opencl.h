// Folds and scans across the threads of a group, through local memory. All threads of the group must call them.
//
// The operator only ever sees two neighbouring stretches of real elements, in order, so it needs no neutral element.
// A round joins FAN_IN stretches, which takes half the barriers that joining two would.

// OpenCL 1.2 has nothing smaller than a group whose threads can trade values.
#define TEAM THREADS
#define FOLD_SCRATCH THREADS
#define FAN_IN 4

// Each `width` consecutive threads (a power of two) fold the values of their first `valid`, into their first thread.
DEVICE Value fold_threads(const Args* args, Value value, int width, int valid, SHARED Value* scratch) {
  const int rank = thread_id() & (width - 1);
  scratch[thread_id()] = value;
  group_barrier();
  for (int gap = 1; gap < width; gap *= FAN_IN) {
    if ((rank & (FAN_IN * gap - 1)) == 0) {
      for (int k = 1; k < FAN_IN && rank + k * gap < valid; ++k)
        value = combine(args, value, scratch[thread_id() + k * gap]);
      scratch[thread_id()] = value;
    }
    group_barrier();
  }
  return value;
}

// Leaves in scanned[t] the fold of the values of threads `from` to t. The threads of one stretch name the same `from`,
// and one that has no value names THREADS.
DEVICE void scan_threads(const Args* args, Value value, int from, SHARED Value* scanned) {
  group_barrier();
  scanned[thread_id()] = value;
  group_barrier();
  for (int gap = 1; gap < THREADS; gap *= FAN_IN) {
    for (int k = 1; k < FAN_IN && thread_id() - k * gap >= from; ++k)
      value = combine(args, scanned[thread_id() - k * gap], value);
    group_barrier();
    scanned[thread_id()] = value;
    group_barrier();
  }
}
