// How a kernel's permutes update their targets.
#pragma once

#include "analysis/operators.hpp"
#include "plan/kernel.hpp"

namespace keel::detail::plan {

/// A `float` that takes at most this many additions of one sign stays within a relative 1e-4, since each loses at most
/// 2^-24 of it. A permute keeps longer sums in `double` bins, or keeps their rounding errors: see prelude/residuals.h.
inline constexpr std::int64_t max_plain_additions = 1536;

/// For each field of a kernel's permutes, whether it is a `float` that colliding elements add to.
std::vector<bool> float_sums(const Kernel& kernel);

/// The type of each of those fields in a private copy of the targets.
std::vector<Type> bin_types(const Kernel& kernel);

/// False if no two elements collide, or if a value just replaces the old one.
inline bool updates_atomically(const Kernel& kernel) { return kernel.combine && kernel.permutes()[0]->collides; }

}  // namespace keel::detail::plan
