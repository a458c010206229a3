#include "backend/nesting.hpp"

#include <algorithm>

#include "support/host_memory.hpp"

namespace keel::detail::backend {

NestingThresholds::NestingThresholds(const plan::Options& options, std::int64_t usual_outer)
    : outer(options.size("nested_outer", usual_outer)), inner(options.size("nested_inner", 64)) {
  if (options.forces("nested", "thread")) outer = 0, inner = max_elements;
  if (options.forces("nested", "group")) outer = max_elements, inner = 0;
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
