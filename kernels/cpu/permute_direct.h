// Permute straight into the targets: for elements that do not collide, or are few enough for one task.

struct DirectJob {
  i64 size, per_task;
  Residuals residuals;
};

KERNEL permute_directly(const u64* words, i64 task) {
  BEGIN_TASK(DirectJob);
  const Args own = *args;
  for_each_element(args, piece(task, job.per_task, job.size),
                   [&](i64 target, Value value) { update_target(&own, target, value, job.residuals); });
}
