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

// The fold of a thread's latest elements, which all have one target.
struct Held {
  int cell = -1;
  Value value = {0};
};

DEVICE void let_go(const Args* args, Cells* own, const Held& held) {
  if (held.cell >= 0) update_cell(args, own->cells + held.cell, own->states + held.cell, held.value);
}

// Whole tiles get code of their own, since instructions are what takes the time.
DEVICE void gather_runs(const Args* args, Index first, Index size, bool is_whole, Cells* own, int set, Held* held) {
  Inputs in[RUNS];
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const Index at = first + r * THREADS * RUN;
    fetch_produce(args, at, is_whole ? RUN : run_count(size - at), in + r);
  }
  UNROLL
  for (int r = 0; r < RUNS; ++r) {
    const Index at = first + r * THREADS * RUN;
    const int count = is_whole ? RUN : run_count(size - at);
    i64 targets[RUN];
    Value values[RUN];
    produce(args, at, count, in + r, targets, values);
    UNROLL
    for (int j = 0; j < RUN; ++j) {
      const bool counts = j < count && targets[j] >= 0;
      if (counts && set + (int)targets[j] == held->cell) {
        held->value = combine(args, held->value, values[j]);
      } else if (counts) {
        let_go(args, own, *held);
        *held = {set + (int)targets[j], values[j]};
      }
      __syncwarp();  // Lanes that have waited would otherwise stay apart.
    }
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
  const Index tile = THREADS * RUNS * RUN;
  Held held;
  Index start = group_id() * tile;
  for (; start + tile <= (Index)size; start += group_count() * tile)
    gather_runs(args, start + thread_id() * RUN, (Index)size, true, own, set, &held);
  if (start < (Index)size) gather_runs(args, start + thread_id() * RUN, (Index)size, false, own, set, &held);
  let_go(args, own, held);

  group_barrier();
  for (int target = thread_id(); target < count; target += THREADS) {
    Value total = {0};
    bool is_used = false;
    for (int cell = target; cell < sets * count; cell += count) {
      if (own->states[cell] != FULL) continue;
      total = is_used ? combine(args, total, own->cells[cell].value) : own->cells[cell].value;
      is_used = true;
    }
    used[group_id() * target_count + target] = is_used;
    copies[group_id() * target_count + target] = total;
  }
}

// A group takes 32 targets, and its warps share out their copies.
KERNEL merge_cells(PARAMETERS, i64 groups, i64 target_count, const Value* copies, const bool* used) {
  LARGE_SHARED_VARIABLE(Cells, own);
  BIND_ARGUMENTS();
  const int lane = thread_id() % 32;
  const Index target = group_id() * 32 + lane;
  const bool is_owner = thread_id() < 32 && target < target_count;
  if (is_owner) {
    own->cells[lane].value = read_target(args, target);
    own->states[lane] = FULL;
  }
  group_barrier();

  Held held;
  for (i64 group = thread_id() / 32; group < groups && target < target_count; group += THREADS / 32) {
    const i64 place = group * target_count + target;
    const Value copy = copies[place];
    if (used[place]) held = {lane, held.cell >= 0 ? combine(args, held.value, copy) : copy};
  }
  let_go(args, own, held);
  group_barrier();
  if (is_owner) write_target(args, target, own->cells[lane].value);
}
