#include "backend/gpu/cells.hpp"

#include "plan/operators.hpp"

namespace keel::detail::gpu {

std::int64_t cell_bytes(const Job& job) {
  const std::vector<plan::SiblingSkeleton::Part> parts = plan::permutes_of(job.kernel);
  const bool lacks_doubles =
      !job.device.limits().has_wide_numbers && std::ranges::count(plan::float_sums(job.kernel), true) > 0;
  if (parts[0].basic.empty() || lacks_doubles || job.runtime.options().forces("permute", "atomic")) return 0;
  std::int64_t bytes = 0;
  for (const Type type : plan::cell_types(job.kernel)) bytes += size_of(type);
  return bytes;
}

Variant::Recipe with_cells(const Job& job, std::int64_t cells, Variant::Recipe recipe) {
  recipe.files.insert(recipe.files.begin(), {"prelude/residuals.h", "block/update.h"});
  recipe.constants.emplace_back("PRIVATE_CELLS", cells);
  recipe.large_shared_bytes = cells * cell_bytes(job);
  return recipe;
}

}  // namespace keel::detail::gpu
