#include "random/grids.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace keel::test::generator {
namespace {

using Offsets = std::vector<std::int64_t>;

Values by_stencil(const Thing& xs, const Offsets& offsets, const Edge& edge, detail::Location at) {
  detail::StencilTrace trace({{xs.fields, edge}}, at);
  return trace.run([&](Fields) { return trace.read(0, offsets); });
}

Values by_pad(const Thing& xs, const Offsets& offsets, const Edge& edge, detail::Location at) {
  const Values widths = collect(offsets, [](std::int64_t offset) { return integer(std::abs(offset)); });
  std::vector<AxisSlice> kept;
  for (const Value& extent : extents_of(xs)) {
    const Value first = integer(std::abs(offsets[kept.size()]) + offsets[kept.size()]);
    kept.push_back(range(first, compute(Op::add, extent, first)));
  }
  return detail::slice(detail::pad(xs.fields, widths, widths, edge, at), kept, at);
}

Values by_roll(const Thing& xs, const Offsets& offsets, detail::Location at) {
  Values fields = xs.fields;
  for (std::int64_t k = 0; k < std::ssize(offsets); ++k) fields = detail::roll(fields, integer(-offsets[k]), k, at);
  return fields;
}

Value moved_inside(const Value& i, const Value& extent, Edge::Kind kind) {
  const Value last = compute(Op::subtract, extent, integer(1));
  if (kind == Edge::Kind::wrap) return compute(Op::floor_mod, i, extent);
  if (kind != Edge::Kind::mirror) return compute(Op::min, compute(Op::max, i, integer(0)), last);
  const Value period = compute(Op::max, compute(Op::add, last, last), integer(1));
  const Value phase = compute(Op::floor_mod, i, period);
  return compute(Op::min, phase, compute(Op::subtract, period, phase));
}

Values by_indices(const Thing& xs, const Offsets& offsets, const Edge& edge, detail::Location at) {
  const Values extents = extents_of(xs);
  const auto element = [&](Fields centre) {
    Values wanted, index;
    Value is_inside = literal(Type::boolean, 1);
    for (std::size_t k = 0; k < centre.size(); ++k) {
      wanted.push_back(compute(Op::add, centre[k], integer(offsets[k])));
      index.push_back(moved_inside(wanted[k], extents[k], edge.kind));
      is_inside = compute(Op::bit_and, is_inside, compute(Op::equal, wanted[k], index[k]));
    }
    Values fields = detail::read(xs.fields, index, at);
    if (edge.kind < Edge::Kind::constant) return fields;
    const Values outside = edge.function ? edge.function(wanted) : edge.constant;
    for (std::size_t k = 0; k < fields.size(); ++k) fields[k] = choose(is_inside, fields[k], outside[k]);
    return fields;
  };
  return detail::generate(extents, element, at);
}

}  // namespace

Edge any_edge(Writer& writer, Dice& dice, const Thing& xs) {
  Dice own = dice.fork();
  constexpr std::array names{"clamp", "mirror", "wrap", "constant", "function"};
  Edge edge{static_cast<Edge::Kind>(own.below(names.size()))};
  writer.note(names[static_cast<std::size_t>(edge.kind)]);
  if (edge.kind < Edge::Kind::constant) return edge;
  const Values outside =
      collect(xs.fields, [&](const Value& field) { return operand(writer, own, {}, type_of(field)); });
  if (edge.kind == Edge::Kind::constant) return {edge.kind, outside};
  edge.function = [outside](Fields index) {
    const Values place{index[0], compute(Op::multiply, index.back(), integer(5))};
    return collect(outside, [&](const Value& x) { return blend(type_of(x), joined(place, Values{x})); });
  };
  return edge;
}

Thing any_grid(Writer& writer, Dice& dice, std::int64_t rounds) {
  const Thing found = writer.array(dice, 1, 3);
  const Extents shape =
      dice.one_of({Extents{{2100}}, Extents{{70}, {150}}, Extents{{37}, {260}}, Extents{{12}, {19}, {131}}});
  const bool is_new =
      dice.one_in(3) && volume(shape) * rounds <= std::min(writer.room() * 2, writer.longest() * rounds);
  return is_new ? writer.input(dice, shape) : found;
}

AxisSlice range(const Value& begin, const Value& end) { return {AxisSlice::Kind::range, begin, end, integer(1)}; }

Thing of_neighbours(Writer& writer, Dice& dice, const Thing& xs, std::span<const Type> types) {
  const Edge edge = any_edge(writer, dice, xs);
  const std::int64_t reach = dice.one_of({1, 1, 1, 2, 6});
  Values taps;
  for (std::int64_t count = dice.between(1, 3); count > 0; --count) {
    const Offsets offsets = collect(xs.shape, [&](Extent) { return dice.one_in(3) ? 0 : dice.between(-reach, reach); });
    writer.note(fmt::format("({})", fmt::join(offsets, ",")));
    const std::size_t way = writer.spelling(dice, {"stencil", "pad", "indices", "roll or indices"});
    taps.push_back((way == 0                                    ? by_stencil(xs, offsets, edge, writer.at())
                    : way == 1                                  ? by_pad(xs, offsets, edge, writer.at())
                    : way == 3 && edge.kind == Edge::Kind::wrap ? by_roll(xs, offsets, writer.at())
                                                                : by_indices(xs, offsets, edge, writer.at()))
                       .at(dice.below(xs.fields.size())));
  }
  const auto f = [&, own = dice.fork()](Fields x) { return function(writer, own, xs.shape, x, types, Level::plain); };
  return {detail::map(std::array{Fields(taps)}, f, writer.at()), xs.shape};
}

}  // namespace keel::test::generator
