// Writes any sort with the one that devices have: a `RadixSort` of a sequence of keys, with at most one value each.
//
// Its keys and values have 4 or 8 bytes, and there is no NaN but the plain one.
#pragma once

#include "analysis/assumptions.hpp"
#include "transform/rewrite.hpp"

namespace keel::detail::transform {

Refs lower_sort(ir::GraphBuilder& out, const ir::Node& node, analysis::Assumptions& assumptions);

/// The positions of `int64` keys in sorted order. The keys lie from -1 to below `bound`.
Ref order_of_small_keys(ir::GraphBuilder& out, Ref keys, Ref bound);

/// Writes each sort as a `WordSort`, whose keys are all different unless their elements are the same.
ir::Graph lower_sorts_for_teams(const ir::Graph& graph);

}  // namespace keel::detail::transform
