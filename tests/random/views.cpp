// Recipes that make and rearrange arrays. All of them may be nested in a scalar function.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "random/operands.hpp"

namespace keel::test::generator {
namespace {

using detail::AxisSlice;

/// The same elements in another shape, if there is room for it.
Made rearranged(Writer& writer, const Thing& xs, Extents shape, const std::function<Values()>& fields) {
  if (shape.size() > detail::max_rank || volume(shape) > writer.room()) return std::nullopt;
  return Thing{fields(), std::move(shape), xs.is_tame};
}

/// Another array with the types and the shape of `xs`.
Thing companion(Writer& writer, Dice& dice, const Thing& xs) {
  const auto like = [&](const Value& field) { return operand(writer, dice, xs.shape, type_of(field)); };
  return {spread_like(xs, collect(xs.fields, like)), xs.shape};
}

Made input(Writer& writer, Dice& dice) {
  const Thing model = writer.array(dice);
  const bool is_alike = std::ranges::all_of(model.shape, &Extent::is_known) && !dice.one_in(3);
  return writer.input(dice, is_alike ? model.shape : writer.new_shape(dice, 1, detail::max_rank));
}

Made generate(Writer& writer, Dice& dice) {
  Thing xs{{}, writer.new_shape(dice, 1, detail::max_rank)};
  Values extents;
  if (dice.one_in(2)) {
    extents = varied_extents(writer, dice, xs.shape);
  } else {
    xs = writer.array(dice);
    extents = extents_of(xs);
  }
  const auto element = [&, own = dice.fork(), reads = dice.one_in(2)](Fields index) {
    const bool reads_model = reads && !xs.fields.empty();
    return function(writer, own, xs.shape,
                    reads_model ? joined(index, detail::read(xs.fields, index, writer.at())) : joined(index));
  };
  return Thing{detail::generate(extents, element, writer.at()), xs.shape};
}

Made fill(Writer& writer, Dice& dice) {
  Extents shape = writer.new_shape(dice, 1, detail::max_rank);
  const Values extents = varied_extents(writer, dice, shape);
  return Thing{detail::fill(extents, Values{operand(writer, dice, {}, any_type(dice))}, writer.at()), shape};
}

Made uniform(Writer& writer, Dice& dice) {
  const Thing model = writer.array(dice);
  const Type type = any_type(dice, Domain::floating);
  const Value seed = operand(writer, dice, {}, Type::i64);
  return Thing{{detail::random(detail::Distribution::uniform, type, extents_of(model), seed, writer.at())},
               model.shape};
}

Made map(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  std::vector<Values> arrays{xs.fields};
  for (std::size_t more = dice.below(3); more > 0; --more) {
    if (const Made ys = writer.pick(dice, [&](const Thing& other) { return other.shape == xs.shape; }))
      arrays.push_back(ys->fields);
  }
  const auto f = [&, own = dice.fork()](Fields elements) { return function(writer, own, xs.shape, elements); };
  return Thing{detail::map(std::vector<Fields>(arrays.begin(), arrays.end()), f, writer.at()), xs.shape};
}

Made zip(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Thing ys = writer.array(dice, xs.rank(), xs.rank());
  if (xs.fields.size() + ys.fields.size() > 6) return std::nullopt;
  return Thing{detail::zip(std::array{Fields(xs.fields), Fields(ys.fields)}, writer.at()),
               common_part(dice, xs.shape, ys.shape), xs.is_tame && ys.is_tame};
}

Made unzip(Writer& writer, Dice& dice) {
  const Made xs = writer.pick(dice, [](const Thing& x) { return x.fields.size() > 1; });
  return xs ? Made(Thing{{dice.one_of(xs->fields)}, xs->shape, xs->is_tame}) : std::nullopt;
}

Made reshape(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  if (dice.one_in(3)) return flattened(dice, xs);
  Extents shape = xs.shape;
  Values extents = extents_of(xs);
  std::ranges::reverse(shape);
  std::ranges::reverse(extents);
  const std::int64_t factor = shape[0].is_known() ? std::gcd(shape[0].most, dice.one_of({2, 3, 4, 5, 32, 210})) : 1;
  shape[0].most /= factor;
  extents[0] = compute(Op::divide, extents[0], integer(factor));
  const auto place = static_cast<std::ptrdiff_t>(dice.below(shape.size() + 1));
  shape.insert(shape.begin() + place, {factor});
  extents.insert(extents.begin() + place, integer(factor));
  return rearranged(writer, xs, shape, [&] { return detail::reshape(xs.fields, extents, writer.at()); });
}

Made replicate(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const std::int64_t axis = any_axis(writer, dice, xs.rank() + 1);
  Extents added{{any_extent(dice, std::min<std::int64_t>(writer.room() / volume(xs.shape), 130))}};
  const Value extent = varied_extents(writer, dice, added)[0];
  Extents shape = xs.shape;
  shape.insert(shape.begin() + axis, added[0]);
  return rearranged(writer, xs, shape, [&] { return detail::replicate(xs.fields, axis, extent, writer.at()); });
}

Made broadcast(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  Extents shape = joined(Extents(dice.below(2), {1}), xs.shape);
  Values extents = joined(Values(shape.size() - xs.rank()), extents_of(xs));
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (const std::int64_t wider = dice.between(0, 6); shape[k] == Extent{1})
      extents[k] = integer(shape[k].most = wider);
  }
  return rearranged(writer, xs, shape, [&] { return detail::broadcast_to(xs.fields, extents, writer.at()); });
}

/// Slices of an array, and the shape that they leave.
std::pair<std::vector<AxisSlice>, Extents> any_slices(Writer& writer, Dice& dice, const Thing& xs) {
  std::vector<AxisSlice> slices;
  Extents shape;
  for (const Value& length : extents_of(xs)) {
    Dice own = dice.fork();
    const Extent whole = xs.shape[slices.size()];
    const std::size_t kind = own.below(8);
    const std::int64_t step = own.one_of({1, 1, 1, 2, 3});
    const bool falls = own.one_in(4);
    const auto between = [&](const Value& low, const Value& high) {
      if (!falls) return AxisSlice{AxisSlice::Kind::range, low, high, integer(step)};
      writer.note("falling");
      return AxisSlice{AxisSlice::Kind::range, compute(Op::subtract, high, integer(1)),
                       compute(Op::subtract, low, integer(1)), integer(-step)};
    };
    if (kind < 2 && whole.has_elements()) {
      slices.push_back({AxisSlice::Kind::index, index_below(writer, own, {}, length)});
    } else if (kind < 4) {
      slices.emplace_back();
      shape.push_back(whole);
    } else if (kind < 7 && whole.is_known()) {
      const std::int64_t begin = any_extent(own, whole.most / 2);
      const std::int64_t end = whole.most - any_extent(own, (whole.most - begin) / 2);
      slices.push_back(between(integer(begin), integer(end)));
      shape.push_back({detail::ceil_div(end - begin, step)});
      writer.note(fmt::format("{}:{}:{}", begin, end, step));
    } else {
      const Value limit = compute(Op::add, length, integer(1));
      const Value a = index_below(writer, own, {}, limit);
      const Value b = own.one_in(2) ? length : index_below(writer, own, {}, limit);
      slices.push_back(between(compute(Op::min, a, b), compute(Op::max, a, b)));
      shape.push_back({detail::ceil_div(whole.most, step), own.id()});
    }
  }
  return {slices, shape};
}

Made slice(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const auto [slices, shape] = any_slices(writer, dice, xs);
  return Thing{detail::slice(xs.fields, slices, writer.at()), shape, xs.is_tame};
}

Made update(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const auto [slices, shape] = any_slices(writer, dice, xs);
  Values values = collect(xs.fields, [&](const Value& field) { return operand(writer, dice, {}, type_of(field)); });
  if (!dice.one_in(3)) {
    // The new values read the old array, and in other places than they go to.
    const Values old = detail::slice(detail::reverse(xs.fields, -1, writer.at()), slices, writer.at());
    for (std::size_t k = 0; k < old.size(); ++k) values[k] = blend(type_of(old[k]), Values{old[k], values[k]});
  }
  return Thing{detail::update(xs.fields, slices, values, writer.at()), xs.shape};
}

Made transpose(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice, 2);
  std::vector<int> order(xs.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  for (std::size_t k = order.size(); k > 2; --k) std::swap(order[k - 1], order[dice.below(k)]);
  writer.note(fmt::format("{}", fmt::join(order, ",")));
  return Thing{detail::transpose(xs.fields, order, writer.at()), collect(order, [&](int k) { return xs.shape[k]; }),
               xs.is_tame};
}

Made reverse(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  return Thing{detail::reverse(xs.fields, any_axis(writer, dice, xs.rank()), writer.at()), xs.shape, xs.is_tame};
}

Made roll(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Value by = operand(writer, dice, {}, Type::i64);
  return Thing{detail::roll(xs.fields, by, any_axis(writer, dice, xs.rank()), writer.at()), xs.shape, xs.is_tame};
}

Made concatenate(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  Thing ys = companion(writer, dice, xs);
  if (xs.rank() == 1) {
    ys = writer.array(dice, 1, 1);
    ys.fields = collect(xs.fields, [&](const Value& field) { return as(type_of(field), dice.one_of(ys.fields)); });
  }
  Extents shape = xs.shape;
  shape[axis] = {shape[axis].most + ys.shape[axis].most,
                 shape[axis].is_known() && ys.shape[axis].is_known() ? 0 : dice.id()};
  return rearranged(writer, {}, shape, [&] { return detail::concatenate(xs.fields, ys.fields, axis, writer.at()); });
}

Made stack(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  std::vector<Values> arrays{xs.fields};
  for (std::size_t more = dice.below(4); more > 0; --more) arrays.push_back(companion(writer, dice, xs).fields);
  return rearranged(writer, {}, joined(Extents{{std::ssize(arrays)}}, xs.shape),
                    [&] { return detail::stack(std::vector<Fields>(arrays.begin(), arrays.end()), writer.at()); });
}

Made gather(Writer& writer, Dice& dice) {
  const Thing xs = with_elements(writer, dice, writer.array(dice, 1, 1));
  const Thing places = writer.array(dice);
  const Values indices{compute(Op::floor_mod, as(Type::i64, places.fields[0]), extents_of(xs)[0])};
  const auto read = [&](Fields index) { return detail::read(xs.fields, index, writer.at()); };
  return Thing{detail::map(std::array{Fields(indices)}, read, writer.at()), places.shape, xs.is_tame};
}

}  // namespace

Recipes view_recipes() {
  return {{"input", input, {6, 1, 0}},
          {"generate", generate, {12, 7, 0}},
          {"fill", fill, {2, 1, 0}},
          {"random_uniform", uniform, {1, 1, 0}},
          {"map", map, {22, 4, 0}},
          {"zip", zip, {4, 1, 0}},
          {"unzip", unzip, {3, 1, 0}},
          {"reshape", reshape, {6, 2, 0}},
          {"replicate", replicate, {5, 1, 0}},
          {"broadcast_to", broadcast, {2, 1, 0}},
          {"slice", slice, {9, 7, 0}},
          {"update", update, {6, 1, 0}},
          {"transpose", transpose, {6, 1, 0}},
          {"reverse", reverse, {3, 1, 0}},
          {"roll", roll, {3, 1, 0}},
          {"concatenate", concatenate, {4, 1, 0}},
          {"stack", stack, {2, 1, 0}},
          {"gather", gather, {4, 1, 0}}};
}

}  // namespace keel::test::generator
