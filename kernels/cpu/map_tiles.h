// Map that reads across rows, as a transpose does: it goes tile by tile, and so uses up each cache line that it loads.

struct TileJob {
  i64 rows, columns, tiles_across, tiles, per_task;
};

KERNEL map_tiles(const u64* words, i64 task) {
  BEGIN_TASK(TileJob);
  const Range tiles = piece(task, job.per_task, job.tiles);
  for (i64 tile = tiles.begin; tile < tiles.end; ++tile) {
    const Range rows = piece(tile / job.tiles_across, TILE_ROWS, job.rows);
    const Range columns = piece(tile % job.tiles_across, TILE_COLUMNS, job.columns);
    for (i64 row = rows.begin; row < rows.end; ++row)
      run<Produce>(args, row * job.columns + columns.begin, columns.size());
  }
}
