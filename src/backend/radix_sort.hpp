// What the radix sorts of all back ends share: the types of kernels/prelude/keys.h, and the buffers of each round.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "runtime/runtime.hpp"

namespace keel::detail::backend {

std::vector<std::pair<std::string_view, std::int64_t>> radix_constants(const plan::Kernel& kernel, int digit_bits);

struct RadixRound {
  std::int64_t shift = 0;
  std::array<runtime::Parameter, 2> from{}, to{};  // The keys, and the payload if there is one.
};

/// From the lowest digit. The first round reads the kernel's inputs, and the last writes its results.
void for_each_radix_round(const plan::Kernel& kernel, runtime::Runtime& runtime, const runtime::Invocation& invocation,
                          int digit_bits, const std::function<void(const RadixRound&)>& run);

}  // namespace keel::detail::backend
