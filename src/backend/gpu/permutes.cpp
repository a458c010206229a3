// Launching permutes.
#include <algorithm>

#include "backend/gpu/launchers.hpp"
#include "plan/operators.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::gpu {
namespace {

using runtime::Invocation;

/// How many targets a group can keep cells for. None if the operator has no known neutral value to start them from.
std::int64_t private_cells(const Job& job) {
  const plan::UpdateRule rule = plan::update_rule(job.kernel);
  if (rule.basic.empty() || job.runtime.options().forces("permute", "atomic")) return 0;
  std::int64_t bytes = 0;
  for (const Type type : job.kernel.value_types) bytes += rule.counts ? 4 : size_of(type);
  return job.device.limits().shared_bytes / bytes / 64 * 64;
}

class PermuteLauncher final : public runtime::Launcher {
 public:
  explicit PermuteLauncher(const Job& job)
      : job_(job),
        cells_(private_cells(job)),
        forces_private_(job.runtime.options().forces("permute", "private")),
        direct_(job, recipe(job, 0)),
        private_(job, recipe(job, cells_)) {}

  void run(const Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    const std::int64_t targets = element_count(invocation.result_space, {});
    // Cells must be cleared and flushed, which only pays if each gets several elements.
    const bool is_private = cells_ > 0 && targets <= cells_ && (size >= 8 * targets || forces_private_);
    Variant::Compiled& code = (is_private ? private_ : direct_).compiled(size);
    std::int64_t groups = ceil_div(size, code.tiling().tile());
    if (is_private) {
      const std::int64_t resident = std::int64_t{job_.device.limits().processors} * code.tiling().resident_groups;
      const std::int64_t to_keep_counts_narrow = ceil_div(size, std::int64_t{1} << 31);
      groups = std::max(std::min({groups, resident, size / (8 * targets + 1)}), to_keep_counts_narrow);
    }
    code.launch(0, groups, invocation, {number(size), number(targets)});
  }

  [[nodiscard]] std::string describe() const override {
    const bool is_atomic = plan::update_rule(job_.kernel).kind == plan::UpdateRule::Kind::atomic;
    return (cells_ > 0 ? "private up to " + std::to_string(cells_) + " targets, else " : "") +
           (is_atomic ? "atomic, " : "plain stores, ") + direct_.describe();
  }

 private:
  static Variant::Recipe recipe(const Job& job, std::int64_t cells) {
    return {permute_tiling(traffic_of(job.kernel), job.device.limits(), cells > 0),
            {"skeleton/permute.h"},
            {"permute_tiles"},
            {{"PRIVATE_CELLS", cells}}};
  }

  Job job_;
  std::int64_t cells_;
  bool forces_private_;
  Variant direct_, private_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::PermuteSkeleton& /*skeleton*/) {
  return std::make_unique<PermuteLauncher>(job);
}
}  // namespace keel::detail::gpu
