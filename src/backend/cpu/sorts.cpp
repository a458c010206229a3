// Launching the radix sort.
#include <algorithm>

#include "backend/cpu/launchers.hpp"
#include "backend/radix_sort.hpp"

namespace keel::detail::cpu {
namespace {

constexpr int digit_bits = 8;
constexpr std::int64_t max_chunks = 256;

class SortLauncher final : public runtime::Launcher {
 public:
  explicit SortLauncher(const Job& job)
      : job_(job),
        variant_(job, {{"prelude/keys.h", "cpu/sort.h"},
                       {"count_digits", "place_digits", "move_keys"},
                       backend::radix_constants(job.kernel, digit_bits)}) {}

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t size = invocation.space[0];
    const std::int64_t length = std::max(job_.chunking.grain(size), ceil_div(size, max_chunks));
    const std::int64_t chunks = ceil_div(size, length);
    const runtime::BufferPtr counts = job_.allocate(chunks * 8 << digit_bits);
    backend::for_each_radix_round(
        job_.kernel, job_.runtime, invocation, digit_bits, [&](const backend::RadixRound& round) {
          for (std::size_t entry = 0; entry < 3; ++entry) {
            variant_.launch(
                entry, entry == 1 ? 1 : chunks, invocation,
                {size, chunks, length, round.shift, counts, round.from[0], round.from[1], round.to[0], round.to[1]});
          }
        });
  }

  [[nodiscard]] std::string describe() const override { return "radix 256"; }

 private:
  Job job_;
  Variant variant_;
};

}  // namespace

LauncherPtr make_sort_launcher(const Job& job) { return std::make_unique<SortLauncher>(job); }

}  // namespace keel::detail::cpu
