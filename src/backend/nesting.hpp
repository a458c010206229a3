// What decides between the two versions of a kernel with nested folds.
#pragma once

#include <optional>

#include "runtime/device.hpp"
#include "tuning/options.hpp"

namespace keel::detail::backend {

// A group shares each element's folds if the elements are fewer than the one, and the folds as long as the other.
std::int64_t max_sharing_elements(const tuning::Options& options, std::int64_t usual);
std::int64_t min_shared_length(const tuning::Options& options);

/// Nothing if only the kernel knows.
std::optional<std::int64_t> longest_fold(const plan::NestedSkeleton& skeleton, const runtime::Invocation& invocation);

}  // namespace keel::detail::backend
