// Map: a task takes consecutive elements.

struct MapJob {
  i64 size, per_task;
};

KERNEL map_range(const u64* words, i64 task) {
  BEGIN_TASK(MapJob);
  const Range range = piece(task, job.per_task, job.size);
  run<Produce>(args, range.begin, range.size());
}
