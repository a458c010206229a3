// Launching filters.
#include <algorithm>

#include "backend/cpu/launchers.hpp"

namespace keel::detail::cpu {
namespace {

class FilterLauncher final : public runtime::Launcher {
 public:
  // A chunk lies on the stack, and in the second-level cache.
  explicit FilterLauncher(const Job& job)
      : job_(job),
        chunk_(std::min((64 << 10) / job.chunking.value_bytes, job.chunking.min_grain)),
        variant_(job, {.files = {"cpu/filter.h"},
                       .entries = {"filter_chunks"},
                       .constants = {{"CHUNK", chunk_}},
                       .looks_back = true}) {}

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t size = invocation.space[0];
    const std::int64_t chunks = std::max<std::int64_t>(ceil_div(size, chunk_), 1);
    const runtime::BufferPtr states = job_.allocate(8 * chunks);
    job_.runtime.clear(states->address(), 8 * chunks);
    variant_.launch(0, chunks, invocation, {size, states});
  }

  [[nodiscard]] std::string describe() const override { return "single pass"; }

 private:
  Job job_;
  std::int64_t chunk_;
  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::FilterSkeleton& /*skeleton*/) {
  return std::make_unique<FilterLauncher>(job);
}

}  // namespace keel::detail::cpu
