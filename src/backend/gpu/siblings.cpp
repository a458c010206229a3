// Launching permutes together with the folds and maps over the same space.
#include "backend/gpu/bins.hpp"
#include "backend/gpu/launchers.hpp"
#include "backend/residuals.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::gpu {
namespace {

using runtime::Invocation;

class SiblingLauncher final : public runtime::Launcher {
 public:
  SiblingLauncher(const Job& job, const plan::SiblingSkeleton& skeleton)
      : job_(job),
        skeleton_(skeleton),
        residuals_(job.kernel, job.runtime),
        code_(job, "siblings", job.device.limits().shared_bytes / 4 * 3, recipe(job)) {}

  void run(const Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    std::int64_t bins = 0, max_targets = 0;
    for (const plan::SiblingSkeleton::Part& part : skeleton_.parts) {
      std::int64_t targets = 1;
      for (const ir::Id extent : part.extents)
        targets *= ir::from_word<std::int64_t>(invocation.arguments[extent].word);
      if (targets <= code_.bins) bins = std::max(bins, targets);
      max_targets = std::max(max_targets, targets);
    }
    Variant::Compiled& code = code_.variant.compiled(size);
    const std::int64_t groups = code_.groups.count(size, bins, code.tiling());
    const runtime::BufferPtr partials = job_.allocate_values(job_.kernel.consume ? groups : 0);
    const backend::Residuals residuals = residuals_.make(size, max_targets, max_targets > bins ? size : groups);
    code.launch(0, groups, invocation,
                {number(size), partials->parameter(), residuals.words->parameter(), number(residuals.slots)});
    if (!job_.kernel.consume) return;
    const int width = width_log(groups, 2, code.tiling().threads);
    code.launch(1, 1, invocation, {number(1), number(groups), number(width), partials->parameter()});
  }

  [[nodiscard]] std::string describe() const override {
    return "private up to " + std::to_string(code_.bins) + " targets each, " + code_.variant.describe();
  }

 private:
  static Variant::Recipe recipe(const Job& job) {
    const Tiling tiling = job.tuned("siblings", sibling_tiling(traffic_of(job.kernel), job.device.limits()));
    if (!job.kernel.consume) return {tiling, {"skeleton/siblings.h"}, {"sibling_tiles"}, {{"HAS_FOLDS", 0}}};
    return {tiling,
            {"block/fold.h", "block/result.h", "skeleton/fold_finish.h", "skeleton/siblings.h"},
            {"sibling_tiles", "fold_partials"},
            {{"HAS_FOLDS", 1}}};
  }

  Job job_;
  const plan::SiblingSkeleton& skeleton_;
  backend::ResidualMaker residuals_;
  WithBins code_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::SiblingSkeleton& skeleton) {
  return std::make_unique<SiblingLauncher>(job, skeleton);
}

}  // namespace keel::detail::gpu
