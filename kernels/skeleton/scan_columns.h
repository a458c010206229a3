// Scan along an axis that is not the last: the middle one of [outer, length, inner].
//
// A thread walks down a chunk of a run of neighbouring columns, so accesses are coalesced. With several chunks, it
// first walks just for their totals, and `scan_totals` turns those into what comes before each next chunk.

// `totals` is [outer, chunks, inner].
KERNEL walk_columns(PARAMETERS, i64 outer, i64 length, i64 inner, i64 chunks, i64 chunk_length, i64 totals_only,
                    GLOBAL Value* totals) {
  BIND_ARGUMENTS();
  const Index runs = divide_up((Index)inner, RUN);
  const Index column = global_thread_id() % runs * RUN;
  const Index piece = global_thread_id() / runs;
  const Index chunk = piece % (Index)chunks;
  if (piece >= outer * chunks) return;
  const int count = run_count((Index)inner - column);
  const Index rows = min_of((Index)length - chunk * (Index)chunk_length, (Index)chunk_length);
  const Index corner = (piece / (Index)chunks * (Index)length + chunk * (Index)chunk_length) * (Index)inner + column;

  Value carry[RUN] = {{0}};
  Value before[RUN] = {{0}};
  Value own[RUN] = {{0}};  // Kept apart from the carry, so that small elements are not lost against a large sum.
  const bool has_carry = chunk > 0 && !totals_only;
  UNROLL
  for (int j = 0; j < RUN; ++j) {
    if (has_carry && j < count) before[j] = carry[j] = totals[(piece - 1) * inner + column + j];
  }

  for (Index row = 0; row < rows; row += RUNS) {
    Inputs in[RUNS];
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      if (row + r < rows) fetch_produce(args, corner + (row + r) * (Index)inner, count, in + r);
    }
    UNROLL
    for (int r = 0; r < RUNS; ++r) {
      if (row + r >= rows) break;
      const Index first = corner + (row + r) * (Index)inner;
      Value values[RUN] = {{0}};
      produce(args, first, count, in + r, values);
      UNROLL
      for (int j = 0; j < RUN; ++j) {
        if (j >= count) continue;
        own[j] = row + r > 0 ? combine(args, own[j], values[j]) : values[j];
        values[j] = has_carry ? combine(args, carry[j], own[j]) : own[j];
      }
      if (totals_only) continue;
      ConsumeInputs more;
      fetch_consume(args, first, count, &more);
      consume(args, first, count, &more, before, values);
      UNROLL
      for (int j = 0; j < RUN; ++j) before[j] = values[j];
    }
  }
  UNROLL
  for (int j = 0; j < RUN; ++j) {
    if (totals_only && j < count) totals[piece * inner + column + j] = own[j];
  }
}

KERNEL scan_totals(PARAMETERS, i64 outer, i64 inner, i64 chunks, GLOBAL Value* totals) {
  BIND_ARGUMENTS();
  const Index i = global_thread_id();
  if (i >= outer * inner) return;
  GLOBAL Value* const column = totals + i / inner * chunks * inner + i % inner;
  Value total = column[0];
  for (Index chunk = 1; chunk < chunks; ++chunk)
    column[chunk * inner] = total = combine(args, total, column[chunk * inner]);
}
