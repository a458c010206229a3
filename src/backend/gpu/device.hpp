// A device that runs the skeletons of kernels/skeleton. A new GPU API derives from this, and brings a prelude and
// block primitives; the choice of strategies and launch configurations is shared.
#pragma once

#include <algorithm>
#include <string_view>

#include "runtime/device.hpp"

namespace keel::detail::gpu {

struct Limits {
  int processors = 1;
  int max_threads = 256;                 // In a group.
  std::int64_t shared_bytes = 32 << 10;  // That a kernel may declare.

  /// Whether it runs those of kernels/cuda. They need warps, and that a group may wait for one that started before it,
  /// which OpenCL does not promise.
  bool has_cuda_skeletons = false;
  int parameter_bytes = 32764;

  /// The most that a kernel's one large variable may take, if that is more than `shared_bytes`.
  std::int64_t large_shared_bytes = 0;

  bool has_wide_numbers = true;    // As in `tuning::Target`.
  bool overlaps_launches = false;  // See `LaunchShape::overlaps`.
};

/// Files of kernels/.
struct Dialect {
  std::string_view prelude;
  std::string_view block;
};

class Device : public runtime::Device {
 public:
  [[nodiscard]] virtual const Limits& limits() const = 0;
  [[nodiscard]] virtual Dialect dialect() const = 0;

  [[nodiscard]] tuning::Target target() const override {
    return {.locked_bytes = limits().has_cuda_skeletons ? limits().shared_bytes : 0,
            .has_wide_numbers = limits().has_wide_numbers,
            .teams = {.max_size = std::min(limits().max_threads, limits().has_cuda_skeletons ? 1024 : 128),
                      .warp = limits().has_cuda_skeletons ? 32 : 1,
                      .chip_bytes = limits().shared_bytes,
                      .max_chip_bytes = limits().large_shared_bytes,
                      .threads = 1024 * std::int64_t{limits().processors}}};
  }
  std::unique_ptr<runtime::Launcher> make_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime) override;
};

}  // namespace keel::detail::gpu
