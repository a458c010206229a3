#include "backend/nesting.hpp"

#include <algorithm>

#include "support/host_memory.hpp"

namespace keel::detail::backend {

std::int64_t max_sharing_elements(const tuning::Options& options, std::int64_t usual) {
  if (options.forces("nested", "thread")) return 0;
  return options.forces("nested", "group") ? max_elements : options.sizes.get("nested.most_elements", usual);
}

std::int64_t min_shared_length(const tuning::Options& options) {
  if (options.forces("nested", "group")) return 0;
  return options.forces("nested", "thread") ? max_elements : options.sizes.get("nested.least_length", 64);
}

std::optional<std::int64_t> longest_fold(const plan::NestedSkeleton& skeleton, const runtime::Invocation& invocation) {
  if (skeleton.lengths_vary) return std::nullopt;
  std::int64_t longest = skeleton.fixed_length;
  for (const ir::Id argument : skeleton.length_arguments) {
    longest = std::max(longest, ir::from_word<std::int64_t>(invocation.arguments[argument].word));
  }
  return longest;
}

}  // namespace keel::detail::backend
