#include "backend/gpu/stencils.hpp"

#include "analysis/operators.hpp"
#include "codegen/gpu_preamble.hpp"
#include "codegen/streams.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::gpu {
namespace {

/// Whether an element reads so many other planes that a thread should go from plane to plane, to find them in its
/// cache. A plane is the last two axes.
bool goes_through_planes(const plan::Kernel& kernel) {
  if (!kernel.interior || kernel.interior->margins.size() < 3) return false;
  const plan::Margins margins = kernel.interior->margins.rbegin()[2];
  return margins.before + margins.after >= 4;
}

Variant::Recipe recipe(const Job& job, bool has_aligned_rows) {
  Variant::Recipe made{
      .tiling = job.tuned("stencil", stencil_tiling(traffic_of(job.kernel, true), job.device.limits())),
      .files = {"skeleton/stencil.h"},
      .entries = {"stencil_columns"},
      .constants = {{"FOLDS", job.kernel.consume.has_value()},
                    {"HAS_STEPS", goes_through_planes(job.kernel)},
                    {"ALIGNED_ROWS", has_aligned_rows}},
      .hooks = codegen::stencil_hooks(job.kernel)};
  if (!job.kernel.consume) return made;
  made.files.insert(made.files.begin(), {"block/fold.h", "block/result.h", "skeleton/fold_finish.h"});
  made.entries.emplace_back("fold_partials");
  return made;
}

}  // namespace

std::optional<Stencil> Stencil::of(const Job& job) {
  const plan::Kernel& kernel = job.kernel;
  if (kernel.consume && (!kernel.consume->space.empty() ||
                         analysis::OperatorTraits(kernel.combine.get(), kernel.value_types.size()).basic.empty()))
    return std::nullopt;
  const bool has_wider_loads =
      codegen::needs_coordinates(kernel.produce) && codegen::gathered_bytes(kernel) == 0 &&
      codegen::streamed_sizes(kernel.produce, true).size() > codegen::streamed_sizes(kernel.produce, false).size();
  return kernel.interior || has_wider_loads ? std::optional(Stencil(job)) : std::nullopt;
}

Stencil::Stencil(const Job& job)
    : job_(job),
      variant_(job, recipe(job, false)),
      aligned_(job, recipe(job, true)),
      max_fold_groups_(job.kernel.consume ? job.groups("stencil", 32) : 0),
      max_steps_(goes_through_planes(job.kernel) ? job.size("stencil.tile_size", 4, tuning::powers_of_two(1, 32)) : 1) {
}

bool Stencil::has_aligned_rows(const runtime::Invocation& invocation) const {
  const int run = variant_.tiling().run;
  for (std::size_t k = 0; k < job_.kernel.arguments.size(); ++k) {
    const plan::Argument& argument = job_.kernel.arguments[k];
    const auto run_bytes = static_cast<ir::Word>(run) * size_of(argument.type);
    if (argument.role != plan::Argument::Role::scalar && invocation.arguments[k].word % run_bytes != 0) return false;
  }
  return invocation.space.back() % run == 0;
}

Stencil::Stacking Stencil::stacking(std::span<const std::int64_t> space, const Tiling& tiling) const {
  const std::int64_t size = element_count(space, {}), row = space.back();
  if (max_steps_ > 1) {
    // A thread takes several planes only while enough threads remain to fill the device.
    const std::int64_t plane = row * space[space.size() - 2];
    const std::int64_t wanted_threads = 2048 * std::int64_t{job_.device.limits().processors};
    const std::int64_t steps =
        std::min({max_steps_, size / plane / tiling.runs, size / (tiling.run * tiling.runs * wanted_threads)});
    if (steps > 1) return {plane / tiling.run, static_cast<std::int64_t>(std::bit_floor(static_cast<unsigned>(steps)))};
  }
  // Short rows share cache lines anyway, and too few rows leave nothing to stack.
  const bool stacks_rows = row >= 32 * std::int64_t{tiling.run} && size / row >= tiling.runs;
  return {stacks_rows ? row / tiling.run : 32, 1};
}

bool Stencil::run(const runtime::Invocation& invocation) {
  const std::int64_t size = element_count(invocation.space, {}), row = invocation.space.back();
  // Runs that cross a row's end or a margin are slow, and must be few.
  const plan::Margins margins = job_.kernel.interior ? job_.kernel.interior->margins.back() : plan::Margins{};
  if (size == 0 || row < (job_.kernel.interior ? 2 : 32) * (variant_.tiling().run + margins.before + margins.after))
    return false;

  Variant::Compiled& code = (has_aligned_rows(invocation) ? aligned_ : variant_).compiled(size);
  const Tiling& tiling = code.tiling();
  const auto [runs, steps] = stacking(invocation.space, tiling);
  const std::int64_t pitch = runs * tiling.run;
  const std::int64_t tiles = ceil_div(ceil_div(size, pitch * tiling.runs * steps) * runs, tiling.threads);
  std::vector own{number(size), number(invocation.space[0]), number(pitch),
                  runtime::Parameter{codegen::reciprocal(runs)},
                  number(std::countr_zero(static_cast<unsigned>(steps)))};
  if (!job_.kernel.consume) {
    code.launch(0, tiles, invocation, own);
    return true;
  }

  // A thread adds its elements one after another, so it must not have too many.
  const std::int64_t max_tiles_each = 256 / steps;
  const std::int64_t groups = ceil_div(tiles, std::min(ceil_div(tiles, max_fold_groups_), max_tiles_each));
  const runtime::BufferPtr partials = job_.allocate_values(groups);
  const bool finishes_itself =
      job_.device.limits().has_cuda_skeletons && !job_.runtime.options().forces("fold_finish", "separate");
  own.insert(own.end(), {number(tiles), partials->parameter(), {finishes_itself ? job_.runtime.arrivals() : 0, true}});
  code.launch(0, groups, invocation, own);
  if (!finishes_itself)
    code.launch(1, 1, invocation,
                {number(1), number(groups), number(width_log(groups, 2, tiling.threads)), partials->parameter()});
  return true;
}

}  // namespace keel::detail::gpu
