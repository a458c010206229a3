// Folding into registers. The totals of a block go through the cache for each element, which takes as long as a light
// producer does.
//
// IN_REGISTERS says that the value has few fields, the operator commutes, and the producer is light, tests for no edge
// and cannot fail.

template <int Width>
struct Registers {
#define DECLARE_LANES(field) decltype(Value::field) field[Width];
  FOR_EACH_FIELD(DECLARE_LANES)
};

// Takes the place of `Values` for a producer.
template <int Width, bool Combines>
struct Lanes {
  const Args* args;
  Registers<Width>* block;
  static constexpr i64 first = 0;

  INLINE Value operator[](i64 j) const { return {FOR_EACH_FIELD(GET_FIELD)}; }

  INLINE void set(i64 j, Value value) const {
    if (Combines) value = combine(args, (*this)[j], value);
    FOR_EACH_FIELD(SET_FIELD)
  }
};

// g++ would unroll a loop of 16 rounds or fewer whole, and then leave it scalar. This limit still lets it unroll the
// few rounds that remain of a vector loop.
#define FOR_EACH_LANE _Pragma("GCC unroll 4") INDEPENDENT for (int j = 0; j < Width; ++j)

// Leaves `Width` values in `to` whose fold is that of `size` elements of one row. There are at least `Width`.
template <int Width, class Stage>
DEVICE void fold_into_lanes(const Args* args, const Position<Stage::rank>& start, i64 size, Values to) {
  Registers<Width> registers;
  const Lanes<Width, true> totals{args, &registers};
  Stage::fetch(args, start.flat + AHEAD, Width);
  FOR_EACH_LANE Stage::template at<false>(args, start, j, j, Lanes<Width, false>{args, &registers});
  i64 done = Width;
  for (; done + Width <= size; done += Width) {
    Stage::fetch(args, start.flat + done + AHEAD, Width);
    FOR_EACH_LANE
    Stage::template at<false>(args, start, done + j, j, totals);
  }
  if (const int rest = (int)(size - done); rest > 0) {
    Stage::fetch(args, start.flat + done + AHEAD, Width);
    FOR_EACH_LANE {
      if (j < rest) Stage::template at<false>(args, start, done + j, j, totals);
    }
  }
  FOR_EACH_LANE to.set(j, totals[j]);
}
