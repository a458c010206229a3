// What decides between the two versions of a kernel with nested folds.
#pragma once

#include <optional>

#include "plan/options.hpp"
#include "runtime/device.hpp"

namespace keel::detail::backend {

/// A group shares each element's folds if there are fewer than `outer` elements, and folds at least `inner` long.
struct NestingThresholds {
  NestingThresholds(const plan::Options& options, std::int64_t usual_outer);

  std::int64_t outer, inner;
};

/// Nothing if only the kernel knows.
std::optional<std::int64_t> longest_fold(const plan::NestedSkeleton& skeleton, const runtime::Invocation& invocation);

}  // namespace keel::detail::backend
