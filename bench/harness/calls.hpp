// The timing of calls that have no peer.
#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

#include "keel/keel.hpp"

namespace keel::bench {

/// The least of a few batches, in milliseconds for one call. The device is never idle, so this is the kernels' time.
double time_calls(const Context& context, int calls, const auto& call, int batches = 5) {
  double least = std::numeric_limits<double>::infinity();
  context.sync();
  for (int batch = 0; batch < batches; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < calls; ++k) call();
    context.sync();
    least =
        std::min(least, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return least / calls;
}

}  // namespace keel::bench
