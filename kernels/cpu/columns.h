// What folds and scans along an axis other than the last share. The space is seen as [outer, length, inner].
//
// A panel is one chunk of the length, by a strip of up to STRIP blocks of columns. The operator runs on all of a row's
// columns at once. The processor cannot foresee the jump from one row of a strip to the next, so a fold asks for it.

struct ColumnsJob {
  i64 length, inner, chunks, chunk_length, panels, per_task;
  Value* partials;  // [outer, chunks, inner]
};

struct Panel {
  i64 outer, chunk;
  Range rows, columns;

  INLINE Panel(const ColumnsJob& job, i64 number) {
    const i64 strips = divide_up(job.inner, STRIP * BLOCK);
    outer = number / strips / job.chunks;
    chunk = number / strips % job.chunks;
    rows = piece(chunk, job.chunk_length, job.length);
    columns = piece(number % strips, STRIP * BLOCK, job.inner);
  }

  INLINE i64 blocks() const { return divide_up(columns.size(), BLOCK); }
  INLINE i64 width(i64 block) const { return min_of(columns.size() - block * BLOCK, BLOCK); }

  // Where a block of the strip starts, in a row of an array of `length` rows.
  INLINE i64 start(const ColumnsJob& job, i64 length, i64 row, i64 block) const {
    return (outer * length + row) * job.inner + columns.begin + block * BLOCK;
  }
};

// Takes the place of `Values` for a producer, and combines what it is given with one total.
struct Total {
  const Args* args;
  Value* total;

  INLINE void set(i64 /*j*/, Value value) const { *total = combine(args, *total, value); }
};

enum { BAND = 4 };

// Adds BAND rows of a block to its totals, which then go through the cache once. The rows are that many streams, which
// a core reads faster than one. Each must be a row of the space, and IN_REGISTERS is as in fold_registers.h.
template <class Stage = Produce>
ROUTINE void accumulate_band(const Args* shared, Values totals, i64 first, i64 pitch, i64 count) {
  const Args args = *shared;
  Position<Stage::rank> starts[BAND];
  for (int k = 0; k < BAND; ++k) starts[k] = locate<Stage::rank>(Stage::extents(&args), first + k * pitch);
  INDEPENDENT for (i64 j = 0; j < count; ++j) {
    Value total = totals[j];
#pragma GCC unroll BAND
    for (int k = 0; k < BAND; ++k) Stage::template at<false>(&args, starts[k], j, j, Total{&args, &total});
    totals.set(j, total);
  }
}

// If the operator commutes, narrow rows are taken several at a time, as if they were one.
DEVICE void fold_panel(const Args* args, const ColumnsJob& job, const Panel& panel, Block* totals) {
  const i64 stacked = COMMUTES ? min_of(max_of(BLOCK / job.inner, 1), panel.rows.size()) : 1;
  const bool takes_bands =
      IN_REGISTERS && stacked == 1 && (Produce::rank == 1 || job.inner == Produce::extents(args)[Produce::rank - 1]);
  for (i64 row = panel.rows.begin; row < panel.rows.end; row += stacked) {
    if constexpr (IN_REGISTERS) {
      for (; takes_bands && row > panel.rows.begin && row + BAND < panel.rows.end; row += BAND) {
        for (i64 b = 0; b < panel.blocks(); ++b)
          accumulate_band(args, totals + b, panel.start(job, job.length, row, b), job.inner, panel.width(b));
      }
    }
    for (i64 b = 0; b < panel.blocks(); ++b) {
      const i64 first = panel.start(job, job.length, row, b);
      const i64 count = min_of(stacked, panel.rows.end - row) * panel.width(b);
      Produce::fetch(args, first + stacked * job.inner, count);
      if (row == panel.rows.begin) {
        produce(args, first, count, totals + b);
      } else {
        accumulate_elements(args, totals + b, first, count);
      }
    }
  }
  for (i64 k = 1; k < stacked; ++k) accumulate(args, totals, Values(totals, k * job.inner), job.inner);
}

// Folds each of a task's panels, and calls `finish(panel, totals)`.
template <class Finish>
DEVICE void fold_panels(const Args* args, const ColumnsJob& job, i64 task, Finish finish) {
  const Range panels = piece(task, job.per_task, job.panels);
  Block totals[STRIP];
  for (i64 number = panels.begin; number < panels.end; ++number) {
    const Panel panel(job, number);
    fold_panel(args, job, panel, totals);
    finish(panel, totals);
  }
}

DEVICE void store_partials(const ColumnsJob& job, const Panel& panel, Block* totals) {
  for (i64 b = 0; b < panel.blocks(); ++b) {
    Value* const partials = job.partials + panel.start(job, job.chunks, panel.chunk, b);
    INDEPENDENT for (i64 j = 0; j < panel.width(b); ++j) partials[j] = Values(totals + b)[j];
  }
}
