// Fold along an axis other than the last, panel by panel. If there are several chunks, fold_partials finishes it.

KERNEL fold_columns(const u64* words, i64 task) {
  BEGIN_TASK(ColumnsJob);
  const Range panels = piece(task, job.per_task, job.panels);
  Block totals[STRIP];
  for (i64 number = panels.begin; number < panels.end; ++number) {
    const Panel panel(job, number);
    fold_panel(args, job, panel, totals);
    if (job.chunks > 1) {
      store_partials(job, panel, totals);
    } else {
      for (i64 b = 0; b < panel.blocks(); ++b) consume(args, panel.start(job, 1, 0, b), panel.width(b), totals + b);
    }
  }
}
