#include "backend/gpu/variant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/operators.hpp"
#include "codegen/declarations.hpp"
#include "codegen/embedded.hpp"
#include "codegen/gpu_preamble.hpp"
#include "codegen/streams.hpp"

namespace keel::detail::gpu {
namespace {

/// Skeletons work out indices up to twice the size of their space, and a tile beyond.
constexpr std::int64_t max_narrow_index = (1 << 30) - (1 << 24);

/// The failure records, the key to one, and those of an entry point's own.
constexpr std::size_t max_other_parameters = 10;

/// In some skeletons each group adds up the results of all before it.
constexpr std::int64_t max_wanted_groups = 1 << 16;

/// Runs that lie in rows find more streams than the length of a run was chosen for, and each must still fit one access.
bool gains_in_rows(const plan::Kernel& kernel, int run) {
  return run > 1 && may_run_in_rows(kernel) &&
         std::ranges::all_of(codegen::streamed_sizes(kernel.produce, true),
                             [&](int size) { return size * run <= codegen::longest_run; });
}

}  // namespace

bool may_run_in_rows(const plan::Kernel& kernel) {
  return !kernel.interior && codegen::needs_coordinates(kernel.produce);
}

std::int64_t Job::size(std::string_view name, std::int64_t usual, tuning::SizeRange range) const {
  return runtime.options().sizes.get(name, usual, range);
}

Tiling Job::tuned(std::string_view family, const Tiling& usual) const {
  return gpu::tuned(usual, family, device.limits(), runtime.options().sizes);
}

std::int64_t Job::groups(std::string_view family, std::int64_t usual_for_each_processor) const {
  return size(fmt::format("{}.num_groups", family), usual_for_each_processor * device.limits().processors,
              {1, max_wanted_groups});
}

runtime::BufferPtr Job::allocate(std::int64_t bytes) const { return runtime.pool().allocate(bytes, kernel.source); }

runtime::BufferPtr Job::allocate_values(std::int64_t count) const {
  return allocate(count * codegen::value_bytes(kernel.value_types));
}

Variant::Variant(const Job& job, Recipe recipe)
    : job_(job),
      recipe_(std::move(recipe)),
      always_wide_(job.runtime.options().forces("index", "wide")),
      gains_in_rows_(gains_in_rows(job.kernel, recipe_.tiling.run)),
      max_small_index_(job.kernel.is_replayable && job.device.limits().overlaps_launches
                           ? job.size("overlap.most_elements", 1 << 22)
                           : -1) {}

std::string Variant::source(const Tiling& tiling, Scale scale, bool in_rows) const {
  const plan::Kernel& kernel = job_.kernel;
  auto constants = recipe_.constants;
  constants.insert(constants.end(),
                   {{"THREADS", tiling.threads},
                    {"RESIDENT_GROUPS", tiling.resident_groups},
                    {"RUN", tiling.run},
                    {"RUNS", tiling.runs},
                    {"WIDE_INDEX", scale == Scale::huge},
                    {"BACKWARDS", kernel.goes_backwards},
                    {"OVERLAPS", scale == Scale::small},
                    {"COMMUTES", analysis::OperatorTraits(kernel.combine.get(), kernel.value_types.size()).commutes}});
  std::string text;
  for (const auto& [name, value] : constants) text += fmt::format("#define {} {}\n", name, value);
  const Dialect dialect = job_.device.dialect();
  for (const std::string_view file :
       std::array<std::string_view, 4>{dialect.prelude, "prelude/common.h", "prelude/failure.h", "prelude/index.h"}) {
    text += codegen::kernel_file(file);
  }
  text += codegen::gpu_preamble(kernel, recipe_.transposes, in_rows) + recipe_.hooks;
  if (kernel.consume) text += codegen::kernel_file(dialect.block);
  for (const std::string_view file : recipe_.files) text += codegen::kernel_file(file);
  return text;
}

Variant::Compiled& Variant::compiled(std::int64_t largest_index, std::span<const std::int64_t> space,
                                     std::int64_t stretch) {
  return compiled(largest_index,
                  gains_in_rows_ && stretch > 0 && (stretch == space.back() || space.back() % recipe_.tiling.run == 0));
}

Variant::Compiled& Variant::compiled(std::int64_t largest_index, bool in_rows) {
  const Scale scale = largest_index > max_narrow_index || always_wide_ ? Scale::huge
                      : largest_index > max_small_index_               ? Scale::usual
                                                                       : Scale::small;
  Compiled& known = by_scale_[static_cast<std::size_t>(scale)][in_rows ? 1 : 0];
  for (Tiling tiling = recipe_.tiling; !known.module_; tiling.threads /= 2) {
    if (tiling.threads == 0) throw DeviceError("a kernel needs more of the device than even one thread may have");
    Compiled made;
    made.runtime_ = &job_.runtime;
    made.tiling_ = tiling;
    made.shape_ = {
        .threads = tiling.threads, .shared_bytes = recipe_.large_shared_bytes, .overlaps = scale == Scale::small};
    const codegen::PassedExtents passed = codegen::passed_extents(job_.kernel);
    made.passed_extents_ = {passed.produce, passed.consume};
    const std::size_t parameters =
        job_.kernel.arguments.size() + 2 * (passed.produce + passed.consume) + max_other_parameters;
    if (const int room = job_.device.limits().parameter_bytes; std::cmp_greater(8 * parameters, room)) {
      throw DeviceError(fmt::format(
          "{}: this kernel needs {} bytes of parameters, and {} has room for {}. Use elements with fewer fields.",
          to_string(job_.kernel.source), 8 * parameters, job_.device.info().name, room));
    }
    made.module_ = job_.runtime.module(recipe_.entries[0], source(tiling, scale, in_rows));
    made.entries_ = collect(recipe_.entries, [&](const std::string& name) { return made.module_->entry(name); });
    const auto fits = [&](const auto& entry) { return entry->max_threads() >= tiling.threads; };
    if (std::ranges::all_of(made.entries_, fits)) known = std::move(made);
  }
  return known;
}

void Variant::Compiled::launch(std::size_t entry, std::int64_t groups, const runtime::Invocation& invocation,
                               std::span<const runtime::Parameter> own) {
  if (groups == 0) return;
  parameters_.assign(invocation.arguments.begin(), invocation.arguments.end());
  for (const auto extents :
       {invocation.space.last(passed_extents_[0]), invocation.result_space.last(passed_extents_[1])}) {
    for (const std::int64_t extent : extents)
      parameters_.insert(parameters_.end(), {number(extent), {codegen::reciprocal(extent)}});
  }
  parameters_.insert(parameters_.end(), {{invocation.records, true}, {invocation.record_key}});
  extend(parameters_, own);
  shape_.groups = groups;
  runtime_->launch(*entries_[entry], shape_, parameters_);
}

std::string Variant::describe() const {
  return fmt::format("{} threads with {} runs of {}", recipe_.tiling.threads, recipe_.tiling.runs, recipe_.tiling.run);
}

}  // namespace keel::detail::gpu
