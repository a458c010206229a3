// The reference interpreter: the definition of what a graph means.
//
// It computes every node in full, one element at a time, in host memory. It shares neither fusion nor code generation
// with the back ends, so it cannot agree with their bugs.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ir/graph.hpp"

namespace keel::detail::interpreter {

struct HostArray {
  Type type = Type::boolean;
  std::vector<std::int64_t> shape;
  std::shared_ptr<const void> data;
};

/// The results of `graph`, given the elements of each of its parameters.
std::vector<HostArray> interpret(const ir::Graph& graph, const std::vector<std::shared_ptr<const void>>& arguments);

}  // namespace keel::detail::interpreter
