// Rewrites nested folds so that one thread runs several of them in one loop, and loads what they share just once.
#pragma once

#include "plan/kernel.hpp"
#include "tuning/sizes.hpp"

namespace keel::detail::plan {

/// Jams the folds that hold other folds, as in a search for the nearest centre, and sets `NestedSkeleton::patch` where
/// the elements of a row and of a column share loads, as in a matrix product.
void tile_in_registers(Stage& produce, NestedSkeleton& skeleton, const tuning::Sizes& sizes);

}  // namespace keel::detail::plan
