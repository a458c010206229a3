// What decides between the two versions of a kernel with nested folds.
#pragma once

#include <optional>

#include "plan/options.hpp"
#include "runtime/device.hpp"

namespace keel::detail::backend {

// A group shares each element's folds if the elements are fewer than the one, and the folds as long as the other.
std::int64_t most_sharing_elements(const plan::Options& options, std::int64_t usual);
std::int64_t least_shared_length(const plan::Options& options);

/// Nothing if only the kernel knows.
std::optional<std::int64_t> longest_fold(const plan::NestedSkeleton& skeleton, const runtime::Invocation& invocation);

}  // namespace keel::detail::backend
