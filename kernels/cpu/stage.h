// Running a stage of the preamble over consecutive elements, and starting a task.
//
// A stage's code is for one element. It runs in a plain loop along each row, which the compiler vectorises, so no
// element costs a division. That loop only notes whether anything failed; a second, scalar pass finds and reports it.
//
// The preamble has `Args`, `Value` and `combine`, and the stages `Produce`, `Consume`, `Interior` and `CheckOffset` as
// the kernel needs them. A stage stores its own results, and running it twice for an element is harmless.
//
// Its `fetch` asks the cache for what some elements will read and write. That pays where a skeleton works on a block
// between two visits to memory. A map, whose one loop loads, computes and stores, is faster without.

// Starts an entry point: defines `args`, and `job` from the entry's own parameters, which are 64 bits each.
#define BEGIN_TASK(Job)                                                        \
  const Args bound = bind_arguments(words);                                    \
  const Args* const args = &bound;                                             \
  if (CHECKS_FIRST && has_failed_earlier(bound.records, bound.ticket)) return; \
  Job job;                                                                     \
  __builtin_memcpy(&job, words + COMMON_WORDS, sizeof job)

// How often a task looks for what another owes it: about as long as a task takes, as dear elements make short ones.
#define PATIENCE (1 << 17)

// How many elements ahead a skeleton calls `fetch`.
#define AHEAD (8 * BLOCK)

struct Range {
  i64 begin, end;

  INLINE i64 size() const { return end - begin; }
};

// Piece number `k` of `size` things, cut every `each`.
DEVICE Range piece(i64 k, i64 each, i64 size) { return {k * each, least_of((k + 1) * each, size)}; }

template <int Rank>
DEVICE Position<Rank> locate(const i64* extents, i64 flat) {
  Position<Rank> position = {flat, {}};
  for (int k = Rank - 1; k > 0; --k) {
    position.coordinates[k] = (i64)((u64)flat % (u64)extents[k]);
    flat = (i64)((u64)flat / (u64)extents[k]);
  }
  position.coordinates[0] = flat;
  return position;
}

// How many elements from `position` lie in its row, and before the flat index `end`.
template <int Rank>
DEVICE i64 rest_of_row(const i64* extents, const Position<Rank>& position, i64 end) {
  if (Rank == 1) return end - position.flat;
  return least_of(end - position.flat, extents[Rank - 1] - position.coordinates[Rank - 1]);
}

template <int Rank>
DEVICE void go_to_next_row(const i64* extents, Position<Rank>& position, i64 rest) {
  position.flat += rest;
  position.coordinates[Rank - 1] = 0;
  for (int k = Rank - 2; k >= 0 && ++position.coordinates[k] == extents[k]; --k) position.coordinates[k] = 0;
}

template <class Stage, class... Operands>
ROUTINE __attribute__((cold)) void report(const Args* args, i64 first, i64 count, Operands... operands) {
  for (i64 slot = 0; slot < count; ++slot) {
    const auto position = locate<Stage::rank>(Stage::extents(args), first + slot);
    if (Stage::template at<true>(args, position, 0, slot, operands...)) return;
  }
}

// Element `first + j` uses place j of each of the operands.
template <class Stage, bool Vectorises = true, class... Operands>
ROUTINE void run(const Args* shared, i64 first, i64 count, Operands... operands) {
  const Args args = *shared;  // No store can change a copy, so it stays in registers.
  const i64* const extents = Stage::extents(&args);
  int failed = 0;
  for (auto start = locate<Stage::rank>(extents, first); start.flat < first + count;) {
    const i64 length = rest_of_row(extents, start, first + count);
    const i64 slot = start.flat - first;
    INDEPENDENT for (i64 j = 0; j < length; ++j) {
      if (!Vectorises) STAY_SCALAR();
      failed |= Stage::template at<false>(&args, start, j, slot + j, operands...);
    }
    go_to_next_row(extents, start, length);
  }
  if constexpr (Stage::may_fail) {
    if (failed) report<Stage>(shared, first, count, operands...);
  }
}
