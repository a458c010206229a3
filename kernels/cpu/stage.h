// Running a stage of the preamble over consecutive elements, and starting a task.
//
// A stage's code is for one element. It runs in a plain loop along each row, which the compiler vectorises, so no
// element costs a division. That loop only notes whether anything failed; a second, scalar pass finds and reports it.
//
// The preamble has `Args`, `Value` and `combine`, and the stages `Produce`, `Consume`, `Interior` and `CheckOffset` as
// the kernel needs them. A stage stores its own results. Running it twice for an element is harmless, except in a map
// or a fold that cannot fail, whose results may overwrite its inputs.
//
// Its `fetch` asks the cache for what some elements will read and write. That pays where a skeleton works on a block
// between two visits to memory. A map, whose one loop loads, computes and stores, is faster without.

// Starts an entry point: defines `args`, and `job` from the entry's own parameters, which are 64 bits each.
#define BEGIN_TASK(Job)                                                            \
  const Args bound = bind_arguments(words);                                        \
  const Args* const args = &bound;                                                 \
  if (CHECKS_FIRST && has_failed_earlier(bound.records, bound.record_key)) return; \
  Job job;                                                                         \
  __builtin_memcpy(&job, words + COMMON_WORDS, sizeof job)

// How often a task looks for what another owes it: about as long as a task takes, as expensive elements make short
// ones.
#define PATIENCE (1 << 17)

// How many elements ahead a skeleton calls `fetch`.
#define AHEAD (8 * BLOCK)

struct Range {
  i64 begin, end;

  INLINE i64 size() const { return end - begin; }
};

// Piece number `k` of `size` things, cut every `each`.
DEVICE Range piece(i64 k, i64 each, i64 size) { return {k * each, min_of((k + 1) * each, size)}; }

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
  return min_of(end - position.flat, extents[Rank - 1] - position.coordinates[Rank - 1]);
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

// Element `first + j` uses place `slot + j` of each of the operands. Gives whether any failed.
template <class Stage, bool Vectorises, class... Operands>
ROUTINE int run_rows(const Args* shared, i64 first, i64 count, i64 slot, Operands... operands) {
  const Args args = *shared;  // No store can change a copy, so it stays in registers.
  const i64* const extents = Stage::extents(&args);
  int failed = 0;
  for (auto start = locate<Stage::rank>(extents, first); start.flat < first + count;) {
    const i64 length = rest_of_row(extents, start, first + count);
    INDEPENDENT for (i64 j = 0; j < length; ++j) {
      if (!Vectorises) STAY_SCALAR();
      failed |= Stage::template at<false>(&args, start, j, slot + j, operands...);
    }
    slot += length;
    go_to_next_row(extents, start, length);
  }
  return failed;
}

template <class Stage, class... Operands>
DEVICE int run_stage(const Stage* /*which*/, const Args* args, i64 first, i64 count, Operands... operands) {
  return run_rows<Stage, true>(args, first, count, 0, operands...);
}

#ifdef SPACE_RANK
// A producer that tests for edges: each row is split into its ends and its middle, which alone is vectorised.
template <class... Operands>
DEVICE int run_stage(const Produce* /*which*/, const Args* args, i64 first, i64 count, Operands... operands) {
  constexpr int last = SPACE_RANK - 1;
  constexpr bool has_parts = !__is_same(MidRow, Produce);
  const i64* const extents = args->in_extents;
  int failed = 0;
  i64 done = first;
  const auto run_to = [&](i64 end, auto* run_part) {
    if (done < end) failed |= run_part(args, done, end - done, done - first, operands...);
    done = end;
  };
  for (auto start = locate<SPACE_RANK>(extents, first); start.flat < first + count;) {
    const i64 length = rest_of_row(extents, start, first + count);
    bool is_inner_row = true;
    for (int k = 0; k < last; ++k)
      is_inner_row &= start.coordinates[k] >= margin_before[k] && start.coordinates[k] < extents[k] - margin_after[k];
    const i64 row = start.flat - start.coordinates[last];
    const Range middle = {max_of(start.flat, row + margin_before[last]),
                          min_of(start.flat + length, row + extents[last] - margin_after[last])};
    if ((is_inner_row || has_parts) && middle.begin < middle.end && !is_special_row(args, start.coordinates)) {
      const bool has_own_ends = has_parts && is_inner_row;
      run_to(has_own_ends ? start.flat : middle.begin, run_rows<Produce, false, Operands...>);
      run_to(middle.begin, run_rows<RowEnds, false, Operands...>);
      if (is_inner_row) run_to(middle.end, run_rows<Interior, true, Operands...>);
      if constexpr (has_parts) run_to(middle.end, run_rows<MidRow, true, Operands...>);
      if (has_own_ends) run_to(start.flat + length, run_rows<RowEnds, false, Operands...>);
    }
    go_to_next_row(extents, start, length);
  }
  run_to(first + count, run_rows<Produce, false, Operands...>);
  return failed;
}
#endif

// Element `first + j` uses place j of each of the operands.
template <class Stage, class... Operands>
DEVICE void run(const Args* args, i64 first, i64 count, Operands... operands) {
  const int failed = run_stage((const Stage*)nullptr, args, first, count, operands...);
  if constexpr (Stage::may_fail) {
    if (failed) report<Stage>(args, first, count, operands...);
  }
}
