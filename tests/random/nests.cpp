// Recipes for nests. The function of a nest is written like a whole program, so any recipe may stand in it, with
// operands and extents that depend on the element.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "random/grids.hpp"

namespace keel::test::generator {
namespace {

constexpr std::int64_t max_rows = 400, max_length = 5000;

Extent any_length(Writer& writer, Dice& dice, std::int64_t limit) {
  return {any_extent(dice, std::min({limit, writer.room(), writer.longest()}))};
}

/// An `int32` that depends on every field. Mostly it also depends on the order of the elements.
Value digest(Writer& writer, Dice dice, const Thing& x) {
  Values number{blend(Type::i32, x.fields)};
  if (x.rank() == 0) return number[0];
  const auto weighted = [&](Fields index) {
    const Value weight = compute(Op::add, blend(Type::i32, joined(index, index.last(1))), integer(1));
    return Values{compute(Op::multiply, detail::read(number, index, writer.at())[0], weight)};
  };
  if (!dice.one_in(3)) number = detail::generate(extents_of(x), weighted, writer.at());
  return as(Type::i32, detail::reduce(detail::Reduction::sum, number, {}, writer.at())[0]);
}

/// A part of an array, whose length depends on `key`. At times most such parts are empty, and a few are long.
Thing ragged(Writer& writer, Dice& dice, const Value& key) {
  const Thing xs =
      dice.one_in(2) ? writer.array(dice, 1, 2) : writer.input(dice, {any_length(writer, dice, max_length)});
  const Value whole = extents_of(xs)[0];
  const Value hash = compute(Op::multiply, as(Type::i64, key), integer(dice.one_of({1, 1, 37, 1009})));
  Value length = compute(Op::floor_mod, hash, compute(Op::add, whole, integer(1)));
  if (dice.one_in(4))
    length = choose(compute(Op::equal, compute(Op::bit_and, hash, integer(7)), integer(1)), length, integer(0));
  std::vector<AxisSlice> slices(xs.rank());
  slices[0] = dice.one_in(2) ? range(integer(0), length) : range(compute(Op::subtract, whole, length), whole);
  return {detail::slice(xs.fields, slices, writer.at()), with_item(xs.shape, 0, {xs.shape[0].most, dice.bits()})};
}

/// A branch or a loop on an array, which would fail if it ran for an element that does not take it or has left it.
Thing fails_if_inactive(Writer& writer, Dice& dice, const Thing& xs) {
  const Values start{blend(Type::i32, xs.fields)};
  const Value length = extents_of(xs)[0];
  const auto step = [&](const Value& state, const Value& left) {
    const Values index(xs.rank(), compute(Op::subtract, left, integer(1)));
    const Value element = detail::read(start, index, writer.at())[0];
    return Values{compute(Op::add, compute(Op::divide, state, left), element)};
  };
  const Value count = compute(Op::min, compute(Op::min, length, extents_of(xs).back()), integer(4));
  if (dice.one_in(2)) {
    const auto body = [&](Fields x) { return step(x[1], compute(Op::subtract, count, x[0])); };
    return {detail::for_loop(integer(0), count, start, {{1}, true}, body, writer.at()), xs.shape};
  }
  const auto taken = [&](Fields) {
    return step(compute(Op::subtract, start[0], detail::reduce(detail::Reduction::max, start, {}, writer.at())[0]),
                count);
  };
  const auto other = [&](Fields) { return Values(start); };
  return {detail::branch(compute(Op::less, integer(0), count), {{1}, true}, taken, other, writer.at()), xs.shape};
}

/// The function of a nest, which runs at each index of a space and gives a scalar, and perhaps an array before it.
class Body {
 public:
  enum class Gives : std::uint8_t { scalar, stacked, ragged };

  Body(Writer& writer, Dice& dice, Extents space, Gives gives)
      : writer_(writer), dice_(dice.fork()), space_(std::move(space)), gives_(gives) {}

  /// Lets a stacked array have the shape of the slices of `xs`, even if that depends on data.
  void allow_slices_of(const Thing& xs) {
    slice_shape_ = joined(std::span(xs.shape).subspan(1));
    slice_extents_ = extents_of(xs);
    slice_extents_.erase(slice_extents_.begin());
  }

  [[nodiscard]] detail::StateLayout layout() const {
    return gives_ == Gives::scalar ? detail::StateLayout{{1}} : detail::StateLayout{{2, 1}, true};
  }

  Values operator()(const std::vector<Thing>& arguments) {
    return writer_.enter_nest(volume(space_), [&] {
      Dice names = dice_.fork();
      Dice steps = dice_.fork();
      for (const Thing& argument : arguments) writer_.add(names, "argument", argument);
      const bool has_array = std::ranges::any_of(arguments, &Thing::rank);
      if (std::optional<Dice> own = !has_array || dice_.one_in(4) ? writer_.part(dice_) : std::nullopt) {
        const Thing xs = ragged(writer_, *own, digest(writer_, own->fork(), arguments[0]));
        const bool is_guarded = own->one_in(4);
        writer_.add(names, is_guarded ? "ragged, and fails if inactive" : "ragged",
                    is_guarded ? fails_if_inactive(writer_, *own, xs) : xs);
      }
      writer_.write_steps(steps, dice_.one_of({1, 1, 2, 2, 3, 4}));
      return results();
    });
  }

  /// Puts the nest's results at hand, but for the last, which it gives.
  [[nodiscard]] Thing finish(Dice& dice, Fields fields) const {
    if (gives_ == Gives::stacked) writer_.add(dice, "stacked", {joined(fields.first(2)), joined(space_, shape_)});
    return {{fields.back()}, space_};
  }

  /// Of the array that each element gives.
  [[nodiscard]] const Extents& shape() const { return shape_; }

 private:
  /// Whatever is left over goes into the results, if there is room to go through it, so that few steps are wasted.
  Values results() {
    Values fields;
    if (gives_ != Gives::scalar) {
      Thing xs = writer_.array(dice_, 1, detail::max_rank - space_.size());
      xs.fields = {xs.fields[0], blend(type_of(xs.fields.back()), xs.fields)};
      xs = gives_ == Gives::ragged ? flattened(dice_, xs) : stackable(xs);
      std::tie(fields, shape_) = std::tie(xs.fields, xs.shape);
    }
    Values loose{integer(0)};
    for (const Thing& left : writer_.take_unused([&](const Thing& x) { return volume(x.shape) <= writer_.room(); }))
      loose.push_back(digest(writer_, dice_.fork(), left));
    return joined(fields, Values{blend(Type::i32, loose)});
  }

  /// The array with one shape for all elements. If there may be none, its extents must not even seem to depend on them.
  Thing stackable(Thing xs) {
    const bool is_like_slice = xs.shape == slice_shape_;
    if (!is_like_slice) xs = with_elements(writer_, dice_, xs);
    if (std::ranges::all_of(space_, &Extent::has_elements)) return xs;
    const Values extents = is_like_slice ? slice_extents_ : collect(xs.shape, [](Extent x) { return integer(x.most); });
    return {detail::reshape(xs.fields, extents, writer_.at()), xs.shape};
  }

  Writer& writer_;
  Dice dice_;
  Extents space_, shape_, slice_shape_;
  Values slice_extents_;
  Gives gives_;
};

Body::Gives any_result(Dice& dice) { return dice.one_in(3) ? Body::Gives::scalar : Body::Gives::stacked; }

Made vmap(Writer& writer, Dice& dice) {
  const Extent rows = any_length(writer, dice, max_rows);
  const Extent length = any_length(writer, dice, std::min(max_length, writer.room() / volume({rows})));
  const bool is_new = dice.one_in(2);
  if (is_new) writer.note(fmt::format("input [{}, {}]", rows.most, length.most));
  std::vector<Thing> arrays{is_new ? writer.input(dice, {rows, length}) : writer.array(dice, 2)};
  const Extent first = arrays[0].shape[0];
  const auto matches = [&](const Thing& ys) {
    return ys.rank() > 0 && ys.shape[0] == first && volume(ys.shape) <= writer.room();
  };
  if (const Made ys = dice.one_in(2) ? writer.pick(dice, matches) : std::nullopt) arrays.push_back(*ys);

  Body body(writer, dice, {first}, any_result(dice));
  body.allow_slices_of(arrays[0]);
  const auto f = [&](Fields slices) {
    return body(collect(arrays, [&](const Thing& xs) {
      const Fields own = std::exchange(slices, slices.subspan(xs.fields.size())).first(xs.fields.size());
      return Thing{joined(own), joined(std::span(xs.shape).subspan(1)), xs.is_tame};
    }));
  };
  const auto fields = collect(arrays, [](const Thing& xs) { return Fields(xs.fields); });
  return body.finish(dice, detail::vmap(fields, body.layout(), f, writer.at()));
}

Made nested_generate(Writer& writer, Dice& dice) {
  Extents space{any_length(writer, dice, max_rows)};
  if (dice.one_in(4)) space.push_back(any_length(writer, dice, std::min(max_rows, writer.room()) / volume(space)));
  const Values extents = varied_extents(writer, dice, space);
  Body body(writer, dice, space, any_result(dice));
  const auto f = [&](Fields index) { return body({{{blend(Type::i64, index)}}, {{index[0]}}}); };
  return body.finish(dice, body.layout().has_arrays ? detail::generate_states(extents, body.layout(), f, writer.at())
                                                    : detail::generate(extents, f, writer.at()));
}

/// An array with few enough elements to leave each of them some work.
Thing any_rows(Writer& writer, Dice& dice, std::size_t max_rank) {
  const auto suits = [&](const Thing& xs) {
    return xs.rank() > 0 && xs.rank() <= max_rank && volume(xs.shape) <= std::min(10 * max_rows, writer.room());
  };
  Dice own = dice.fork();
  const Made found = writer.pick(dice, suits);
  return found ? *found : writer.input(own, {any_length(writer, own, max_rows)});
}

Made nested_map(Writer& writer, Dice& dice) {
  const Thing xs = any_rows(writer, dice, 3);
  Body body(writer, dice, xs.shape, any_result(dice));
  const auto f = [&](Fields x) { return body({{joined(x), {}, xs.is_tame}}); };
  const std::array arrays{Fields(xs.fields)};
  return body.finish(dice, body.layout().has_arrays ? detail::map_states(arrays, body.layout(), f, writer.at())
                                                    : detail::map(arrays, f, writer.at()));
}

Made flat_map(Writer& writer, Dice& dice) {
  const Thing xs = any_rows(writer, dice, 1);
  Body body(writer, dice, xs.shape, Body::Gives::ragged);
  const auto f = [&](Fields x) {
    const Values y = body({{joined(x), {}, xs.is_tame}});
    return Values{y[0], blend(type_of(y[1]), Fields(y).last(2))};
  };
  const Values all = detail::flat_map(xs.fields, f, writer.at());
  const Extent count = xs.shape[0];
  writer.add(dice, "its offsets", {{all[2]}, {{count.most + 1, count.is_known() ? 0 : dice.bits()}}});
  return Thing{{all[0], all[1]}, {{count.most * body.shape()[0].most, dice.bits()}}};
}

Made collect_loop(Writer& writer, Dice& dice) {
  const Thing start = dice.one_in(3) ? Thing{{operand(writer, dice, {}, any_type(dice))}} : writer.array(dice, 1, 3);
  Extents rounds{{std::min(dice.one_of<std::int64_t>({0, 1, 2, 3, 7, 40}), writer.room() / volume(start.shape))}};
  const Value begin = integer(dice.between(-2, 2));
  const Value end = compute(Op::add, begin, varied_extents(writer, dice, rounds)[0]);
  Body body(writer, dice, rounds, any_result(dice));
  const auto f = [&](Fields x) {
    const Values outputs = body({{{x[0]}}, {joined(x.subspan(1)), start.shape}});
    const auto next = [&](const Value& field) { return blend(type_of(field), Values{field, outputs.back()}); };
    return joined(collect(x.subspan(1), next), outputs);
  };
  const std::size_t width = start.fields.size();
  const Values all =
      detail::collect_loop(begin, end, start.fields, {{width}, start.rank() > 0}, body.layout(), f, writer.at());
  writer.add(dice, "state afterwards", {joined(Fields(all).first(width)), start.shape});
  return body.finish(dice, Fields(all).subspan(width));
}

Made window(Writer& writer, Dice& dice) {
  const Thing xs = with_elements(writer, dice, any_rows(writer, dice, 3));
  const auto radii = collect(xs.shape, [&](Extent) {
    return dice.one_of<std::int64_t>({0, 1, 1, 2, xs.rank() == 1 ? 20 : 3});
  });
  const Extents shape = collect(radii, [](std::int64_t radius) { return Extent{2 * radius + 1}; });
  if (volume(xs.shape) * volume(shape) > writer.room()) return std::nullopt;
  writer.note(fmt::format("radii {}", fmt::join(radii, ",")));
  const Edge edge = any_edge(writer, dice, xs);
  detail::StencilTrace trace({{xs.fields, edge}}, writer.at());
  Body body(writer, dice, xs.shape, Body::Gives::scalar);
  const auto f = [&](Fields) {
    if (!writer.writes_definitions()) return body({{trace.window(0, radii), shape}});
    const Values centre = trace.index();
    const auto neighbour = [&](Fields offsets) {
      Values index;
      for (std::size_t k = 0; k < radii.size(); ++k)
        index.push_back(blend(Type::i64, Values{centre[k], offsets[k], integer(-radii[k])}));
      return element_at(xs, edge, index, writer.at());
    };
    return body({{tabulate(writer, collect(shape, [](Extent x) { return integer(x.most); }), neighbour), shape}});
  };
  return body.finish(dice, trace.run(f));
}

}  // namespace

Recipes nest_recipes() {
  return {{"vmap", vmap, {8, 3, 0}},
          {"nested generate", nested_generate, {3, 3, 0}},
          {"nested map", nested_map, {2, 2, 0}},
          {"flat_map", flat_map, {2, 2, 0}},
          {"collect_loop", collect_loop, {2, 2, 0}},
          {"window", window, {2, 1, 0}}};
}

}  // namespace keel::test::generator
