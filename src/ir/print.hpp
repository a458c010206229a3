// Scalar functions and graphs as text, for people.
#pragma once

#include <string>
#include <string_view>

#include "ir/graph.hpp"

namespace keel::detail::ir {

std::string to_string(const Function& function, int indent = 0);
std::string to_string(const Graph& graph);

/// A word or two for what a node does, such as `fold` or `multiply`.
std::string_view name_of(const Node& node);

}  // namespace keel::detail::ir
