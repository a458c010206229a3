// Several folds of each row, and then the maps that use them, while the row is in the cache.

// The producer in one pass, so that the compiler drops what belongs to the others.
template <int Pass>
struct InPass : Produce {
  template <bool Reports, class To>
  DEVICE int at(const Args* args, const Position<rank>& start, i64 j, i64 slot, To values) {
    Args own = *args;
    own.PASS = Pass;
    return Produce::at<Reports>(&own, start, j, slot, values);
  }
};

struct Nowhere {
  INLINE void set(i64, Value) const {}
};

#define KEEP_TOTAL(field, T, member, its_pass) \
  if (Pass == its_pass) own.member = (T)(totals.field = total.field);

template <int Pass>
DEVICE void run_passes(Args& own, i64 first, i64 length, Value& totals) {
  if constexpr (Pass == PASSES) {
    run<InPass<Pass>>(&own, first, length, Nowhere{});
  } else {
    const Value total = fold_range<InPass<Pass>>(&own, first, length);
    FOR_EACH_TOTAL(KEEP_TOTAL)
    run_passes<Pass + 1>(own, first, length, totals);
  }
}

struct PassesJob {
  i64 rows, length, per_task;
};

KERNEL row_passes(const u64* words, i64 task) {
  BEGIN_TASK(PassesJob);
  const Range rows = piece(task, job.per_task, job.rows);
  Results results(args, rows.begin);
  Args own = bound;
  for (i64 row = rows.begin; row < rows.end; ++row) {
    Value totals;
    run_passes<0>(own, row * job.length, job.length, totals);
    results.add(totals);
  }
}
