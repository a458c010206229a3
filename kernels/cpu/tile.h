// A tile program: a task runs the generated `run_row` for some bundles of TILE_LANES rows along the last axis.
//
// The last bundle of a line reaches back into the one before it. One task runs both, since they write the same rows.

struct TileJob {
  i64 rows, last_extent, per_task, scratch_bytes;
  u8* scratch;
};

ROUTINE void run_bundle(const Args* shared, i64 row, i64 rows, u8* scratch) {
  const Args args = *shared;  // No store can change a copy, so it stays in registers.
  run_row(&args, row, rows, scratch);
}

KERNEL run_tiles(const u64* words, i64 task) {
  BEGIN_TASK(TileJob);
  const i64 in_line = job.last_extent / TILE_LANES;
  const Range bundles = piece(task, job.per_task, job.rows / job.last_extent * in_line);
  u8* const scratch = job.scratch + task * job.scratch_bytes;
  i64 line = bundles.begin / in_line * job.last_extent;
  for (i64 bundle = bundles.begin, k = bundle % in_line; bundle < bundles.end; ++bundle) {
    run_bundle(args, line + k * TILE_LANES, job.rows, scratch);
    if (++k < in_line) continue;
    line += job.last_extent;
    k = 0;
    if (job.last_extent % TILE_LANES != 0) run_bundle(args, line - TILE_LANES, job.rows, scratch);
  }
}
