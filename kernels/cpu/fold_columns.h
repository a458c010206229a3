// Fold along an axis other than the last, panel by panel. If there are several chunks, fold_partials finishes it.

KERNEL fold_columns(const u64* words, i64 task) {
  BEGIN_TASK(ColumnsJob);
  fold_panels(args, job, task, [&](const Panel& panel, Block* totals) {
    if (job.chunks > 1) {
      store_partials(job, panel, totals);
    } else {
      for (i64 b = 0; b < panel.blocks(); ++b) consume(args, panel.start(job, 1, 0, b), panel.width(b), totals + b);
    }
  });
}
