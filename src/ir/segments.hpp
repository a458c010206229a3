// What makes the offsets of segments valid. Every way of running a segmented operation checks them with this.
#pragma once

#include "ir/builder.hpp"

namespace keel::detail::ir {

/// The token of a check on `offset`, number `k` of `count + 1`, which follows `previous` (itself, if it is the first)
/// and cuts an axis of `extent`. All are `int64`.
Id check_offset(Builder& builder, Id k, Id previous, Id offset, Id count, Id extent, bool allow_empty, Location source);

}  // namespace keel::detail::ir
