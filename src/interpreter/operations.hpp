// The meaning of each array operation, on operands that are already computed.
#pragma once

#include <vector>

#include "interpreter/interpreter.hpp"

namespace keel::detail::interpreter {

/// The results of a node that is neither a parameter nor control.
std::vector<HostArray> compute(const ir::Node& node, const ir::Operands<HostArray>& operands);

std::int64_t integer_of(const HostArray& scalar);

}  // namespace keel::detail::interpreter
