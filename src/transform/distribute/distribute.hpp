// The pass that turns a program into what each of several ranks runs: local work, and exchanges between them.
//
// An array is either whole on every rank, or split in blocks of rows along its first axis. Scalars are whole, and
// global extents stay as they were, with all checks on them. All ranks get the same graph, which takes their number as
// a parameter, so they meet at the same exchanges.
#pragma once

#include <compare>
#include <span>
#include <vector>

#include "ir/graph.hpp"
#include "tuning/options.hpp"

namespace keel::detail::distribute {

/// How an argument or a result lies among the ranks.
struct Form {
  enum class Kind : std::uint8_t { whole, even, uneven };
  Kind kind = Kind::whole;
  std::size_t table = 0;  // Uneven arguments that are split alike have the same. They are counted from 0.

  friend auto operator<=>(const Form&, const Form&) = default;
};

struct Local {
  /// After the program's own parameters it takes the rank, the number of ranks, and for each table the first of the
  /// rank's rows and their number. After its results it gives the number of all rows for each that is split.
  ir::Graph graph;
  std::vector<Form> results;
};

Local distribute(const ir::Graph& graph, std::span<const Form> parameters, const tuning::Options& options);

}  // namespace keel::detail::distribute
