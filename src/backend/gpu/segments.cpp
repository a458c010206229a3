// Launching folds of segments: in three passes that balance any lengths, or in one where launches take the time.
#include <algorithm>

#include "backend/gpu/launchers.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::gpu {
namespace {

using runtime::Invocation;

class MergePath {
 public:
  explicit MergePath(const Job& job) : job_(job), variant_(job, recipe(job)) {}

  void run(const Invocation& invocation, std::int64_t rows, std::int64_t length, std::int64_t segments) {
    Variant::Compiled& code = variant_.compiled(std::max<std::int64_t>(rows, 1) * (length + segments));
    const int threads = code.tiling().threads;
    const std::int64_t tiles = ceil_div(length + segments, threads * steps(code.tiling()));

    const runtime::BufferPtr splits = job_.allocate((tiles + 1) * 8);
    const runtime::BufferPtr heads = job_.allocate_values(rows * tiles);
    const runtime::BufferPtr tails = job_.allocate_values(rows * tiles);
    code.launch(0, ceil_div(std::max(tiles, segments / checks) + 1, threads), invocation,
                {number(length), number(segments), number(tiles), splits->parameter()});

    const Invocation later = invocation.next_pass();  // Those trust the offsets.
    code.launch(
        1, rows * tiles, later,
        {number(length), number(segments), number(tiles), splits->parameter(), heads->parameter(), tails->parameter()});
    if (tiles <= 1) return;
    code.launch(2, ceil_div(rows * tiles, threads), later,
                {number(rows * tiles), number(segments), number(tiles), splits->parameter(), heads->parameter(),
                 tails->parameter()});
  }

  [[nodiscard]] std::string describe() const { return "merge path, " + variant_.describe(); }

 private:
  /// The offsets that a thread checks.
  static constexpr std::int64_t checks = 8;

  /// One less than a thread loads: that leaves room to start at an aligned run, and an odd stride in shared memory.
  static std::int64_t steps(const Tiling& tiling) { return std::int64_t{tiling.run} * tiling.runs - 1; }

  static Variant::Recipe recipe(const Job& job) {
    const Tiling tiling = job.tuned("segments", segment_tiling(traffic_of(job.kernel), job.device.limits()));
    return {tiling,
            {"block/fold.h", "block/result.h", "skeleton/fold_segments.h"},
            {"split_segments", "fold_segments", "join_segments"},
            {{"STEPS", steps(tiling)}, {"CHECKS", checks}}};
  }

  Job job_;
  Variant variant_;
};

class Warps {
 public:
  explicit Warps(const Job& job)
      : job_(job),
        is_forced_(job.runtime.options().forces("segments", "warps")),
        piece_(job.size("segment_warps.tile_size", 1024, {32, 1 << 16})),
        max_elements_(job.size("segment_warps.most_elements", 1 << 22, {0, 1 << 24})),
        min_mean_length_(job.size("segment_warps.least_mean_length", 32, {0, 1 << 24})),
        few_segments_(job.size("segment_warps.most_short_segments", 1 << 14)),
        one_wave_(job.groups("segment_warps", 4)),
        variant_(job, {job.tuned("segment_warps", segment_warp_tiling(traffic_of(job.kernel), job.device.limits())),
                       {"block/fold.h", "block/fold_range.h", "block/result.h", "cuda/fold_segment_warps.h"},
                       {"fold_segment_warps"},
                       {{"PIECE", piece_}}}) {}

  /// With wrong offsets the operator and the consumer see rubbish, which must not make them fail or hang.
  static bool can_run(const Job& job) {
    const auto is_harmless = [](const ir::Function& function) { return !function.may_fail() && !function.has_loop(); };
    return job.device.limits().has_cuda_skeletons && is_harmless(*job.kernel.combine) &&
           is_harmless(*job.kernel.consume->function) && !job.runtime.options().forces("segments", "merge_path");
  }

  [[nodiscard]] bool suits(std::int64_t rows, std::int64_t length, std::int64_t segments) const {
    return rows == 1 && segments > 0 && std::max(length, segments) <= max_elements_ &&
           (is_forced_ || length >= min_mean_length_ * segments || segments <= few_segments_);
  }

  void run(const Invocation& invocation, std::int64_t length, std::int64_t segments) {
    Variant::Compiled& code = variant_.compiled(length + 32 * segments);
    const std::int64_t warps = code.tiling().threads / 32;
    const std::int64_t pieces = ceil_div(length, piece_);
    const std::int64_t helpers = ceil_div(pieces, warps);
    // A launch this short gains most if all its groups run at once.
    const std::int64_t workers =
        std::min(ceil_div(segments, warps), std::max(one_wave_ - helpers, ceil_div(one_wave_, 2)));
    const runtime::BufferPtr owners = job_.allocate(pieces * 8);
    const runtime::BufferPtr heads = job_.allocate_values(pieces);
    const runtime::BufferPtr tails = job_.allocate_values(pieces);
    code.launch(0, helpers + workers, invocation,
                {number(length),
                 number(segments),
                 number(helpers),
                 owners->parameter(),
                 heads->parameter(),
                 tails->parameter(),
                 {job_.runtime.arrivals(), true}});
  }

 private:
  Job job_;
  bool is_forced_;
  std::int64_t piece_;
  std::int64_t max_elements_;  // One group joins all long segments.

  /// Shorter segments leave most of a warp idle, which only matters once the device is full.
  std::int64_t min_mean_length_, few_segments_, one_wave_;
  Variant variant_;
};

class SegmentedFoldLauncher final : public runtime::Launcher {
 public:
  explicit SegmentedFoldLauncher(const Job& job) : merge_path_(job) {
    if (Warps::can_run(job)) warps_.emplace(job);
  }

  void run(const Invocation& invocation) override {
    const std::int64_t rows = element_count(invocation.space.first(invocation.space.size() - 1), {});
    const std::int64_t length = invocation.space.back();
    const std::int64_t segments = invocation.result_space.back();
    if (warps_ && warps_->suits(rows, length, segments)) return warps_->run(invocation, length, segments);
    merge_path_.run(invocation, rows, length, segments);
  }

  [[nodiscard]] std::string describe() const override {
    return (warps_ ? "a warp for each segment of a small array, else " : "") + merge_path_.describe();
  }

 private:
  MergePath merge_path_;
  std::optional<Warps> warps_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::SegmentedFoldSkeleton& /*skeleton*/) {
  return std::make_unique<SegmentedFoldLauncher>(job);
}

}  // namespace keel::detail::gpu
