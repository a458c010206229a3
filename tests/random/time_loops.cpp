// A recipe for time loops as simulations have them: with clocks, sources, fixed edges, staggered grids and records.
#include <fmt/format.h>

#include "random/grids.hpp"

namespace keel::test::generator {
namespace {

using detail::Reduction;

constexpr std::int64_t first_round = 1;

/// What a loop carries.
struct State {
  Value grid;
  Value flux;    // Shorter than the grid by one, on its last axis.
  Value clock;   // Changes by itself.
  Value total;   // Accumulates a fold.
  Value series;  // A fold for each round.
  Value traces;  // Some elements for each round.

  static State of(Fields x) { return {x[0], x[1], x[2], x[3], x[4], x[5]}; }
  [[nodiscard]] Values values() const { return {grid, flux, clock, total, series, traces}; }
};

class TimeLoop {
 public:
  TimeLoop(Writer& writer, const Thing& grid, std::int64_t rounds)
      : writer_(writer),
        shape_(grid.shape),
        extents_(extents_of(grid)),
        type_(type_of(grid.fields[0])),
        rounds_(rounds) {}

  Thing write(Dice& dice, const Value& grid) {
    const std::int64_t length = first_round + rounds_;
    Dice data = dice.fork();
    wavelet_ = any_data(data, type_, std::array{length}, true);
    const auto zeros = [&](const Values& shape, Type type) {
      return detail::fill(shape, Values{literal(type, 0)}, at())[0];
    };
    const State start{grid,
                      shifted(grid, 0),
                      literal(Type::f32, 1),
                      literal(Type::i64, 0),
                      zeros({integer(length)}, Type::i64),
                      zeros({integer(length), integer(probes)}, type_)};
    const auto body = [&, own = dice.fork()](Fields x) {
      return writer_.enter(Level::outside, rounds_, [&] { return round(own, x[0], State::of(x.subspan(1))).values(); });
    };
    const State last = State::of(detail::for_loop(integer(first_round), integer(length), start.values(),
                                                  {std::vector<std::size_t>(6, 1), true}, body, at()));
    if (dice.one_in(2)) writer_.add(dice, "total", {{last.total}});
    if (dice.one_in(2)) writer_.add(dice, "series", {{last.series}, {{length}}});
    if (dice.one_in(2)) writer_.add(dice, "traces", {{last.traces}, {{length}, {probes}}});
    return {{last.grid}, shape_};
  }

 private:
  static constexpr std::int64_t probes = 3;

  [[nodiscard]] detail::Location at() const { return writer_.at(); }

  /// All but one element of the last axis, from `first`.
  [[nodiscard]] std::vector<AxisSlice> all_but_one(std::int64_t first) const {
    std::vector<AxisSlice> slices(shape_.size());
    slices.back() = range(integer(first), compute(Op::add, extents_.back(), integer(first - 1)));
    return slices;
  }

  [[nodiscard]] Value shifted(const Value& grid, std::int64_t first) const {
    return detail::slice(Values{grid}, all_but_one(first), at())[0];
  }

  /// `into`, with `value` blended into a slice of it.
  [[nodiscard]] Value added(const Value& into, std::span<const AxisSlice> place, const Value& value) const {
    const Value sum = blend(type_, Values{detail::slice(Values{into}, place, at())[0], value});
    return detail::update(Values{into}, place, Values{sum}, at())[0];
  }

  /// A point, a line, an edge or the interior.
  std::vector<AxisSlice> any_place(Dice& dice) const {
    std::vector<AxisSlice> place;
    const bool is_point = dice.one_in(2);
    for (const Extent& extent : shape_) {
      const std::int64_t last = extent.most - 1;
      const AxisSlice point{AxisSlice::Kind::index,
                            integer(dice.one_of({std::int64_t{0}, last, dice.between(0, last)}))};
      place.push_back(
          is_point ? point
                   : dice.one_of({point, AxisSlice{}, range(integer(1), integer(std::max<std::int64_t>(last, 1)))}));
    }
    return place;
  }

  [[nodiscard]] Value probed(Dice& dice, const Value& grid) const {
    const Values steps = collect(shape_, [&](Extent extent) { return integer(dice.between(0, extent.most)); });
    const auto probe = [&](Fields k) {
      Values index;
      for (const Value& step : steps)
        index.push_back(compute(Op::floor_mod, compute(Op::subtract, compute(Op::multiply, k[0], step), k[0]),
                                extents_[index.size()]));
      return detail::read(Values{grid}, index, at());
    };
    return detail::generate(Values{integer(probes)}, probe, at())[0];
  }

  State round(Dice dice, const Value& t, State state) {
    const auto with = [&](const char* feature, std::size_t odds, const auto& write) {
      if (std::optional<Dice> own = dice.one_in(odds) ? writer_.part(dice) : std::nullopt)
        writer_.note(feature), write(*own);
    };
    const auto folded = [&](Dice& own) {
      return as(Type::i64, detail::reduce(own.one_of({Reduction::sum, Reduction::max}),
                                          Values{as(Type::i32, state.grid)}, {}, at())[0]);
    };
    const Value signal = dice.one_of({t, state.clock, detail::read(Values{wavelet_}, Values{t}, at())[0]});
    with("signal", 3, [&](Dice& own) { writer_.add(own, "signal", {{signal}}); });
    with("staggered", 4, [&](Dice& own) {
      state.flux = blend(type_, Values{state.flux, shifted(state.grid, 0), shifted(state.grid, 1)});
      state.grid = added(state.grid, all_but_one(own.between(0, 1)), state.flux);
    });
    const Value before = state.grid;
    Dice step = dice.fork();
    state.grid = of_neighbours(writer_, step, {{state.grid}, shape_}, {&type_, 1}).fields[0];
    with("source", 2, [&](Dice& own) { state.grid = added(state.grid, any_place(own), signal); });
    with("fixed", 3, [&](Dice& own) {
      state.grid = detail::update(Values{state.grid}, any_place(own), Values{literal(type_, 1)}, at())[0];
    });
    with("copied", 3, [&](Dice& own) {
      const std::vector<AxisSlice> to = any_place(own);
      std::vector<AxisSlice> from = to;
      for (std::size_t k = 0; k < from.size(); ++k) {
        if (from[k].kind == AxisSlice::Kind::index && own.one_in(3))
          from[k].begin = integer(own.between(0, shape_[k].most - 1));
      }
      const Value source = own.one_of({before, state.grid, added(state.grid, any_place(own), signal)});
      state.grid = detail::update(Values{state.grid}, to, detail::slice(Values{source}, from, at()), at())[0];
    });
    const AxisSlice now{AxisSlice::Kind::index, t};
    with("probes", 2, [&](Dice& own) {
      state.traces =
          detail::update(Values{state.traces}, std::array{now, AxisSlice{}}, Values{probed(own, state.grid)}, at())[0];
    });
    with("series", 3, [&](Dice& own) {
      state.series = detail::update(Values{state.series}, {&now, 1}, Values{folded(own)}, at())[0];
    });
    with("total", 3, [&](Dice& own) {
      state.total = compute(Op::add, compute(Op::multiply, state.total, integer(3)), folded(own));
    });
    state.clock = compute(Op::add, state.clock, literal(Type::f32, 0.7));
    return state;
  }

  Writer& writer_;
  Extents shape_;
  Values extents_;
  Type type_;
  std::int64_t rounds_;
  Value wavelet_;
};

Made time_loop(Writer& writer, Dice& dice) {
  const std::int64_t wanted = dice.one_of({0, 1, 2, 3, 5, 8, 9, 13});
  const Thing xs = with_elements(writer, dice, any_grid(writer, dice, wanted));
  const std::int64_t rounds = std::min(wanted, writer.room() / volume(xs.shape));
  writer.note(fmt::format("{} rounds", rounds));
  return TimeLoop(writer, xs, rounds).write(dice, xs.fields[0]);
}

}  // namespace

Recipes time_loop_recipes() { return {{"time loop", time_loop, {12, 0, 0}}}; }

}  // namespace keel::test::generator
