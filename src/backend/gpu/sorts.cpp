// Launching the radix sort.
#include <algorithm>

#include "backend/gpu/launchers.hpp"
#include "backend/radix_sort.hpp"

namespace keel::detail::gpu {
namespace {

constexpr int digit_bits = 4;

class SortLauncher final : public runtime::Launcher {
 public:
  explicit SortLauncher(const Job& job)
      : job_(job),
        groups_(job.groups("sort", 8)),
        variant_(job, {job.tuned("sort", usual_tiling(job.device.limits())),
                       {"prelude/keys.h", "block/counts.h", "skeleton/sort.h"},
                       {"count_digits", "place_digits", "move_keys"},
                       backend::radix_constants(job.kernel, digit_bits)}) {}

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t size = invocation.space[0];
    Variant::Compiled& code = variant_.compiled(size);
    const Chunks chunks = cut_into(size, groups_, code.tiling().tile());
    const runtime::BufferPtr counts = job_.allocate(chunks.count * 8 << digit_bits);
    backend::for_each_radix_round(
        job_.kernel, job_.runtime, invocation, digit_bits, [&](const backend::RadixRound& round) {
          code.launch(0, chunks.count, invocation,
                      {number(size), number(chunks.length), number(round.shift), counts->parameter(), round.from[0]});
          code.launch(1, 1, invocation, {number(chunks.count << digit_bits), counts->parameter()});
          code.launch(2, chunks.count, invocation,
                      {number(size), number(chunks.length), number(round.shift), counts->parameter(), round.from[0],
                       round.from[1], round.to[0], round.to[1]});
        });
  }

  [[nodiscard]] std::string describe() const override { return "skeleton, radix 16"; }

 private:
  /// A thread takes an odd number of consecutive keys from shared memory, so that neighbours use different banks.
  static Tiling usual_tiling(const Limits& limits) {
    return {
        .threads = std::min(limits.max_threads, 128), .run = 1, .runs = 15, .thread_bytes = 42, .element_bytes = 10};
  }

  Job job_;
  std::int64_t groups_;
  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::LibraryCall& /*sort*/) {
  return std::make_unique<SortLauncher>(job);
}

}  // namespace keel::detail::gpu
