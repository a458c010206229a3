// Launching kernels that take each row through several folds.
#include "backend/cpu/launchers.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::cpu {
namespace {

class RowLauncher final : public runtime::Launcher {
 public:
  explicit RowLauncher(const Job& job)
      : chunking_(job.chunking),
        is_forced_(job.runtime.options().forces("row_fusion", "on")),
        min_length_(job.size("cpu_rows.least_length", 64)),
        max_length_(job.size("cpu_rows.most_length", 1 << 17)),
        variant_(job, {{"cpu/fold.h", "cpu/row_passes.h"}, {"row_passes"}}) {}

  [[nodiscard]] std::int64_t rounds_to_take(const runtime::Invocation& offer) const override {
    const std::span space = offer.space;
    return is_forced_ || (space.back() >= min_length_ && space.back() <= max_length_) ? 1 : 0;
  }

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t rows = element_count(invocation.result_space, {});
    const std::int64_t per_task = chunking_.per_task(rows, invocation.space.back());
    variant_.launch(0, ceil_div(rows, per_task), invocation, {rows, invocation.space.back(), per_task});
  }

  [[nodiscard]] std::string describe() const override { return "each row while it is in the cache"; }

 private:
  Chunking chunking_;
  bool is_forced_;

  /// Shorter rows are better folded many at a time, and longer ones neither stay in the cache nor give all threads
  /// work.
  std::int64_t min_length_, max_length_;

  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::RowSkeleton& /*skeleton*/) {
  return std::make_unique<RowLauncher>(job);
}

}  // namespace keel::detail::cpu
