// The JSON in a saved program: all of it but the elements of captured arrays.
#pragma once

#include <string>
#include <string_view>

#include "ir/graph.hpp"
#include "keel/detail/signature.hpp"

namespace keel::detail {

struct ProgramText {
  /// A number, or else an array of so many bytes.
  struct Captured {
    bool is_array = false;
    ir::Word word = 0;
  };

  Signature signature;
  ir::Graph graph;
  std::vector<Captured> captured;
};

std::string to_json(ProgramText program);

/// Throws a `Bug` that names the first fault. The functions of the graph have been verified, and the rest has not.
ProgramText from_json(std::string_view text);

}  // namespace keel::detail
