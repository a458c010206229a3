// Stencil: a task takes consecutive elements, and splits each row of them into its edges and its interior.
//
// The interior tests no edge, and is the only part that is vectorised.

struct StencilJob {
  i64 size, per_task;
};

KERNEL stencil_range(const u64* words, i64 task) {
  BEGIN_TASK(StencilJob);
  constexpr int last = STENCIL_RANK - 1;
  const i64* const extents = args->in_extents;
  const Range range = piece(task, job.per_task, job.size);

  // The end of one row and the start of the next are one edge.
  i64 edge = range.begin;
  for (auto start = locate<STENCIL_RANK>(extents, range.begin); start.flat < range.end;) {
    const i64 length = rest_of_row(extents, start, range.end);
    bool is_inner_row = true;
    for (int k = 0; k < last; ++k) {
      is_inner_row &= start.coordinates[k] >= reach_before[k] && start.coordinates[k] < extents[k] - reach_after[k];
    }
    const i64 column = start.coordinates[last];
    const Range interior = {most_of(column, reach_before[last]),
                            least_of(column + length, extents[last] - reach_after[last])};
    if (is_inner_row && interior.begin < interior.end) {
      const i64 first = start.flat + interior.begin - column;
      run<Produce, false>(args, edge, first - edge);
      run<Interior>(args, first, interior.size());
      edge = first + interior.size();
    }
    go_to_next_row(extents, start, length);
  }
  run<Produce, false>(args, edge, range.end - edge);
}
