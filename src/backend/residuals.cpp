#include "backend/residuals.hpp"

#include <algorithm>

#include "plan/permutes.hpp"

namespace keel::detail::backend {

ResidualMaker::ResidualMaker(const plan::Kernel& kernel, runtime::Runtime& runtime)
    : runtime_(runtime), source_(kernel.source), sums_(std::ranges::count(plan::float_sums(kernel), true)) {}

Residuals ResidualMaker::make(std::int64_t size, std::int64_t targets, std::int64_t additions) const {
  const std::int64_t sums = additions > plan::max_plain_additions ? sums_ : 0;
  // A table is at most half full, and its keys have 32 bits.
  const std::int64_t slots = targets / 4 > size && targets * sums < UINT32_MAX ? 2 * size * sums : 0;
  const std::int64_t bytes = 4 * (slots > 0 ? 2 * slots : targets * sums);
  runtime::BufferPtr words = runtime_.pool().allocate(bytes, source_);
  runtime_.clear(words->address(), bytes);
  return {std::move(words), slots};
}

}  // namespace keel::detail::backend
