// Runs a grid with a fiber for each thread, in an order that a seed decides.
//
// Several blocks are resident at once. A thread runs until it must wait for its warp or its block, and turns vary
// widely in length, so that one warp or block often gets far ahead of the others, as it may on a GPU.
#pragma once

#include <cstdint>
#include <functional>

#include "emulator/link.hpp"
#include "runtime/device.hpp"

namespace keel::test::emulator {

/// Calls `kernel` once for each thread. A fault or a deadlock is a `DeviceError`.
void run_grid(Link& link, const detail::runtime::LaunchShape& shape, std::uint64_t seed,
              const std::function<void()>& kernel);

}  // namespace keel::test::emulator
