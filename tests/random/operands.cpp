#include "random/operands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "keel/permute.hpp"
#include "trace/library.hpp"

namespace keel::test::generator {

namespace trace = detail::trace;

Type type_of(const Value& value) { return trace::type_of(value); }
std::vector<Type> types_of(Fields values) { return collect(values, type_of); }
Values extents_of(const Thing& array) { return detail::shape_of(array.fields[0], {}); }

Value literal(Type type, double number) { return trace::literal(type, word_of(type, number)); }
Value integer(std::int64_t number) { return detail::number(Type::i64, number, {}); }
Value as(Type type, const Value& value) { return detail::cast(type, value, {}); }

Value compute(Op op, const Value& a) { return detail::apply(op, {a}, {}); }
Value compute(Op op, const Value& a, const Value& b) { return detail::apply(op, {a, as(type_of(a), b)}, {}); }

Value choose(const Value& condition, const Value& if_true, const Value& if_false) {
  return detail::select(condition, if_true, as(type_of(if_true), if_false), {});
}

Value without_nan(const Value& value) {
  return is_floating(type_of(value)) ? choose(compute(Op::equal, value, value), value, integer(7)) : value;
}

Value tamed(Type type, const Value& value) {
  const Type whole = is_unsigned(type) ? Type::u32 : Type::i32;
  return as(type, compute(Op::remainder, as(whole, value), integer(tame_limit)));
}

Value tame_field(Dice& dice, const Thing& xs, Type type) {
  const Value field = dice.one_of(xs.fields);
  return xs.is_tame && !is_unsigned(type) ? as(type, field) : tamed(type, field);
}

Value blend(Type type, Fields values) {
  Value total = as(type, values[0]);
  for (const Value& value : values.subspan(1))
    total = compute(type == Type::boolean ? Op::bit_xor : Op::add, total, value);
  return total;
}

Thing subject(Writer& writer, Dice& dice) {
  const bool is_unusual = dice.one_in(7) && writer.place() != Level::plain;
  Dice own = dice.fork();
  if ((writer.place() == Level::outside) == is_unusual) {
    if (Made scalar = writer.pick(own, [](const Thing& x) { return x.rank() == 0; })) return *scalar;
  }
  return writer.array(own);
}

Value operand(Writer& writer, Dice& dice, const Extents& shape, Type type) {
  Dice own = dice.fork();
  const bool wants_array = !own.one_in(4);
  const Word word = any_word(own, type);
  Made found;
  if (!own.one_in(5)) {
    if (wants_array && !shape.empty()) found = writer.pick(own, [&](const Thing& xs) { return xs.shape == shape; });
    if (!found) found = writer.pick(own, [](const Thing& x) { return x.rank() == 0; });
  }
  if (found) return as(type, own.one_of(found->fields));
  writer.note(detail::ir::to_string(type, word));
  return trace::literal(type, word);
}

Value condition(Writer& writer, Dice& dice, const Extents& shape) {
  Value x = operand(writer, dice, shape, any_type(dice));
  if (type_of(x) == Type::boolean) return x;
  if (dice.one_in(2)) return compute(Op::less, x, operand(writer, dice, shape, type_of(x)));
  return compute(dice.one_of({Op::equal, Op::not_equal}), compute(Op::bit_and, as(Type::i32, x), integer(3)),
                 integer(1));
}

Value index_below(Writer& writer, Dice& dice, const Extents& shape, const Value& limit) {
  const Value x = operand(writer, dice, shape, Type::i64);
  if (dice.one_in(3))
    return compute(Op::min, compute(Op::max, x, integer(0)), compute(Op::subtract, limit, integer(1)));
  return compute(Op::floor_mod, x, limit);
}

Value any_targets(Writer& writer, Dice& dice, const Thing& xs, const Value& extent) {
  const Value x = compute(Op::add, as(Type::i64, dice.one_of(xs.fields)), operand(writer, dice, xs.shape, Type::i64));
  const Value place = compute(Op::floor_mod, x, compute(Op::add, extent, integer(1)));
  const Value target = detail::select(compute(Op::equal, place, integer(0)), integer(skip),
                                      compute(Op::subtract, place, integer(1)), {});
  return as(dice.one_of({Type::i32, Type::i64}), target);
}

Values any_keys(Dice& dice, const Thing& xs) {
  const Value key = dice.one_of(xs.fields);
  const Value coarse = compute(Op::shift_right, as(any_type(dice, Domain::integer), key), integer(dice.between(0, 5)));
  return dice.one_of({Values{key}, Values{key}, Values{coarse}, Values{coarse, key}});
}

std::int64_t any_axis(Writer& writer, Dice& dice, std::size_t rank) {
  const auto axis = static_cast<std::int64_t>(dice.below(rank));
  writer.note(fmt::format("axis {}", axis));
  return axis;
}

std::vector<std::int64_t> any_axes(Writer& writer, Dice& dice, std::size_t rank) {
  std::vector<std::int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  axes = dice.shuffled(axes);
  axes.resize(1 + dice.below(rank));
  writer.note(fmt::format("axes {}", fmt::join(axes, ",")));
  return axes;
}

Values tabulate(const Writer& writer, Fields extents, detail::Callback element) {
  return extents.empty() ? element({}) : detail::generate(extents, element, writer.at());
}

Values spread_like(const Thing& model, Fields fields) {
  if (model.rank() == 0) return joined(fields);
  Values all = detail::spread(joined(Values{model.fields[0]}, fields), {});
  all.erase(all.begin());
  return all;
}

Thing with_elements(Writer& writer, Dice& dice, Thing array) {
  Dice own = dice.fork();
  if (std::ranges::all_of(array.shape, &Extent::has_elements)) return array;
  // A shape that is known and not empty shows later steps that they may index it.
  Values lacking;
  std::vector<detail::AxisSlice> kept;
  const Values extents = extents_of(array);
  for (std::size_t k = 0; k < array.rank(); ++k) {
    Extent& extent = array.shape[k];
    if (!extent.has_elements()) extent = {own.between(1, std::max<std::int64_t>(extent.most, 1))};
    lacking.push_back(compute(Op::max, compute(Op::subtract, integer(extent.most), extents[k]), integer(0)));
    kept.push_back({detail::AxisSlice::Kind::range, integer(0), integer(extent.most), integer(1)});
  }
  const detail::Edge ones{detail::Edge::Kind::constant,
                          collect(array.fields, [](const Value& field) { return literal(type_of(field), 1); })};
  const Values padded = detail::pad(array.fields, Values(array.rank(), integer(0)), lacking, ones, writer.at());
  array.fields = detail::slice(padded, kept, writer.at());
  writer.note("padded");
  return array;
}

Thing flattened(Dice& dice, const Thing& array) {
  Extent length{1, dice.bits()};
  if (array.rank() == 1) return array;
  for (const Extent& extent : array.shape) length.most *= extent.most;
  if (std::ranges::all_of(array.shape, &Extent::is_known)) length.unknown = 0;
  return {detail::flatten(array.fields, {}), {length}, array.is_tame};
}

Extents common_part(Dice& dice, const Extents& a, const Extents& b) {
  Dice own = dice.fork();
  Extents shape = a;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (a[k] != b[k]) shape[k] = {std::min(a[k].most, b[k].most), a[k].is_known() && b[k].is_known() ? 0 : own.bits()};
  }
  return shape;
}

Values varied_extents(Writer& writer, Dice& dice, Extents& shape) {
  Values extents;
  for (Extent& extent : shape) {
    Dice own = dice.fork();
    if (own.one_in(writer.place() == Level::outside ? 8 : 3)) extent.unknown = own.id();
    extents.push_back(extent.is_known() ? integer(extent.most)
                                        : index_below(writer, own, {}, integer(extent.most + 1)));
  }
  return extents;
}

Values function(Writer& writer, Dice dice, const Extents& space, Fields arguments, std::span<const Type> types,
                Level place) {
  return writer.enter(place, volume(space), [&] {
    Dice names = dice.fork();
    Dice steps = dice.fork();
    for (const Value& argument : arguments) writer.add(names, "argument", {{argument}});
    writer.write_steps(steps, dice.one_of({0, 1, 2, 3, 4, 6}));

    // All that is left over goes into the results, so that no step is wasted.
    Values loose;
    if (place != Level::plain) {
      for (const Thing& xs : writer.take_unused([&](const Thing& x) { return x.rank() > 0; }))
        extend(loose, detail::reduce(detail::Reduction::sum, Values{as(Type::i32, xs.fields[0])}, {}, writer.at()));
    }
    for (const Thing& x : writer.take_unused([](const Thing& x) { return x.rank() == 0; })) extend(loose, x.fields);
    const std::size_t width = types.empty() ? dice.one_of<std::size_t>({1, 1, 1, 1, 2, 3}) : types.size();
    while (loose.size() < width) loose.push_back(operand(writer, dice, {}, any_type(dice)));

    std::vector<Values> shares(width);
    for (std::size_t k = 0; k < loose.size(); ++k) shares[k % width].push_back(loose[k]);
    Values results;
    for (const Values& share : shares)
      results.push_back(blend(types.empty() ? type_of(share[0]) : types[results.size()], share));
    return results;
  });
}

}  // namespace keel::test::generator
