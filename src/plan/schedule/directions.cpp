// When a kernel ends, the last parts of its arrays are still in the GPU's cache. So a map or a fold that reads any of
// them next starts at the end, and the kernel after that at the start again. No result depends on the order of groups.
#include <algorithm>

#include "plan/passes.hpp"

namespace keel::detail::plan {
namespace {

bool shares_buffer(const Kernel& earlier, const Kernel& kernel) {
  return std::ranges::any_of(kernel.arguments, [&](const Argument& argument) {
    return argument.role == Argument::Role::read &&
           std::ranges::count(earlier.arguments, argument.slot, &Argument::slot) > 0;
  });
}

}  // namespace

void alternate_directions(Plan& plan) {
  for (const Block& block : plan.blocks) {
    const Kernel* earlier = nullptr;
    for (const Step& step : block.steps) {
      const auto* launch = std::get_if<Launch>(&step.action);
      if (launch == nullptr || plan.kernels[launch->kernel].produce.space.empty()) continue;
      Kernel& kernel = plan.kernels[launch->kernel];
      const bool takes_any_order =
          std::holds_alternative<MapSkeleton>(kernel.skeleton) || std::holds_alternative<FoldSkeleton>(kernel.skeleton);
      kernel.goes_backwards =
          takes_any_order && earlier != nullptr && !earlier->goes_backwards && shares_buffer(*earlier, kernel);
      earlier = &kernel;
    }
  }
}

}  // namespace keel::detail::plan
