// The scratch space in which a permute keeps the rounding errors of its `float` sums. kernels/prelude/residuals.h has
// the method and the layout.
#pragma once

#include <cstdint>

#include "plan/kernel.hpp"
#include "runtime/runtime.hpp"

namespace keel::detail::backend {

struct Residuals {
  runtime::BufferPtr words;  // Empty if no sum needs them.
  std::int64_t slots = 0;
};

/// Makes them for each launch of a kernel with permutes.
class ResidualMaker {
 public:
  ResidualMaker(const plan::Kernel& kernel, runtime::Runtime& runtime);

  /// For `size` elements that go to `targets` places, with at most `additions` to any one. The cost is in proportion to
  /// the elements, so that a small update of a large array stays cheap.
  [[nodiscard]] Residuals make(std::int64_t size, std::int64_t targets, std::int64_t additions) const;

 private:
  runtime::Runtime& runtime_;
  Location source_;
  std::int64_t sums_;  // The fields that need them.
};

}  // namespace keel::detail::backend
