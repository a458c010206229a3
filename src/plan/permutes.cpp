#include "plan/permutes.hpp"

namespace keel::detail::plan {

std::vector<bool> float_sums(const Kernel& kernel) {
  std::vector<bool> sums;
  for (const Permute* part : kernel.permutes()) {
    for (std::size_t k = 0; k < part->targets.size(); ++k)
      sums.push_back(kernel.combine && part->collides && analysis::is_float_sum(*kernel.combine, sums.size()));
  }
  return sums;
}

std::vector<Type> bin_types(const Kernel& kernel) {
  const std::vector<bool> sums = float_sums(kernel);
  std::vector<Type> types;
  for (const Permute* part : kernel.permutes()) {
    for (std::size_t k = 0; k < part->targets.size(); ++k)
      types.push_back(part->counts ? Type::u32 : sums[types.size()] ? Type::f64 : kernel.value_types[types.size()]);
  }
  return types;
}

}  // namespace keel::detail::plan
