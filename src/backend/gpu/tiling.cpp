#include "backend/gpu/tiling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "codegen/declarations.hpp"
#include "codegen/gpu_preamble.hpp"
#include "codegen/streams.hpp"

namespace keel::detail::gpu {
namespace {

constexpr int access_bytes = codegen::longest_run;
constexpr int processor_registers = 1 << 16;

/// The most values that one thread adds one after another, which bounds the rounding error of a sum.
constexpr std::int64_t max_chain = 4096;

/// In the units of the table of operations. Black-Scholes, which is still bound by memory, costs about 200.
constexpr int max_unrolled_cost = 400;

/// Of all the copies together. NVRTC takes seconds over that much, and its time grows faster than the code.
constexpr int max_copied_cost = 4096;

int floor_power(std::int64_t n) {
  return static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(std::clamp<std::int64_t>(n, 1, 1 << 20))));
}

/// Up to `threads` threads that each keep `shared_bytes` in shared memory, with `flight_bytes` of loads in flight.
Tiling tile(const Traffic& traffic, const Limits& limits, int threads, std::int64_t flight_bytes, int max_runs,
            std::int64_t shared_bytes = sizeof(std::int64_t)) {
  Tiling tiling;
  tiling.threads =
      floor_power(std::min<std::int64_t>({threads, limits.max_threads, limits.shared_bytes / shared_bytes}));
  // Wide elements have loads enough without runs, and no registers to spare for them.
  const std::int64_t bytes = std::max(traffic.loaded_bytes, traffic.value_bytes);
  tiling.run = std::min({access_bytes / traffic.widest_field, floor_power(128 / bytes), traffic.max_elements});
  tiling.max_runs = std::min(traffic.max_elements / tiling.run, 16);
  tiling.runs = std::min({floor_power(flight_bytes / (tiling.run * bytes)), max_runs, tiling.max_runs});
  tiling.thread_bytes = shared_bytes;
  return tiling;
}

int max_elements_of(const plan::Kernel& kernel, const plan::Stage& produce) {
  int cost = ir::cost_of(*produce.function);
  if (kernel.produce.space.empty() || cost > max_unrolled_cost) return 1;
  if (kernel.combine) cost += ir::cost_of(*kernel.combine);
  // Other consumers run once for many elements.
  if (kernel.consume && std::holds_alternative<plan::ScanSkeleton>(kernel.skeleton)) {
    cost += ir::cost_of(*kernel.consume->function);
  }
  return floor_power(max_copied_cost / std::max(cost, 1));
}

}  // namespace

Traffic traffic_of(const plan::Kernel& kernel, bool by_rows) {
  const plan::Stage produce = by_rows ? codegen::interior_of(kernel).stage : kernel.produce;
  const std::vector<int> loaded = codegen::streamed_sizes(produce, by_rows);
  std::vector<int> all = loaded;
  for (const plan::Stage* stage : {&kernel.produce, kernel.consume ? &*kernel.consume : &kernel.produce}) {
    extend(all, codegen::streamed_sizes(*stage, false));
    for (const ir::Id output : stage->outputs) all.push_back(size_of(kernel.arguments[output].type));
  }
  return {all.empty() ? 4 : std::ranges::max(all), std::max(std::reduce(loaded.begin(), loaded.end()), 1),
          std::max<std::int64_t>(codegen::value_bytes(kernel.value_types), 1), max_elements_of(kernel, produce)};
}

Tiling tuned(Tiling usual, std::string_view family, const Limits& limits, const tuning::Sizes& sizes) {
  const auto size = [&](std::string_view size_class, int value, int least, std::int64_t most) {
    return static_cast<int>(
        sizes.get(fmt::format("{}.{}", family, size_class), value, tuning::powers_of_two(least, most)));
  };
  const std::int64_t run_bytes = usual.element_bytes * usual.run;
  const bool has_fixed_runs = usual.min_runs >= usual.max_runs;
  const std::int64_t min_bytes = usual.thread_bytes + run_bytes * (has_fixed_runs ? usual.runs : usual.min_runs);

  Tiling tiling = usual;
  tiling.threads = size("group_size", usual.threads, 32,
                        std::min<std::int64_t>(limits.max_threads, limits.shared_bytes / min_bytes));
  if (!has_fixed_runs) {
    const std::int64_t fitting =
        run_bytes > 0 ? (limits.shared_bytes / tiling.threads - usual.thread_bytes) / run_bytes : usual.max_runs;
    const int runs = tiling.threads > usual.threads ? std::min(usual.runs, floor_power(fitting)) : usual.runs;
    tiling.runs = size("register_tile_size", runs, usual.min_runs, std::min<std::int64_t>(usual.max_runs, fitting));
  }
  // A thread keeps the registers that it was meant to have, and gets more for more runs.
  if (usual.resident_groups > 1) {
    const int threads = usual.resident_groups * usual.threads * usual.runs / std::max(tiling.runs, usual.runs);
    tiling.resident_groups = std::clamp(threads / tiling.threads, 1, std::max(usual.resident_groups, 16));
  }
  return tiling;
}

Tiling map_tiling(const Traffic& traffic, const Limits& limits) { return tile(traffic, limits, 256, 32, 2); }
Tiling stencil_tiling(const Traffic& traffic, const Limits& limits) {
  Tiling tiling = tile(traffic, limits, 128, 256, 4);
  if (traffic.loaded_bytes <= 32 || traffic.loaded_bytes > 128) return tiling;

  // Most loads of a wide stencil hit the cache, which takes as long for a number as for a run. So a thread takes whole
  // runs, with at most 128 registers.
  tiling.run = std::min(access_bytes / traffic.widest_field, traffic.max_elements);
  tiling.max_runs = std::min(tiling.max_runs, traffic.max_elements / tiling.run);
  tiling.runs = std::min(tiling.max_runs, floor_power(256 / (tiling.run * traffic.loaded_bytes)));
  tiling.resident_groups = 4;
  return tiling;
}

Tiling fold_tiling(const Traffic& traffic, const Limits& limits) {
  return tile(traffic, limits, 256, 128, 4, 2 * traffic.value_bytes);
}

Tiling segment_tiling(const Traffic& traffic, const Limits& limits) {
  Tiling tiling = tile(traffic, limits, 128, 128, 4);
  const std::int64_t registers =
      24 + std::int64_t{tiling.run} * tiling.runs * std::max(traffic.loaded_bytes, traffic.value_bytes) / 4;
  if (traffic.pays_to_unroll() && traffic.value_bytes <= 8)
    tiling.resident_groups = static_cast<int>(processor_registers / tiling.threads / registers);
  tiling.min_runs = std::max(2 / tiling.run, 1);
  tiling.runs = std::max(tiling.runs, tiling.min_runs);
  tiling.element_bytes = traffic.value_bytes + 2;
  tiling.thread_bytes = 2 * tiling.element_bytes + 8;
  const std::int64_t shared_bytes = tiling.thread_bytes + tiling.element_bytes * tiling.run * tiling.runs;
  tiling.threads = std::min(tiling.threads, floor_power(limits.shared_bytes / shared_bytes));
  return tiling;
}

Tiling segment_warp_tiling(const Traffic& traffic, const Limits& limits) {
  // A segment begins anywhere, so runs would seldom be aligned.
  Tiling tiling =
      tile({access_bytes, traffic.loaded_bytes, traffic.value_bytes, traffic.max_elements}, limits, 512, 64, 2);
  if (traffic.pays_to_unroll() && traffic.value_bytes <= 8) tiling.resident_groups = 4;
  return tiling;
}

Tiling look_back_tiling(const Traffic& traffic, const Limits& limits) {
  // A tile waits for its prefix while it sits in registers, so large tiles in small groups hide that best.
  Tiling tiling = tile(traffic, limits, 128, 256, 16, 2 * traffic.value_bytes);
  if (traffic.value_bytes <= 16) tiling.resident_groups = 5;
  return tiling;
}

Tiling filter_tiling(const Traffic& traffic, const Limits& limits, bool looks_back) {
  if (!looks_back) return tile(traffic, limits, 128, 32, 2);
  // A tile waits for its place in shared memory, of which it takes 32 KiB.
  Tiling tiling = tile(traffic, limits, 128, 256, 16);
  tiling.resident_groups = 6;
  tiling.element_bytes = traffic.value_bytes;
  return tiling;
}

Tiling permute_tiling(const Traffic& traffic, const Limits& limits, Privacy privacy, bool retries) {
  if (privacy != Privacy::few_bins) return tile(traffic, limits, privacy == Privacy::none ? 256 : 1024, 64, 4);
  // The loops around compare-and-swap need more registers than three groups leave. Each element has a loop of its
  // own, so a thread takes about 8, but two runs at least, to have a load in flight while it retries.
  Tiling tiling = tile(traffic, limits, 512, retries ? 128 : 64, 4);
  if (retries) tiling.runs = std::min(tiling.runs, std::max(2, 8 / tiling.run));
  if (traffic.value_bytes <= 16) tiling.resident_groups = retries ? 2 : 3;
  return tiling;
}

Chunks cut_into(std::int64_t length, std::int64_t wanted, std::int64_t unit) {
  const std::int64_t each = std::min(round_up(ceil_div(length, std::max<std::int64_t>(wanted, 1)), unit), length);
  return {ceil_div(length, each), each};
}

int width_log(std::int64_t items, std::int64_t each, int threads) {
  const auto wanted = static_cast<std::uint64_t>(std::clamp<std::int64_t>(ceil_div(items, each), 1, threads));
  return static_cast<int>(std::bit_width(wanted - 1));
}

RowFold configure_rows(const Geometry& geometry, const Tiling& tiling, std::int64_t wanted_groups) {
  const std::int64_t to_fill = wanted_groups / geometry.outer;
  const std::int64_t for_accuracy = ceil_div(geometry.length, max_chain * tiling.threads * tiling.run);
  // A second pass costs as much as a few tiles do.
  const bool is_brief = geometry.length <= 4 * tiling.tile();
  return {width_log(geometry.length, std::int64_t{tiling.run} * tiling.runs, tiling.threads),
          cut_into(geometry.length, is_brief ? 1 : std::max(to_fill, for_accuracy), tiling.tile())};
}

ColumnFold configure_columns(const Geometry& geometry, const Tiling& tiling, std::int64_t wanted_groups) {
  ColumnFold fold;
  fold.down_log = width_log(geometry.length, 4 * std::int64_t{tiling.runs}, tiling.threads);
  fold.across_log =
      width_log(geometry.inner, tiling.run, std::max(std::min(32, tiling.threads), tiling.threads >> fold.down_log));
  fold.down_log = std::min(fold.down_log, std::countr_zero(static_cast<unsigned>(tiling.threads)) - fold.across_log);

  const std::int64_t patches = geometry.outer * ceil_div(geometry.inner, std::int64_t{tiling.run} << fold.across_log);
  const std::int64_t patches_per_group = tiling.threads >> (fold.across_log + fold.down_log);
  const std::int64_t to_fill = wanted_groups * patches_per_group / patches;
  const std::int64_t for_accuracy = ceil_div(geometry.length, max_chain << fold.down_log);
  fold.chunks =
      cut_into(geometry.length, std::max(to_fill, for_accuracy), std::int64_t{16} * tiling.runs << fold.down_log);
  fold.groups = ceil_div(patches * fold.chunks.count, patches_per_group);
  return fold;
}

Chunks configure_column_scan(const Geometry& geometry, const Tiling& tiling, std::int64_t wanted_threads) {
  const std::int64_t threads = geometry.outer * ceil_div(geometry.inner, tiling.run);
  // Cutting costs a second read, which only pays when most of the device would be idle.
  const std::int64_t to_fill = wanted_threads / threads;
  const std::int64_t for_accuracy = ceil_div(geometry.length, max_chain * 4);
  return cut_into(geometry.length, std::min(std::max(to_fill < 4 ? 1 : to_fill, for_accuracy), max_chain), 128);
}

}  // namespace keel::detail::gpu
