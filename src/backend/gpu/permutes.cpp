// Launching permutes: by atomics, in bins first where the targets fit, or under locks.
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "backend/gpu/bins.hpp"
#include "backend/gpu/launchers.hpp"
#include "backend/residuals.hpp"
#include "codegen/declarations.hpp"
#include "plan/permutes.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::gpu {
namespace {

using runtime::Invocation;

class PermuteLauncher final : public runtime::Launcher {
 public:
  explicit PermuteLauncher(const Job& job)
      : job_(job),
        forces_private_(job.runtime.options().forces("permute", "private")),
        spare_bins_(spare_bins(job.kernel)),
        residuals_(job.kernel, job.runtime),
        direct_(job, with_bins(job, 0, recipe(job, "permute", Privacy::none))) {
    const Limits& limits = job.device.limits();
    const auto add = [&](std::string_view family, std::int64_t room, Privacy privacy) {
      // Folds need some of the shared memory, and on OpenCL a value for each thread.
      if (job.kernel.consume)
        room -= limits.has_cuda_skeletons ? 32 * codegen::value_bytes(job.kernel.value_types) : room / 2;
      if (room > 0 && bin_bytes(job) > 0) private_.emplace_back(job, family, room, recipe(job, family, privacy));
    };
    add("permute_private", limits.shared_bytes, Privacy::few_bins);
    add("permute_large", limits.large_shared_bytes, Privacy::many_bins);
    if (private_.size() > 1)
      min_large_groups_ = job.size("permute_large.least_groups", limits.processors / 4, {0, 1 << 16});
  }

  void run(const Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    WithBins* chosen = nullptr;
    std::int64_t bins = -1;  // The most targets of a part that has bins.
    for (WithBins& way : private_) {
      // Many bins only pay if every processor has enough elements for them.
      const std::int64_t min_groups = &way == &private_.front() ? 1 : min_large_groups_;
      const std::int64_t fitting = most_targets(invocation, room(way));
      if (way.bins > 0 && fitting > bins && (size >= way.groups.repaid(fitting) * min_groups || forces_private_))
        chosen = &way, bins = fitting;
    }
    const std::int64_t max_targets = most_targets(invocation, max_elements);

    Variant::Compiled& code = (chosen != nullptr ? chosen->variant : direct_).compiled(size, invocation.space, size);
    const std::int64_t groups =
        chosen != nullptr ? chosen->groups.count(size, bins, code.tiling()) : ceil_div(size, code.tiling().tile());
    const backend::Residuals residuals = residuals_.make(size, max_targets, bins == max_targets ? groups : size);
    const runtime::BufferPtr partials = job_.allocate_values(job_.kernel.consume ? groups : 0);
    code.launch(0, groups, invocation,
                {number(size), residuals.words->parameter(), number(residuals.slots), partials->parameter()});
    if (job_.kernel.consume)
      code.launch(
          1, 1, invocation,
          {number(1), number(groups), number(width_log(groups, 2, code.tiling().threads)), partials->parameter()});
  }

  [[nodiscard]] std::string describe() const override {
    std::int64_t bins = 0;
    for (const WithBins& way : private_) bins = std::max(bins, room(way));
    return fmt::format("{}{}, {}", bins > 0 ? fmt::format("private up to {} targets, else ", bins) : "",
                       plan::updates_atomically(job_.kernel) ? "atomic" : "plain stores", direct_.describe());
  }

 private:
  /// Shared memory has atomics of its own only for 32-bit integers.
  static bool must_retry(const plan::Kernel& kernel) {
    return std::ranges::any_of(plan::bin_types(kernel),
                               [](Type type) { return type != Type::i32 && type != Type::u32; });
  }

  /// Of the parts that have at most `limit`, or -1 if there is none.
  [[nodiscard]] std::int64_t most_targets(const Invocation& invocation, std::int64_t limit) const {
    std::int64_t most = -1;
    for (const plan::Permute& part : std::get<plan::PermuteSkeleton>(job_.kernel.skeleton).parts) {
      std::int64_t targets = 1;
      for (const ir::Id extent : part.extents)
        targets *= ir::from_word<std::int64_t>(invocation.arguments[extent].word);
      if (targets <= limit) most = std::max(most, targets);
    }
    return most;
  }

  static std::int64_t spare_bins(const plan::Kernel& kernel) { return must_retry(kernel) ? 0 : 32; }

  [[nodiscard]] std::int64_t room(const WithBins& way) const { return way.bins - spare_bins_; }

  static Variant::Recipe recipe(const Job& job, std::string_view family, Privacy privacy) {
    const bool retries = must_retry(job.kernel);
    // A run's bins often lie together too, and longer runs would make more of a warp's retries meet.
    Traffic traffic = traffic_of(job.kernel);
    if (retries && privacy == Privacy::few_bins) {
      for (const Type type : plan::bin_types(job.kernel))
        traffic.widest_field = std::max(traffic.widest_field, size_of(type));
    }
    const bool has_bins = privacy != Privacy::none;
    const bool folds = job.kernel.consume.has_value();
    // A value that goes to several permutes or folds does not stay in registers.
    const bool is_shared = folds || job.kernel.permutes().size() > 1;
    Tiling tiling = permute_tiling(
        is_shared ? Traffic{traffic.widest_field, traffic.loaded_bytes, 1, traffic.max_elements} : traffic,
        job.device.limits(), privacy, retries || is_shared);
    if (folds) {
      tiling.thread_bytes = 2 * traffic.value_bytes;
      while (!job.device.limits().has_cuda_skeletons &&
             tiling.threads * tiling.thread_bytes > job.device.limits().shared_bytes)
        tiling.threads /= 2;
    }
    Variant::Recipe made{job.tuned(family, tiling),
                         {"skeleton/permute.h"},
                         {"permute_tiles"},
                         {{"RETRIES", has_bins && retries},
                          {"SPARE_BINS", has_bins ? spare_bins(job.kernel) : 0},
                          {"HAS_FOLDS", folds}}};
    if (folds) {
      made.files.insert(made.files.begin(), {"block/fold.h", "block/result.h", "skeleton/fold_finish.h"});
      made.entries.emplace_back("fold_partials");
    }
    return made;
  }

  Job job_;
  bool forces_private_;
  std::int64_t spare_bins_;
  backend::ResidualMaker residuals_;
  Variant direct_;
  std::int64_t min_large_groups_ = 0;
  std::deque<WithBins> private_;  // With few bins, and with many.
};

class LockedLauncher final : public runtime::Launcher {
 public:
  explicit LockedLauncher(const Job& job)
      : job_(job), variant_(job, recipe(job)), groups_(job, "permute_locked", variant_.tiling()) {}

  void run(const Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    const std::int64_t targets = element_count(invocation.result_space, {});
    Variant::Compiled& code = variant_.compiled(size);
    const std::int64_t groups = groups_.count(size, targets, code.tiling());
    const runtime::BufferPtr copies = job_.allocate_values(groups * targets);
    const runtime::BufferPtr used = job_.allocate(groups * targets);
    code.launch(0, groups, invocation, {number(size), number(targets), copies->parameter(), used->parameter()});
    code.launch(1, ceil_div(targets, 32), invocation,
                {number(groups), number(targets), copies->parameter(), used->parameter()});
  }

  [[nodiscard]] std::string describe() const override { return "private, with locks, " + variant_.describe(); }

 private:
  static Variant::Recipe recipe(const Job& job) {
    const std::int64_t bytes = job.device.target().locked_bytes;
    return {.tiling = job.tuned("permute_locked",
                                permute_tiling(traffic_of(job.kernel), job.device.limits(), Privacy::few_bins, true)),
            .files = {"cuda/permute_locked.h"},
            .entries = {"fill_bins", "merge_bins"},
            .constants = {{"PRIVATE_BINS", bytes / analysis::locked_bin_bytes(job.kernel.value_types)}},
            .large_shared_bytes = bytes};
  }

  Job job_;
  Variant variant_;
  LastingGroups groups_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::PermuteSkeleton& skeleton) {
  if (skeleton.parts.size() == 1 && !job.kernel.consume && skeleton.parts[0].collides &&
      !analysis::suits_atomics(job.kernel.combine.get(), job.kernel.value_types, job.runtime.options()))
    return std::make_unique<LockedLauncher>(job);
  return std::make_unique<PermuteLauncher>(job);
}

}  // namespace keel::detail::gpu
