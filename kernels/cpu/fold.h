// What all folds share: folding a block or an array of values as a tree, and handing results to the consumer.
//
// Trees keep floating sums accurate, and each of their levels is a loop that vectorises.

// Combines each value with its neighbour.
ROUTINE void fold_pairs(const Args* args, Values from, Values to, i64 pairs) {
  INDEPENDENT for (i64 j = 0; j < pairs; ++j) to.set(j, combine(args, from[2 * j], from[2 * j + 1]));
}

DEVICE Value fold_in_turn(const Args* args, Values values, i64 count) {
  Value total = values[0];
  for (i64 j = 1; j < count; ++j) {
    STAY_SCALAR();
    total = combine(args, total, values[j]);
  }
  return total;
}

ROUTINE Value fold_tree(const Args* args, Values from, i64 count) {
  Block levels;
  for (Values to = &levels; count > 8; to = to.from(count)) {
    const i64 half = count / 2;
    if constexpr (COMMUTES) {
      INDEPENDENT for (i64 j = 0; j < half; ++j) to.set(j, combine(args, from[j], from[half + j]));
    } else {
      fold_pairs(args, from, to, half);
    }
    if (count % 2 != 0) to.set(half, from[count - 1]);
    from = to;
    count -= half;
  }
  return fold_in_turn(args, from, count);
}

// Of 1 to BLOCK values.
DEVICE Value fold_block(const Args* args, Values values, i64 count) {
  return count <= 32 ? fold_in_turn(args, values, count) : fold_tree(args, values, count);
}

// Folds each column of a matrix whose rows start `pitch` apart. The other rows are overwritten too.
ROUTINE void fold_into_first_row(const Args* args, Value* values, i64 rows, i64 columns, i64 pitch) {
  for (i64 step = 1; step < rows; step *= 2) {
    for (i64 row = 0; row + step < rows; row += 2 * step) {
      Value* const to = values + row * pitch;
      INDEPENDENT for (i64 j = 0; j < columns; ++j) to[j] = combine(args, to[j], to[step * pitch + j]);
    }
  }
}

// Of at least one produced element. An operator that commutes keeps a total for each place of a block. Any other folds
// block after block, in order.
template <class Stage = Produce>
DEVICE Value fold_range(const Args* args, i64 first, i64 size) {
  Block lanes;
  const i64 width = min_of(size, BLOCK);
  produce<Stage>(args, first, width, &lanes);
  Value total = COMMUTES ? Value{} : fold_tree(args, &lanes, width);
  for (i64 done = width; done < size; done += BLOCK) {
    const i64 count = min_of(size - done, BLOCK);
    Stage::fetch(args, first + done + AHEAD, BLOCK);
    if constexpr (COMMUTES) {
      accumulate_elements<Stage>(args, &lanes, first + done, count);
    } else {
      produce<Stage>(args, first + done, count, &lanes);
      total = combine(args, total, fold_tree(args, &lanes, count));
    }
  }
  return COMMUTES ? fold_tree(args, &lanes, width) : total;
}

// Runs the consumer on results that all had elements.
DEVICE void consume(const Args* args, i64 first, i64 count, Values totals) {
  u8 any[BLOCK];
  __builtin_memset(any, 1, sizeof any);
  run<Consume>(args, first, count, (const u8*)any, totals);
}

// Gathers consecutive results, so that the consumer runs on a block at a time.
class Results {
 public:
  INLINE Results(const Args* args, i64 first) : args_(args), first_(first) {}
  INLINE ~Results() { flush(); }

  INLINE void add(Value value, bool any = true) {
    Values(&block_).set(count_, value);
    any_[count_] = any;
    if (++count_ == BLOCK) flush();
  }

 private:
  INLINE void flush() {
    run<Consume>(args_, first_, count_, (const u8*)any_, Values(&block_));
    first_ += count_;
    count_ = 0;
  }

  Block block_;
  u8 any_[BLOCK];
  const Args* args_;
  i64 first_;
  i64 count_ = 0;
};
