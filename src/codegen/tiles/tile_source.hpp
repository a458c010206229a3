// A tile program as source text.
#pragma once

#include <string>

#include "plan/kernel.hpp"
#include "tuning/sizes.hpp"

namespace keel::detail::codegen {

/// Defines `run_row`, which kernels/skeleton/tile.h and kernels/cpu/tile.h call. On a GPU it also defines `Chip`, which
/// is a group's shared memory, and the constants of kernels/block/team.h.
std::string tile_source(const plan::Kernel& kernel, bool is_for_gpu, const tuning::Sizes& sizes);

}  // namespace keel::detail::codegen
