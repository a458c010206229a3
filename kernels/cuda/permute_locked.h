// Permute into few targets with any operator. Each group gathers its elements in cells in shared memory, and
// `merge_cells` then combines the groups' cells into the targets.
//
// A cell has a lock, but a value that fits in one word needs that only to fill the empty cell. Threads wait for each
// other here, which only CUDA lets those of one warp do. To keep that short, warps have their own sets of cells as
// far as there is room, and a thread holds a value back for as long as its elements have one target.

enum State : u32 { EMPTY, LOCKED, FULL };

struct Cells {
  union alignas(8) Cell {
    Value value;
    u64 word;
  } cells[PRIVATE_CELLS];
  u32 states[PRIVATE_CELLS];
};

DEVICE void update_cell(const Args* args, Cells::Cell* cell, u32* state, Value value) {
  constexpr bool is_word = sizeof(Value) <= sizeof(u64);
  for (u32 seen = acquire_shared(state); !is_word || seen != FULL; seen = acquire_shared(state)) {
    const u32 wanted = seen == FULL ? FULL : EMPTY;
    if (atomicCAS(state, wanted, (u32)LOCKED) != wanted) continue;
    __threadfence_block();
    cell->value = wanted == FULL ? combine(args, cell->value, value) : value;
    __threadfence_block();
    *(volatile u32*)state = FULL;
    return;
  }
  // It ends early if there is nothing to change.
  for (u64 word = *(volatile u64*)&cell->word, expected = ~word; word != expected;) {
    Cells::Cell next;
    next.word = expected = word;
    next.value = combine(args, next.value, value);
    if (next.word != expected) word = atomicCAS(&cell->word, expected, next.word);
  }
}

// `copies` and `used` are [groups, targets].
KERNEL fill_cells(PARAMETERS, i64 size, i64 target_count, Value* copies, bool* used) {
  LARGE_SHARED_VARIABLE(Cells, own);
  BIND_ARGUMENTS();
  const int count = (int)target_count;
  const int sets = (int)least_of(PRIVATE_CELLS / most_of(count, 1), THREADS / 32);
  for (int cell = thread_id(); cell < sets * count; cell += THREADS) own->states[cell] = EMPTY;
  group_barrier();

  const int set = thread_id() / 32 % sets * count;
  int held_target = -1;
  Value held = {0};
  const auto let_go = [&] {
    if (held_target >= 0) update_cell(args, own->cells + set + held_target, own->states + set + held_target, held);
  };
  const Index tile = THREADS * RUNS * RUN;
  for (Index start = group_id() * tile; start < (Index)size; start += group_count() * tile) {
    const Index first = start + thread_id() * RUN;
    Inputs in[RUNS];
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      const Index at = first + r * THREADS * RUN;
      fetch_produce(args, at, run_count((Index)size - at), in + r);
    }
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      const Index at = first + r * THREADS * RUN;
      i64 targets[RUN];
      Value values[RUN];
      produce(args, at, run_count((Index)size - at), in + r, targets, values);
      UNROLL
      for (int j = 0; j < RUN; ++j) {
        const bool counts = at + j < (Index)size && targets[j] >= 0;
        if (counts && targets[j] == held_target) {
          held = combine(args, held, values[j]);
        } else if (counts) {
          let_go();
          held_target = (int)targets[j];
          held = values[j];
        }
        __syncwarp();  // Lanes that have waited would otherwise stay apart.
      }
    }
  }
  let_go();

  group_barrier();
  for (int target = thread_id(); target < count; target += THREADS) {
    bool is_used = false;
    for (int cell = target; cell < sets * count; cell += count) {
      if (own->states[cell] != FULL) continue;
      held = is_used ? combine(args, held, own->cells[cell].value) : own->cells[cell].value;
      is_used = true;
    }
    used[group_id() * target_count + target] = is_used;
    copies[group_id() * target_count + target] = held;
  }
}

KERNEL merge_cells(PARAMETERS, i64 groups, i64 target_count, const Value* copies, const bool* used) {
  BIND_ARGUMENTS();
  const Index target = global_thread_id();
  if (target >= target_count) return;
  Value total = read_target(args, target);
  UNROLL_SOME
  for (i64 place = target; place < groups * target_count; place += target_count) {
    if (used[place]) total = combine(args, total, copies[place]);
  }
  write_target(args, target, total);
}
