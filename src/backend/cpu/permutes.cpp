// Launching permutes. The numbers of elements and of places pick the skeleton: direct, private copies or buckets.
#include <algorithm>

#include "backend/cpu/launchers.hpp"
#include "backend/residuals.hpp"
#include "codegen/declarations.hpp"
#include "plan/permutes.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::cpu {
namespace {

using runtime::BufferPtr;
using runtime::Invocation;

constexpr std::int64_t enough_copies = 8;
constexpr std::int64_t copy_budget = 32 << 20;  // Bytes, or one for each element if that is more.
constexpr std::int64_t margin = 64;  // Bins before each copy, so that no two share a cache line or its neighbour.
constexpr std::int64_t elements_per_cheap_bin = 256;  // From here on, clearing and merging a copy do not show.
constexpr std::int64_t max_counted = (std::int64_t{1} << 32) - 1;

constexpr std::int64_t buckets = 64;
constexpr std::int64_t blocks_per_chunk = 16;
constexpr std::int64_t chunks_per_batch = 256;

class PermuteLauncher final : public runtime::Launcher {
 public:
  PermuteLauncher(const Job& job, bool collides)
      : job_(job),
        collides_(collides),
        has_neutral_(!analysis::OperatorTraits(job.kernel.combine.get(), job.kernel.value_types.size()).basic.empty()),
        counts_(job.kernel.permutes()[0]->counts),
        forces_private_(job.runtime.options().forces("permute", "private")),
        forces_buckets_(job.runtime.options().forces("permute", "sorted")),
        bin_bytes_(codegen::value_bytes(plan::bin_types(job.kernel))),
        max_copies_(job.size("cpu_permute.num_groups", 128, {enough_copies, plan::max_plain_additions})),
        residuals_(job.kernel, job.runtime),
        direct_(job, {{"prelude/residuals.h", "cpu/permute.h", "cpu/permute_direct.h"}, {"permute_directly"}}),
        private_(job, {{"prelude/residuals.h", "cpu/permute.h", "cpu/permute_private.h"},
                       {"fill_copies", "merge_copies"},
                       {{"COUNTS", counts_}, {"MARGIN", margin}}}),
        buckets_(job, {{"prelude/residuals.h", "cpu/permute.h", "cpu/permute_buckets.h"},
                       {"fill_buckets", "empty_buckets"},
                       {{"BUCKETS", buckets}, {"CHUNK", chunk_length()}}}) {}

  void run(const Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    const std::int64_t places = element_count(invocation.result_space, {});
    const std::int64_t grain = job_.chunking.grain(size);
    const std::int64_t tasks = ceil_div(size, grain);
    if (!collides_ || places == 0 || (tasks == 1 && !forces_private_ && !forces_buckets_)) {
      const backend::Residuals residuals = residuals_.make(size, places, size);
      return direct_.launch(0, tasks, invocation, {size, grain, residuals.words, residuals.slots});
    }

    // Clearing and merging the copies must stay a small part of the work.
    // Cells of `double` count as their `float`s, since buckets would be slower still.
    const std::int64_t fitting = std::max(copy_budget, size) / job_.chunking.value_bytes / places;
    const std::int64_t repaid = forces_private_ ? tasks : size / places / 4;
    const std::int64_t copies = std::min({tasks, max_copies_, fitting, repaid});
    // Counts come out the same from either skeleton and any number of copies, so only they may go by the threads.
    // For 2^24 elements and 2^20 places, two threads are three times as fast with copies as with buckets.
    const std::int64_t enough = counts_ ? std::min(job_.threads, enough_copies) : enough_copies;
    if (!forces_buckets_ && copies >= std::min(tasks, forces_private_ ? 1 : enough)) {
      through_copies(
          invocation, size, places,
          counts_ ? std::min(copies, std::max(job_.threads, size / places / elements_per_cheap_bin)) : copies);
    } else {
      through_buckets(invocation, size, places);
    }
  }

  [[nodiscard]] std::string describe() const override {
    if (!collides_) return "plain stores";
    return forces_buckets_ ? "sorted into buckets" : "private copies, or buckets for many places";
  }

 private:
  [[nodiscard]] std::int64_t chunk_length() const { return blocks_per_chunk * job_.chunking.block; }

  void through_copies(const Invocation& invocation, std::int64_t size, std::int64_t places, std::int64_t wanted) {
    const std::int64_t length = std::min(ceil_div(size, wanted), max_counted);
    const std::int64_t chunks = ceil_div(size, length);
    const std::int64_t pitch = margin + round_up(places, margin);
    const std::int64_t per_task = job_.chunking.per_task(places, chunks);
    const BufferPtr copies = job_.allocate(chunks * pitch * bin_bytes_);
    const BufferPtr used = has_neutral_ ? nullptr : job_.allocate(chunks * pitch);
    const std::initializer_list<Own> own{size, chunks, length, places, pitch, per_task, copies, used};
    private_.launch(0, chunks, invocation, own);
    private_.launch(1, ceil_div(places, per_task), invocation, own);
  }

  void through_buckets(const Invocation& invocation, std::int64_t size, std::int64_t places) {
    const backend::Residuals residuals = residuals_.make(size, places, size);
    const std::int64_t batch = std::min(size, chunks_per_batch * chunk_length());
    const BufferPtr items = job_.allocate(batch * (8 + round_up(job_.chunking.value_bytes, 8)));
    const BufferPtr starts = job_.allocate(ceil_div(batch, chunk_length()) * (buckets + 1) * 4);
    for (std::int64_t first = 0; first < size; first += batch) {
      const std::int64_t count = std::min(batch, size - first);
      const std::initializer_list<Own> own{first, count, items, starts, residuals.words, residuals.slots};
      buckets_.launch(0, ceil_div(count, chunk_length()), invocation, own);
      buckets_.launch(1, buckets, invocation, own);
    }
  }

  Job job_;
  bool collides_, has_neutral_, counts_, forces_private_, forces_buckets_;
  std::int64_t bin_bytes_, max_copies_;
  backend::ResidualMaker residuals_;
  Variant direct_, private_, buckets_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::PermuteSkeleton& skeleton) {
  return std::make_unique<PermuteLauncher>(job, skeleton.parts[0].collides);
}

}  // namespace keel::detail::cpu
