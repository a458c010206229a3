#include "backend/gpu/bins.hpp"

#include "plan/permutes.hpp"

namespace keel::detail::gpu {

std::int64_t bin_bytes(const Job& job) {
  const bool lacks_doubles =
      !job.device.limits().has_wide_numbers && std::ranges::count(plan::float_sums(job.kernel), true) > 0;
  if (job.kernel.permutes()[0]->basic.empty() || lacks_doubles || job.runtime.options().forces("permute", "atomic"))
    return 0;
  std::int64_t bytes = 0;
  for (const Type type : plan::bin_types(job.kernel)) bytes += size_of(type);
  return bytes;
}

Variant::Recipe with_bins(const Job& job, std::int64_t bins, Variant::Recipe recipe) {
  recipe.files.insert(recipe.files.begin(), {"prelude/residuals.h", "block/update.h"});
  recipe.constants.emplace_back("PRIVATE_BINS", bins);
  recipe.large_shared_bytes = bins * bin_bytes(job);
  return recipe;
}

}  // namespace keel::detail::gpu
