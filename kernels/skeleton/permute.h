// Permute: each element is combined into its target, by atomic operations on single fields where elements collide.
//
// FOR_EACH_FIELD(X) gives X(field, type, target array, how to update it, operation, type of a private cell, neutral).
// With PRIVATE_CELLS, a group gathers its elements in shared memory first, and touches each target just once.

#define NATIVE(space, T, place, op, field, value) ATOMIC(op, T, space, place, value.field)

// Compare-and-swap on the aligned word that holds the field. It ends early if there is nothing to change.
#define SWAP(Word, space, T, place, field, value)                                                 \
  {                                                                                               \
    const int byte = (int)((u64)(place) % sizeof(Word));                                          \
    space Word* const word = (space Word*)((space u8*)(place)-byte);                              \
    union {                                                                                       \
      Word word;                                                                                  \
      T fields[sizeof(Word) / sizeof(T)];                                                         \
    } bits;                                                                                       \
    for (Word seen = *(volatile space Word*)word, expected = ~seen; seen != expected;) {          \
      bits.word = expected = seen;                                                                \
      Value old = value;                                                                          \
      old.field = bits.fields[byte / sizeof(T)];                                                  \
      bits.fields[byte / sizeof(T)] = combine(args, old, value).field;                            \
      if (bits.word != expected) seen = COMPARE_AND_SWAP(Word, space, word, expected, bits.word); \
    }                                                                                             \
  }
#define SWAP_32(space, T, place, op, field, value) SWAP(u32, space, T, place, field, value)
#define SWAP_64(space, T, place, op, field, value) SWAP(u64, space, T, place, field, value)

DEVICE void update_target(const Args* args, i64 target, Value value) {
#if IS_ATOMIC
#define UPDATE(field, T, array, HOW, op, Cell, neutral) HOW(GLOBAL, T, array + target, op, field, value);
  FOR_EACH_FIELD(UPDATE)
#else
#define READ(field, T, array, HOW, op, Cell, neutral) old.field = array[target];
#define WRITE(field, T, array, HOW, op, Cell, neutral) array[target] = (T)combined.field;
  Value old;
  FOR_EACH_FIELD(READ)
  const Value combined = combine(args, old, value);
  FOR_EACH_FIELD(WRITE)
#endif
}

#define DECLARE_CELLS(field, T, array, HOW, op, Cell, neutral) SHARED_VARIABLE Cell cells_##field[PRIVATE_CELLS];
#define CLEAR_CELL(field, T, array, HOW, op, Cell, neutral) cells_##field[cell] = neutral;
#define UPDATE_CELL(field, T, array, HOW, op, Cell, neutral) \
  HOW(SHARED, Cell, cells_##field + (int)targets[j], op, field, values[j]);
#define READ_CELL(field, T, array, HOW, op, Cell, neutral) \
  value.field = cells_##field[cell];                       \
  is_touched |= differs(Cell, cells_##field[cell], neutral);

// As bits, near enough: +0 is not the neutral -0 of a floating sum.
#define differs(T, a, b) ((a) != (b) || ((T)0.5f != 0 && 1 / (f32)(a) != 1 / (f32)(b)))

KERNEL permute_tiles(PARAMETERS, i64 size, i64 cell_count) {
#if PRIVATE_CELLS
  FOR_EACH_FIELD(DECLARE_CELLS)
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
