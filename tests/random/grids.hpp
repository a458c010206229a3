// What the recipes for stencils, their other spellings and time loops share.
#pragma once

#include "random/operands.hpp"

namespace keel::test::generator {

using detail::AxisSlice;
using detail::Edge;

Edge any_edge(Writer& writer, Dice& dice, const Thing& xs);

/// The element at any index of an array that is not empty, with the boundary's rule written out.
Values element_at(const Thing& xs, const Edge& edge, Fields wanted, detail::Location at);

/// Of up to three axes, and at times large enough for tiles with an interior.
Thing any_grid(Writer& writer, Dice& dice, std::int64_t rounds);

AxisSlice range(const Value& begin, const Value& end);

/// A function of some neighbours of each element, in any spelling. The shape is known and not empty.
Thing of_neighbours(Writer& writer, Dice& dice, const Thing& xs, std::span<const Type> types);

}  // namespace keel::test::generator
