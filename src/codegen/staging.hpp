// Finds what all elements of a kernel read alike in their nested folds, as all bodies read each other's positions.
//
// A group of threads can load that once, a tile at a time, into shared memory.
#pragma once

#include <map>

#include "ir/function.hpp"

namespace keel::detail::codegen {

struct Staging {
  /// The instructions of the fold's first region that are the same for all elements, in order.
  ir::Ids common;
  /// Those of them that are worth staging.
  ir::Ids loads;
};

/// By fold. Only one that all threads reach, with one length, can wait at barriers. The first `common` parameters
/// of the function are the same for all threads.
std::map<ir::Id, Staging> find_staging(const ir::Function& function, std::size_t common);

/// `Staged`, which has a tile for each of those loads.
std::string declare_staged(const ir::Function& function, std::size_t common);

/// How many elements of its folds to stage at a time, or 0 if there is nothing to stage.
std::int64_t staging_tile_length(const ir::Function& function, std::size_t common);

}  // namespace keel::detail::codegen
