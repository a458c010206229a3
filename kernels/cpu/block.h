// Blocks of values, which carry elements between a stage and a skeleton.
//
// A block has an array for each field, so that loops over it vectorise, and is small enough for the first-level cache.

struct Block {
  // The places beyond BLOCK are for the odd values of a fold's levels, and for a scan's margin.
#define DECLARE_FIELD(field) alignas(64) decltype(Value::field) field[BLOCK + 16];
  FOR_EACH_FIELD(DECLARE_FIELD)
};

// The values of a block from some place on.
struct Values {
  Block* block;
  i64 first;

  INLINE Values(Block* block, i64 first = 0) : block(block), first(first) {}
  INLINE Values from(i64 j) const { return {block, first + j}; }

#define GET_FIELD(field) block->field[first + j],
  INLINE Value operator[](i64 j) const { return {FOR_EACH_FIELD(GET_FIELD)}; }

#define SET_FIELD(field) block->field[first + j] = value.field;
  INLINE void set(i64 j, Value value) const { FOR_EACH_FIELD(SET_FIELD) }
};

// A template only so that a permute, whose producer also gives targets, need not compile it.
template <class Stage = Produce>
DEVICE void produce(const Args* args, i64 first, i64 count, Values to) {
  run<Stage>(args, first, count, to);
}

// Takes the place of `Values` for a producer, and combines what it is given with what is there.
struct Totals {
  const Args* args;
  Values values;

  INLINE void set(i64 j, Value value) const { values.set(j, combine(args, values[j], value)); }
};

// Combines each of `totals` with the same place of `later`.
static inline void accumulate(const Args* args, Values totals, Values later, i64 count) {
  INDEPENDENT for (i64 j = 0; j < count; ++j) totals.set(j, combine(args, totals[j], later[j]));
}

// The same with elements that are yet to be produced. One loop does both, unless the operator might then see the
// garbage of an element before its failure is reported.
template <class Stage = Produce>
DEVICE void accumulate_elements(const Args* args, Values totals, i64 first, i64 count) {
  if constexpr (Stage::may_fail) {
    Block elements;
    produce<Stage>(args, first, count, &elements);
    accumulate(args, totals, &elements, count);
  } else {
    run<Stage>(args, first, count, Totals{args, totals});
  }
}
