// Scan along an axis other than the last, panel by panel. The first two passes are only for columns of several chunks.
//
//   total_columns   folds each panel
//   carry_columns   scans those totals
//   scan_columns    scans each panel, and adds the carry to each result, which keeps floating sums accurate

KERNEL total_columns(const u64* words, i64 task) {
  BEGIN_TASK(ColumnsJob);
  fold_panels(args, job, task, [&](const Panel& panel, Block* totals) { store_partials(job, panel, totals); });
}

struct CarriesJob {
  i64 columns, per_task, chunks, inner;
  Value* partials;
};

KERNEL carry_columns(const u64* words, i64 task) {
  BEGIN_TASK(CarriesJob);
  const Range columns = piece(task, job.per_task, job.columns);
  for (i64 k = columns.begin; k < columns.end; ++k) {
    Value* total = job.partials + k / job.inner * job.chunks * job.inner + k % job.inner;
    for (i64 chunk = 1; chunk < job.chunks; ++chunk, total += job.inner) {
      STAY_SCALAR();
      total[job.inner] = combine(args, total[0], total[job.inner]);
    }
  }
}

ROUTINE void combine_rows(const Args* args, Values earlier, Values later, Values to, i64 count) {
  INDEPENDENT for (i64 j = 0; j < count; ++j) to.set(j, combine(args, earlier[j], later[j]));
}

// One block of a strip. Rows take turns at the two places of each array, so the other has the row before.
struct Columns {
  Block carry, running[2], carried[2];
};

KERNEL scan_columns(const u64* words, i64 task) {
  BEGIN_TASK(ColumnsJob);
  const Range panels = piece(task, job.per_task, job.panels);
  Columns strip[STRIP];
  for (i64 number = panels.begin; number < panels.end; ++number) {
    const Panel panel(job, number);
    for (i64 b = 0; panel.chunk > 0 && b < panel.blocks(); ++b) {
      const Value* const carries = job.partials + panel.start(job, job.chunks, panel.chunk - 1, b);
      for (i64 j = 0; j < panel.width(b); ++j) {
        STAY_SCALAR();
        Values(&strip[b].carry).set(j, carries[j]);
      }
    }
    for (i64 row = panel.rows.begin; row < panel.rows.end; ++row) {
      const bool is_first = row == panel.rows.begin;
      const int now = row & 1;
      for (i64 b = 0; b < panel.blocks(); ++b) {
        const i64 first = panel.start(job, job.length, row, b);
        Values values = strip[b].running + now;
        Values before = is_first ? values : strip[b].running + !now;
        produce(args, first, panel.width(b), values);
        if (!is_first) combine_rows(args, before, values, values, panel.width(b));
        if (panel.chunk > 0) {
          combine_rows(args, &strip[b].carry, values, strip[b].carried + now, panel.width(b));
          values = strip[b].carried + now;
          before = is_first ? &strip[b].carry : strip[b].carried + !now;
        }
        run<Consume>(args, first, panel.width(b), before, values);
      }
    }
  }
}
