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

Values by_indices(const Thing& xs, const Offsets& offsets, const Edge& edge, bool samples, detail::Location at) {
  const auto element = [&](Fields centre) {
    Values wanted;
    for (const Value& i : centre) wanted.push_back(compute(Op::add, i, integer(offsets[wanted.size()])));
    return samples ? detail::sample(xs.fields, edge, wanted, at) : element_at(xs, edge, wanted, at);
  };
  return detail::generate(extents_of(xs), element, at);
}

/// Of one of the kinds up to `last`.
Edge edge_up_to(Edge::Kind last, Writer& writer, Dice dice, const Thing& xs) {
  constexpr std::array names{"clamp", "mirror", "wrap", "constant", "function", "per_axis"};
  Edge edge{static_cast<Edge::Kind>(dice.below(static_cast<std::size_t>(last) + 1))};
  writer.note(names[static_cast<std::size_t>(edge.kind)]);
  if (edge.kind == Edge::Kind::per_axis) {
    edge.axes = collect(xs.shape, [&](Extent) { return edge_up_to(Edge::Kind::constant, writer, dice.fork(), xs); });
    return edge;
  }
  if (edge.kind < Edge::Kind::constant) return edge;
  const Values outside =
      collect(xs.fields, [&](const Value& field) { return operand(writer, dice, {}, type_of(field)); });
  if (edge.kind == Edge::Kind::constant) return {edge.kind, outside};
  edge.function = [outside](Fields index) {
    const Values place{index[0], compute(Op::multiply, index.back(), integer(5))};
    return collect(outside, [&](const Value& x) { return blend(type_of(x), joined(place, Values{x})); });
  };
  return edge;
}

}  // namespace

Edge any_edge(Writer& writer, Dice& dice, const Thing& xs) {
  return edge_up_to(Edge::Kind::per_axis, writer, dice.fork(), xs);
}

Values element_at(const Thing& xs, const Edge& edge, Fields wanted, detail::Location at) {
  const auto rule = [&](std::size_t k) -> const Edge& { return edge.axes.empty() ? edge : edge.axes[k]; };
  Values index;
  for (const Value& extent : extents_of(xs))
    index.push_back(moved_inside(wanted[index.size()], extent, rule(index.size()).kind));
  Values fields = detail::read(xs.fields, index, at);
  // From the last axis, so that the first one's constant counts.
  for (std::size_t k = index.size(); k-- > 0;) {
    if (rule(k).kind < Edge::Kind::constant) continue;
    const Values outside = edge.function ? edge.function(wanted) : rule(k).constant;
    const Value is_inside = compute(Op::equal, wanted[k], index[k]);
    for (std::size_t j = 0; j < fields.size(); ++j) fields[j] = choose(is_inside, fields[j], outside[j]);
  }
  return fields;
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
    const std::size_t way = writer.spelling(dice, {"stencil", "pad", "indices", "roll or indices", "sample"});
    taps.push_back((way == 0                                    ? by_stencil(xs, offsets, edge, writer.at())
                    : way == 1                                  ? by_pad(xs, offsets, edge, writer.at())
                    : way == 3 && edge.kind == Edge::Kind::wrap ? by_roll(xs, offsets, writer.at())
                                                                : by_indices(xs, offsets, edge, way == 4, writer.at()))
                       .at(dice.below(xs.fields.size())));
  }
  const auto f = [&, own = dice.fork()](Fields x) { return function(writer, own, xs.shape, x, types, Level::plain); };
  return {detail::map(std::array{Fields(taps)}, f, writer.at()), xs.shape};
}

}  // namespace keel::test::generator
