// Map with nested folds like those of a matrix product. A thread takes a patch of PATCH_ROWS by PATCH_COLUMNS elements.
//
// All threads of a group have the same rows, so what belongs to a row is staged in shared memory. What belongs to a
// column is loaded once for the whole patch. Beyond an edge a patch repeats the last row or column.

KERNEL map_patches(PARAMETERS, i64 height, i64 width) {
  SHARED_VARIABLE Staged staged;
  BIND_ARGUMENTS();
  // Groups that run together have the same columns, which they then find in the cache.
  const Index down = divide_up((Index)height, PATCH_ROWS);
  const Index across = divide_up((Index)width, PATCH_COLUMNS * THREADS);
  const Index top = group_id() % down * PATCH_ROWS;
  const Index left = group_id() / down % across * (PATCH_COLUMNS * THREADS) + thread_id();
  Index rows[PATCH_ROWS], columns[PATCH_COLUMNS];
  UNROLL
  for (int i = 0; i < PATCH_ROWS; ++i) rows[i] = min_of(top + i, (Index)height - 1);
  UNROLL
  for (int j = 0; j < PATCH_COLUMNS; ++j) columns[j] = min_of(left + j * THREADS, (Index)width - 1);
  produce_patch(args, group_id() / down / across * (Index)(height * width), rows, columns, &staged);
  REJOIN();
}
