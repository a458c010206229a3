// Launching kernels that take each row through several folds.
#include "backend/gpu/launchers.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::gpu {
namespace {

class RowLauncher final : public runtime::Launcher {
 public:
  explicit RowLauncher(const Job& job)
      : min_long_rows_(job.runtime.options().forces("row_fusion", "on")
                           ? 1
                           : job.size("long_rows.least_count", job.device.limits().processors)),
        tiny_(job, single_elements(recipe(job, "rows", 256, true))),
        small_(job, recipe(job, "rows", 256, true)),
        large_(job, recipe(job, "long_rows", 1024, true)),
        rereading_(job, recipe(job, "long_rows", 1024, false)) {}

  [[nodiscard]] std::int64_t rounds_to_take(const runtime::Invocation& offer) const override {
    const std::span space = offer.space;
    const bool fills_device = element_count(space, {}) / space.back() >= min_long_rows_;
    return space.back() <= large_.tiling().tile() || (fills_device && space.back() <= longest_row) ? 1 : 0;
  }

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t rows = element_count(invocation.result_space, {});
    const std::int64_t length = invocation.space.back();
    const auto holds_row = [&](Variant& variant) {
      return length <= variant.tiling().tile() && length <= variant.compiled(rows * length).tiling().tile();
    };
    Variant::Compiled& code = (length < small_.tiling().run ? tiny_
                               : holds_row(small_)          ? small_
                               : holds_row(large_)          ? large_
                                                            : rereading_)
                                  .compiled(rows * length);
    const Tiling& tiling = code.tiling();
    const int width = width_log(length, std::int64_t{tiling.run} * tiling.runs, tiling.threads);
    code.launch(0, ceil_div(rows, tiling.threads >> width), invocation, {number(rows), number(length), number(width)});
  }

  [[nodiscard]] std::string describe() const override { return "in registers, " + small_.describe(); }

 private:
  /// Beyond this, one thread would add too many elements in turn for a sum to stay accurate.
  static constexpr std::int64_t longest_row = 1 << 20;

  static Variant::Recipe recipe(const Job& job, std::string_view family, int threads, bool holds_row) {
    return {job.tuned(family, row_tiling(traffic_of(job.kernel), job.device.limits(), threads)),
            {"block/fold.h", "block/fold_range.h", "block/result.h", "skeleton/row_passes.h"},
            {"row_passes"},
            {{"HOLDS_ROW", holds_row}}};
  }

  static Variant::Recipe single_elements(Variant::Recipe recipe) {
    recipe.tiling.run = 1;
    return recipe;
  }

  std::int64_t min_long_rows_;
  Variant tiny_, small_, large_, rereading_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::RowSkeleton& /*skeleton*/) {
  return std::make_unique<RowLauncher>(job);
}

}  // namespace keel::detail::gpu
