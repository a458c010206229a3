// The generated part of kernels/skeleton/map_patches.h.
#pragma once

#include <string>

#include "plan/kernel.hpp"

namespace keel::detail::codegen {

/// How many of the first parameters of the kernel's patch are the same for a whole group: all coordinates but columns.
std::size_t common_patch_parameters(const plan::Kernel& kernel);

/// `Staged`, and `produce_patch`, which computes and stores the elements of some rows and columns of one plane.
std::string patch_hook(const plan::Kernel& kernel);

}  // namespace keel::detail::codegen
