// Recipes for branches and loops, on scalars and arrays.
#include <fmt/format.h>

#include <algorithm>

#include "random/operands.hpp"

namespace keel::test::generator {
namespace {

/// What a branch gives or a loop carries.
class State {
 public:
  State(Writer& writer, Dice& dice) : writer_(writer) {
    for (std::int64_t count = dice.one_of({1, 1, 2, 3}); count > 0; --count) {
      Dice own = dice.fork();
      const bool is_array = writer.place() == Level::outside && !own.one_in(3);
      Thing item = is_array ? writer.array(own) : Thing{{operand(writer, own, {}, any_type(own))}};
      item.is_tame = false;
      // Its extents may change from round to round, but never pass those that it starts with.
      if (own.one_in(4))
        std::ranges::for_each(item.shape, [&](Extent& extent) { own_names_.insert(extent.unknown = own.bits()); });
      layout_.widths.push_back(item.fields.size());
      layout_.has_arrays |= is_array;
      extend(initial_, item.fields);
      items_.push_back(item);
    }
  }

  [[nodiscard]] const detail::StateLayout& layout() const { return layout_; }
  [[nodiscard]] const Values& initial() const { return initial_; }

  [[nodiscard]] std::int64_t most_rounds(Dice& dice) const {
    std::int64_t largest = 1;
    for (const Thing& item : items_) largest = std::max(largest, volume(item.shape));
    return std::min(dice.one_of<std::int64_t>({0, 1, 2, 3, 5, 12, 40}), writer_.room() / largest);
  }

  /// Steps that start from the state, and the state that they leave.
  [[nodiscard]] Values advance(Dice dice, Fields state) const {
    Dice names = dice.fork();
    Dice steps = dice.fork();
    const std::vector<Thing> before = items(state);
    for (const Thing& item : before) writer_.add(names, "state", item);
    writer_.write_steps(steps, dice.between(1, writer_.place() == Level::outside ? 3 : 4));
    Values next;
    for (const Thing& item : before) extend(next, successor(dice.fork(), item));
    return next;
  }

  /// Puts the state at hand, but for its last item, which it gives.
  [[nodiscard]] Thing finish(Dice& dice, Fields state) const {
    std::vector<Thing> after = items(state);
    for (Thing& item : after) {
      if (may_change(item)) std::ranges::for_each(item.shape, [&](Extent& extent) { extent.unknown = dice.bits(); });
      if (&item != &after.back()) writer_.add(dice, "state afterwards", item);
    }
    return after.back();
  }

 private:
  [[nodiscard]] std::vector<Thing> items(Fields state) const {
    return collect(items_, [&](const Thing& item) {
      return Thing{joined(std::exchange(state, state.subspan(item.fields.size())).first(item.fields.size())),
                   item.shape};
    });
  }

  /// Only an extent that this state has named can change. Others may be shared with arrays outside.
  [[nodiscard]] bool may_change(const Thing& item) const {
    return item.rank() > 0 && own_names_.contains(item.shape[0].unknown);
  }

  [[nodiscard]] Values successor(Dice dice, const Thing& item) const {
    const auto fits = [&](const Thing& other) {
      if (!may_change(item)) return other.shape == item.shape;
      return std::ranges::equal(other.shape, item.shape, [](Extent a, Extent b) { return a.most <= b.most; });
    };
    const Thing next = writer_.pick(dice, fits).value();  // The item itself does.
    Values loose;
    for (const Thing& x : writer_.take_unused([&](const Thing& x) { return x.rank() == 0 || dice.one_in(2); })) {
      const Values field{as(Type::i32, x.fields[0])};
      extend(loose, x.rank() == 0 ? field : detail::reduce(detail::Reduction::sum, field, {}, writer_.at()));
    }
    std::size_t k = 0;
    return collect(item.fields, [&](const Value& field) {
      return blend(type_of(field), joined(Values{next.fields[k++ % next.fields.size()]}, loose));
    });
  }

  Writer& writer_;
  std::vector<Thing> items_;
  std::set<std::uint64_t> own_names_;
  detail::StateLayout layout_;
  Values initial_;
};

Made branch(Writer& writer, Dice& dice) {
  const Value test = condition(writer, dice, {});
  const State state(writer, dice);
  const auto side = [&] {
    return [&, own = dice.fork()](Fields) {
      return writer.enter(Level::outside, 1, [&] { return state.advance(own, state.initial()); });
    };
  };
  const auto if_true = side(), if_false = side();
  return state.finish(dice, detail::branch(test, state.layout(), if_true, if_false, writer.at()));
}

Made for_loop(Writer& writer, Dice& dice) {
  const State state(writer, dice);
  Extents rounds{{state.most_rounds(dice)}};
  writer.note(fmt::format("up to {} rounds", rounds[0].most));
  const Value begin = integer(dice.between(-2, 2));
  const Value end = compute(Op::add, begin, varied_extents(writer, dice, rounds)[0]);
  const auto body = [&, own = dice.fork(), counts = dice.one_in(2)](Fields arguments) {
    return writer.enter(Level::outside, rounds[0].most, [&] {
      if (counts) writer.add(dice, "round", {{arguments[0]}});
      return state.advance(own, arguments.subspan(1));
    });
  };
  return state.finish(dice, detail::for_loop(begin, end, state.initial(), state.layout(), body, writer.at()));
}

/// A counter in its state makes sure that it ends.
Made while_loop(Writer& writer, Dice& dice) {
  const State state(writer, dice);
  const std::int64_t rounds = state.most_rounds(dice);
  writer.note(fmt::format("up to {} rounds", rounds));
  detail::StateLayout layout = state.layout();
  layout.widths.push_back(1);
  const auto test = [&, stop = dice.between(0, 15)](Fields x) {
    Value sign = as(Type::i32, x[0]);
    if (!detail::shape_of(sign, {}).empty())
      sign = detail::reduce(detail::Reduction::sum, Values{sign}, {}, writer.at())[0];
    const Value goes_on = compute(Op::not_equal, compute(Op::bit_and, sign, integer(31)), integer(stop));
    const Value has_time = compute(Op::less, x.back(), integer(rounds));
    return Values{stop < 4 ? has_time : detail::logical_and(has_time, goes_on, writer.at())};
  };
  const auto body = [&, own = dice.fork()](Fields x) {
    const Values next = writer.enter(Level::outside, rounds, [&] { return state.advance(own, x); });
    return joined(next, Values{compute(Op::add, x.back(), integer(1))});
  };
  const Values start = joined(state.initial(), Values{literal(Type::i32, 0)});
  return state.finish(dice, detail::while_loop(start, layout, test, body, writer.at()));
}

}  // namespace

Recipes control_recipes() {
  return {{"cond", branch, {6, 6, 0}}, {"for_loop", for_loop, {10, 6, 0}}, {"while_loop", while_loop, {7, 4, 0}}};
}

}  // namespace keel::test::generator
