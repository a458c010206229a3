// The meaning of each array operation, on operands that are already computed.
#pragma once

#include <functional>
#include <vector>

#include "interpreter/interpreter.hpp"

namespace keel::detail::interpreter {

using ValueOf = std::function<const HostArray&(ir::Ref)>;

/// The results of a node that is neither a parameter nor control.
std::vector<HostArray> compute(const ir::Node& node, const ValueOf& value_of);

std::int64_t integer_of(const HostArray& scalar);

}  // namespace keel::detail::interpreter
