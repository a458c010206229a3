// The least and the greatest value that an integer can have, as formulas in the program's arguments.
//
// It is interval arithmetic, done by scalar code among the assumptions. A coordinate ranges below its extent and a
// loop's index between its bounds, so a check on an affine index comes down to one at the corners. The ends are
// `double`s, which hold every integer up to 2^53. A result that could wrap gets the whole range of its type.
#pragma once

#include <memory>
#include <unordered_map>

#include "analysis/accesses.hpp"
#include "analysis/assumptions.hpp"

namespace keel::detail::analysis {

/// A condition, and which way it is known to go.
struct Literal {
  ir::Id condition = 0;
  bool is_true = true;
  friend auto operator<=>(const Literal&, const Literal&) = default;
};

using Literals = std::vector<Literal>;

/// For each value of a function, the conditions of the selects and branches without which no result needs it.
std::vector<Literals> conditions_of_use(const ir::Function& function);

class Ranges {
 public:
  Ranges(const ir::Graph& graph, Assumptions& assumptions);

  /// Whether a condition in the function of a map holds for all its elements where the `given` ones do.
  bool proves(ir::Id map, ir::Id condition, const Literals& given);

  /// The least and the greatest value of an integer, or of any element of an array of them.
  struct Interval {
    ir::Scalar low, high;
  };

  Interval bounds_of(ir::Ref value) {
    steps_ = 0;
    return of(value);
  }

 private:
  class InFunction;

  /// What is known of the values of one map's function where no conditions are given.
  struct Known {
    Accesses accesses;
    std::unordered_map<ir::Id, Interval> intervals{};
  };

  Known& known_of(ir::Id map);
  Interval of(ir::Ref value);
  Interval of_type(Type type);
  Interval fitted(const Interval& exact, Type type);
  ir::Scalar is_always(ir::Ref condition, bool wanted);
  [[nodiscard]] bool is_exhausted() const;

  const ir::Graph& graph_;
  Assumptions& assumptions_;
  std::unordered_map<ir::Id, ir::Refs> bounds_;  // Of the index of a loop, or only the end for that of a nest.
  std::unordered_map<ir::Id, Known> known_;
  int depth_ = 0, steps_ = 0;
};

}  // namespace keel::detail::analysis
