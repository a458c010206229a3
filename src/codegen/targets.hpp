// The arrays that a GPU kernel's permutes write into, as macros for kernels/block/update.h.
#pragma once

#include <string>

#include "plan/kernel.hpp"

namespace keel::detail::codegen {

/// `FOR_EACH_FIELD`, `IS_ATOMIC` and `PERMUTES`, and for siblings `TARGETS_OF(permute)`.
std::string declare_targets(const plan::Kernel& kernel);

}  // namespace keel::detail::codegen
