// Finds the rows that the elements of a kernel each read for themselves in their nested folds, as a point's coordinates
// are read for its distance to each centre.
//
// Neighbouring threads would load those a row apart, and perhaps many times. A group can instead load all its rows
// once, coalesced, into shared memory.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "plan/kernel.hpp"

namespace keel::detail::codegen {

struct OwnRows {
  /// The width of a row and the lengths of the folds, all `argument`s or `constant`s. A row is worth staging if the
  /// longest fold reads just all of it. Where a length comes from the state of a loop, only a launch can tell that.
  ir::Id width = 0;
  std::set<ir::Id> lengths{};

  /// The loads, by their buffer. Each reads the row at the element's flat index, along the fold it stands in.
  std::map<ir::Id, ir::Ids> loads{};
};

std::optional<OwnRows> find_own_rows(const plan::Stage& stage);

}  // namespace keel::detail::codegen
