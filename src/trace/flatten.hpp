// Turns the terms that some results need into a graph.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "trace/term.hpp"

namespace keel::detail::trace {

/// A number on the host, or the elements of an array.
using Argument = std::variant<ir::Word, std::shared_ptr<runtime::Storage>>;

struct Flattened {
  ir::Graph graph;

  /// For the parameters after the declared ones: the stored arrays and varying constants that the terms hold.
  std::vector<Argument> arguments;
};

/// A declared parameter of a compiled function.
struct Declared {
  Value value;
  bool on_host = false;
};

Flattened flatten(Fields results, std::span<const Declared> parameters = {});

}  // namespace keel::detail::trace
