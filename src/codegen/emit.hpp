// Scalar functions as C statements, for every target.
//
// A failure tag is an `int`: 0, or the number of the check that failed. Values that cannot fail have none. Each
// check parks the values it would show, and the statement from `raise` writes those of the one that failed.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ir/function.hpp"

namespace keel::detail::codegen {

struct Code {
  std::string statements;
  std::vector<std::string> results;  // Expressions, valid after the statements.
  std::string failure;               // The tag of the results. Empty if they cannot fail.
  std::string raise;                 // Records the failure if there is one.
};

/// What the skeleton around a function provides.
struct Setting {
  /// The length from which a fold that can be vectorised keeps a total for each lane.
  std::optional<std::int64_t> lanes_from{};
  /// By argument: the expression for a load from it, given the indices.
  std::map<ir::Word, std::function<std::string(std::span<const std::string>)>> readers{};
  /// The arguments that lie in shared memory.
  std::set<ir::Word> on_chip{};
};

/// Computes `roots` from `parameters`, which are expressions. `given` has expressions for values that are already at
/// hand. The function's sites are numbered from `first_site`. Kernel arguments are read from `args`.
Code emit(const ir::Function& function, std::span<const std::string> parameters, std::span<const ir::Id> roots,
          std::size_t first_site = 0, const std::map<ir::Id, std::string>& given = {}, Setting setting = {});

}  // namespace keel::detail::codegen
