// Recipes that look beyond the edges of arrays: padding, samples, stencils, and their chains and loops.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "random/grids.hpp"

namespace keel::test::generator {
namespace {

Made pad(Writer& writer, Dice& dice) {
  Thing xs = writer.array(dice);
  const Edge edge = any_edge(writer, dice, xs);
  if (edge.kind < Edge::Kind::constant || edge.kind == Edge::Kind::per_axis) xs = with_elements(writer, dice, xs);
  Values before, after;
  Extents shape = xs.shape;
  for (Extent& extent : shape) {
    const std::int64_t left = dice.one_of({0, 1, 2, 9}), right = dice.one_of({0, 1, 3, 14});
    before.push_back(integer(left));
    after.push_back(integer(right));
    extent = {extent.most + left + right, extent.is_known() ? 0 : mix(extent.unknown, dice.id())};
  }
  if (volume(shape) > writer.room()) return std::nullopt;
  return Thing{detail::pad(xs.fields, before, after, edge, writer.at()), shape};
}

Made sample(Writer& writer, Dice& dice) {
  const Thing xs = with_elements(writer, dice, writer.array(dice));
  const Edge edge = any_edge(writer, dice, xs);
  const Thing places = subject(writer, dice);
  const Values indices = spread_like(places, collect(xs.shape, [&](Extent) {
                                       const Value i = dice.one_in(2) ? dice.one_of(places.fields)
                                                                      : operand(writer, dice, places.shape, Type::i64);
                                       return dice.one_in(2) ? as(Type::i64, i) : tamed(Type::i64, i);
                                     }));
  const auto element = [&](Fields index) {
    return writer.writes_definitions() ? element_at(xs, edge, index, writer.at())
                                       : detail::sample(xs.fields, edge, index, writer.at());
  };
  return Thing{places.rank() == 0 ? element(indices) : detail::map(std::array{Fields(indices)}, element, writer.at()),
               places.shape};
}

/// Of one or two arrays. With no `types`, any.
Thing stencil_of(Writer& writer, Dice& dice, const std::vector<Thing>& arrays, std::span<const Type> types,
                 Level place) {
  const Extents shape = common_part(dice, arrays[0].shape, arrays.back().shape);
  const auto input = [&](const Thing& xs) {
    return detail::StencilTrace::Input{xs.fields, any_edge(writer, dice, xs)};
  };
  detail::StencilTrace trace(collect(arrays, input), writer.at());
  const std::int64_t reach = place == Level::plain ? dice.one_of({1, 1, 1, 2, 4}) : dice.one_of({1, 1, 2, 5, 40});
  const auto f = [&](Fields) {
    Values arguments = dice.one_in(4) ? trace.index() : Values{};
    for (std::size_t k = 0, taps = arrays.size() + dice.below(4); k < taps; ++k) {
      const auto offsets = collect(shape, [&](Extent) { return dice.one_in(3) ? 0 : dice.between(-reach, reach); });
      writer.note(fmt::format("({})", fmt::join(offsets, ",")));
      arguments.push_back(dice.one_of(trace.read(k % arrays.size(), offsets)));
    }
    return function(writer, dice.fork(), shape, arguments, types, place);
  };
  return {trace.run(f), shape};
}

Made stencil(Writer& writer, Dice& dice) {
  std::vector<Thing> arrays{writer.array(dice)};
  if (dice.one_in(3)) arrays.push_back(writer.array(dice, arrays[0].rank(), arrays[0].rank()));
  return stencil_of(writer, dice, arrays, {}, dice.one_of({Level::inside, Level::plain}));
}

/// Stencils of each other and of an unchanging array, which end with the types of `xs`.
Thing chain_from(Writer& writer, Dice dice, const Thing& xs, const Thing& fixed) {
  Thing latest = xs;
  for (std::int64_t left = dice.between(1, 3); left > 0; --left) {
    std::optional<Dice> own = left == 1 ? dice.fork() : writer.part(dice);
    if (!own) continue;
    std::vector<Thing> arrays{latest};
    if (own->one_in(3)) arrays.push_back(own->one_in(2) ? fixed : xs);
    latest = stencil_of(writer, *own, arrays, left == 1 ? types_of(xs.fields) : std::vector<Type>{}, Level::plain);
  }
  return latest;
}

Made stencil_chain(Writer& writer, Dice& dice) {
  const Thing xs = any_grid(writer, dice, 1);
  return chain_from(writer, dice.fork(), xs, xs);
}

Made stencil_loop(Writer& writer, Dice& dice) {
  const std::int64_t wanted = dice.one_of({0, 1, 2, 3, 5, 8, 9, 13});
  const Thing xs = any_grid(writer, dice, wanted);
  const std::int64_t rounds = std::min(wanted, 2 * writer.room() / volume(xs.shape));
  writer.note(fmt::format("{} rounds", rounds));
  const Thing fixed{spread_like(xs, Values{operand(writer, dice, xs.shape, any_type(dice))}), xs.shape};
  // As in a wave equation, the state may also hold the grid of the round before.
  const std::size_t width = xs.fields.size(), grids = dice.one_in(3) ? 2 : 1;
  const auto body = [&](Fields state) {
    return writer.enter(Level::outside, rounds, [&] {
      if (dice.one_in(3)) writer.add(dice, "round", {{state[0]}});
      const Thing now{joined(state.subspan(1, width)), xs.shape};
      const Thing other = grids == 2 ? Thing{joined(state.last(width)), xs.shape} : fixed;
      return joined(chain_from(writer, dice.fork(), now, other).fields, grids == 2 ? now.fields : Values{});
    });
  };
  const Values start = grids == 2 ? joined(xs.fields, xs.fields) : xs.fields;
  Values last =
      detail::for_loop(integer(2), integer(2 + rounds), start, {std::vector(grids, width), true}, body, writer.at());
  last.resize(width);
  return Thing{last, xs.shape};
}

}  // namespace

Recipes stencil_recipes() {
  return {{"pad", pad, {4, 1, 0}},
          {"sample", sample, {3, 3, 0}},
          {"stencil", stencil, {12, 0, 0}},
          {"stencil chain", stencil_chain, {4, 0, 0}},
          {"stencil loop", stencil_loop, {7, 0, 0}}};
}

}  // namespace keel::test::generator
