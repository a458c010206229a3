// Permute: each element is combined into its target.
//
// With PRIVATE_CELLS, a group gathers its elements in shared memory first, and touches each target just once.

DEVICE void update_target(const Args* args, i64 target, Value value) {
#if IS_ATOMIC
#define UPDATE(field, T, array, HOW, op, Cell, neutral, permute) HOW(GLOBAL, T, array + target, op, field, value);
  FOR_EACH_FIELD(UPDATE)
#else
#define READ(field, T, array, HOW, op, Cell, neutral, permute) old.field = array[target];
#define WRITE(field, T, array, HOW, op, Cell, neutral, permute) array[target] = (T)combined.field;
  Value old;
  FOR_EACH_FIELD(READ)
  const Value combined = combine(args, old, value);
  FOR_EACH_FIELD(WRITE)
#endif
}

#define CLEAR_CELL(field, T, array, HOW, op, Cell, neutral, permute) cells->field[cell] = neutral;
#define UPDATE_CELL(field, T, array, HOW, op, Cell, neutral, permute) \
  HOW(SHARED, Cell, cells->field + (int)targets[j], op, field, values[j]);
#define READ_CELL(field, T, array, HOW, op, Cell, neutral, permute) \
  value.field = cells->field[cell];                       \
  is_touched |= differs(Cell, cells->field[cell], neutral);

KERNEL permute_tiles(PARAMETERS, i64 size, i64 cell_count) {
#if PRIVATE_CELLS
  LARGE_SHARED_VARIABLE(Cells, cells);
#endif
  BIND_ARGUMENTS();
#if PRIVATE_CELLS
  for (int cell = thread_id(); cell < cell_count; cell += THREADS) {
    FOR_EACH_FIELD(CLEAR_CELL)
  }
  group_barrier();
#endif

  const Index stride = (Index)group_count() * (THREADS * RUNS * RUN);
  for (Index first = (Index)group_id() * (THREADS * RUNS * RUN) + thread_id() * RUN; first < (Index)size;
       first += stride) {
    Inputs in[RUNS];
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      const Index at = first + r * THREADS * RUN;
      fetch_produce(args, at, run_count((Index)size - at), in + r);
    }
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      const Index at = first + r * THREADS * RUN;
      const int count = run_count((Index)size - at);
      i64 targets[RUN];
      Value values[RUN];
      produce(args, at, count, in + r, targets, values);
      UNROLL
      for (int j = 0; j < RUN; ++j) {
        if (j >= count || targets[j] < 0) continue;
#if PRIVATE_CELLS
        FOR_EACH_FIELD(UPDATE_CELL)
#else
        update_target(args, targets[j], values[j]);
#endif
      }
    }
  }

#if PRIVATE_CELLS
  group_barrier();
  for (int cell = thread_id(); cell < cell_count; cell += THREADS) {
    Value value;
    bool is_touched = false;
    FOR_EACH_FIELD(READ_CELL)
    if (is_touched) update_target(args, cell, value);
  }
#endif
}
