#include "plan/kernel.hpp"
#include "plan/tiles/program.hpp"
#include "support/utility.hpp"

#include <algorithm>
#include <array>

namespace keel::detail::plan {

bool LibraryCall::destroys_input() const {
  const auto* transform = std::get_if<ir::InterleavedFourier>(&routine);
  return transform != nullptr && transform->fourier.transform == Transform::to_real;
}

std::vector<const ir::Function*> Kernel::functions() const {
  std::vector<const ir::Function*> all{produce.function.get()};
  if (combine) all.push_back(combine.get());
  if (consume) all.push_back(consume->function.get());
  if (interior) all.push_back(interior->stage.function.get());
  if (interior && interior->mid_row)
    all.insert(all.end(), {interior->mid_row->function.get(), interior->row_ends->function.get()});
  if (const auto* fold = std::get_if<SegmentedFoldSkeleton>(&skeleton))
    all.push_back(fold->check_offsets.function.get());
  if (const auto* sweep = std::get_if<SweepSkeleton>(&skeleton)) {
    for (const SweepSkeleton::Phase& phase : sweep->phases) {
      for (const SweepSkeleton::Part& part : phase.parts)
        all.insert(all.end(), {part.edge.function.get(), part.interior.function.get()});
    }
    for (const SweepSkeleton::Record& record : sweep->records) all.push_back(record.stage.function.get());
  }
  if (const auto* tile = std::get_if<TileSkeleton>(&skeleton)) {
    for (const Kernel& step : tile->program->plan.kernels) extend(all, step.functions());
    for (const Block& block : tile->program->plan.blocks) {
      for (const Step& step : block.steps) {
        if (const auto* compute = std::get_if<Compute>(&step.action)) all.push_back(compute->function.get());
      }
    }
  }
  return all;
}

std::vector<const Permute*> Kernel::permutes() const {
  if (const auto* sweep = std::get_if<SweepSkeleton>(&skeleton))
    return collect(sweep->records, [](const SweepSkeleton::Record& record) { return &record.permute; });
  if (const auto* permute = std::get_if<PermuteSkeleton>(&skeleton))
    return collect(permute->parts, [](const Permute& part) { return &part; });
  return {};
}

bool Kernel::may_fail() const { return std::ranges::any_of(functions(), &ir::Function::may_fail); }
bool Kernel::has_loop() const {
  return std::holds_alternative<TileSkeleton>(skeleton) || std::ranges::any_of(functions(), &ir::Function::has_loop);
}

std::string_view Kernel::name() const {
  static constexpr std::array<std::string_view, std::variant_size_v<Skeleton>> names{
      "map", "nested", "fold", "segmented fold", "scan", "permute", "call", "filter", "sweep", "tile"};
  if (const auto* call = std::get_if<LibraryCall>(&skeleton)) return ir::name_of(call->routine);
  return interior && std::holds_alternative<MapSkeleton>(skeleton) ? "stencil" : names[skeleton.index()];
}

}  // namespace keel::detail::plan
