// Checks the form that tracing gives a graph: that each number names something, and each node has its operands.
//
// It takes any graph at all, such as one from a file. What passes is safe to give to `verify`, which checks types.
#pragma once

#include "ir/graph.hpp"

namespace keel::detail::ir {

// These throw a `Bug`.
void verify_structure(const Function& function);
void verify_structure(const Graph& graph);

}  // namespace keel::detail::ir
