// How a kernel's permutes update their targets.
#pragma once

#include "analysis/operators.hpp"
#include "plan/kernel.hpp"

namespace keel::detail::plan {

/// How a permute's fields are updated.
struct UpdateRule {
  bool is_atomic = false;   // If not, no two elements collide, or a value just replaces the old one.
  std::vector<Op> basic{};  // As in `OperatorTraits`.

  /// Whether each element adds 1 to one integer, so that a group's own counts fit 32 bits.
  bool counts = false;
};

/// A `float` that takes at most this many additions of one sign stays within a relative 1e-4, since each loses at most
/// 2^-24 of it. A permute keeps longer sums in `double` bins, or keeps their rounding errors: see prelude/residuals.h.
inline constexpr std::int64_t max_plain_additions = 1536;

/// For each field of a permute or of siblings' permutes, whether it is a `float` that colliding elements add to.
std::vector<bool> float_sums(const Kernel& kernel);

/// The type of each of those fields in a private copy of the targets.
std::vector<Type> bin_types(const Kernel& kernel);

UpdateRule update_rule(const Kernel& kernel);

/// Those of a permute or of siblings. A lone one has no `extents`.
std::vector<SiblingSkeleton::Part> permutes_of(const Kernel& kernel);

}  // namespace keel::detail::plan
