// Lets one thread run several nested folds in one loop, and load what they share just once.
#pragma once

#include "plan/kernel.hpp"
#include "tuning/options.hpp"

namespace keel::detail::plan {

/// Jams the folds that hold other folds, as in a search for the nearest centre.
void jam_folds(Stage& produce, const tuning::Options& options);

/// A thread's *patch* has so many columns of the last two axes.
inline constexpr int patch_columns = 4;

/// The rows of a patch, where the elements of a row and of a column share loads, as in a matrix product. Else 0.
int patch_rows_for(const Stage& produce, const tuning::Options& options);

}  // namespace keel::detail::plan
