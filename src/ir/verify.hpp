// Checks that a function or graph is well formed and well typed. A fault is reported as a bug in Keel.
#pragma once

#include "ir/graph.hpp"

namespace keel::detail::ir {

void verify(const Function& function);
void verify(const Graph& graph);

}  // namespace keel::detail::ir
