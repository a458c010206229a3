#include "plan/kernel.hpp"

#include <algorithm>
#include <array>

namespace keel::detail::plan {

std::vector<const ir::Function*> Kernel::functions() const {
  std::vector<const ir::Function*> all{produce.function.get()};
  if (combine) all.push_back(combine.get());
  if (consume) all.push_back(consume->function.get());
  if (const auto* stencil = std::get_if<StencilSkeleton>(&skeleton)) all.push_back(stencil->interior.function.get());
  if (const auto* fold = std::get_if<SegmentedFoldSkeleton>(&skeleton))
    all.push_back(fold->check_offsets.function.get());
  if (const auto* sweep = std::get_if<SweepSkeleton>(&skeleton)) {
    for (const SweepSkeleton::Phase& phase : sweep->phases)
      all.insert(all.end(), {phase.edge.function.get(), phase.interior.function.get()});
  }
  return all;
}

bool Kernel::may_fail() const { return std::ranges::any_of(functions(), &ir::Function::may_fail); }
bool Kernel::has_loop() const { return std::ranges::any_of(functions(), &ir::Function::has_loop); }

std::string_view Kernel::name() const {
  static constexpr std::array<std::string_view, std::variant_size_v<Skeleton>> names{
      "map",     "stencil", "nested", "fold", "segmented fold", "scan",
      "permute", "sort",    "filter", "rows", "sweep",          "siblings"};
  return names[skeleton.index()];
}

}  // namespace keel::detail::plan
