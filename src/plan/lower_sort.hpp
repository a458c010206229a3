// Writes any sort with the one that devices have: a radix sort of a sequence of keys, with at most one value each.
//
// Such a `Sort` node has keys and values of 4 or 8 bytes, and no NaN but the plain one. Its extra says how many of
// the keys' low bits can differ.
#pragma once

#include "plan/rewrite.hpp"

namespace keel::detail::plan {

ir::Refs lower_sort(Rewriter& rewriter, const ir::Node& node);

/// The positions of `int64` keys in sorted order. The keys lie from -1 to below `bound`.
ir::Ref order_of_small_keys(Rewriter& rewriter, ir::Ref keys, ir::Ref bound);

}  // namespace keel::detail::plan
