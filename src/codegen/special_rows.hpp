// Takes the tests for single rows or planes, as of a point source, out of a stage's code for the interior.
//
// A CPU's compiler would repeat them for each element of a vectorised loop. Those rows count as near an edge instead.
#pragma once

#include <set>
#include <string>

#include "plan/kernel.hpp"

namespace keel::detail::codegen {

class SpecialRows {
 public:
  /// The stage for all other rows.
  plan::Stage without(plan::Stage stage);

  /// Defines `is_special_row(args, c)`, which holds for the coordinates of the rows that were taken out.
  [[nodiscard]] std::string declaration() const;

 private:
  std::set<std::string> tests_{"false"};
};

}  // namespace keel::detail::codegen
