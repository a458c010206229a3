// Map that reads across rows, as a transpose does, tile by tile.
//
// `Gather` goes down each column of a tile, where those loads are consecutive, and keeps them in a `Tile`. `Produce`
// then goes along each row. Neither relies on the cache to hold lines that are a power of two apart.

struct TileJob {
  i64 rows, columns, tiles, per_task;  // The last two extents, and the tiles of all planes.
};

KERNEL map_tiles(const u64* words, i64 task) {
  BEGIN_TASK(TileJob);
  const Args own = *args;
  const i64 down = divide_up(job.rows, TILE_SIDE);
  const i64 across = divide_up(job.columns, TILE_SIDE);
  const Range tiles = piece(task, job.per_task, job.tiles);
  Tile tile;
  for (i64 number = tiles.begin; number < tiles.end; ++number) {
    const Range rows = piece(number / across % down, TILE_SIDE, job.rows);
    const Range columns = piece(number % across, TILE_SIDE, job.columns);
    const i64 corner = (number / across / down * job.rows + rows.begin) * job.columns + columns.begin;

    auto top = locate<Gather::rank>(own.in_extents, corner);
    for (i64 column = 0; column < columns.size(); ++column, ++top.flat, ++top.coordinates[Gather::rank - 1]) {
      INDEPENDENT for (i64 j = 0; j < rows.size(); ++j) Gather::at(&own, top, j, column, &tile);
    }
    for (i64 row = 0; row < rows.size(); ++row)
      run<Produce>(args, corner + row * job.columns, columns.size(), &tile, row);
  }
}
