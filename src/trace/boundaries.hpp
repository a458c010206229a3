// Reading beyond the edges of an array.
#pragma once

#include "trace/library.hpp"

namespace keel::detail::trace {

/// The element at any index. Each axis whose rule repeats elements has some. Unless the array `may_be_empty`, the
/// nearest element is read beyond a constant edge and then not used, which is quicker than a branch.
Values element_or_edge(Fields array, const Edge& edge, Fields index, bool may_be_empty, Location source);

}  // namespace keel::detail::trace
