// The arrays that a kernel's permutes write into.
#pragma once

#include <string>

#include "plan/kernel.hpp"

namespace keel::detail::codegen {

/// `read_target` and `write_target`.
std::string declare_target_access(const plan::Kernel& kernel, const plan::Permute& permute);

/// For kernels/prelude/residuals.h: `FOR_EACH_SUM` and `FLOAT_SUMS`.
std::string declare_float_sums(const plan::Kernel& kernel);

/// For kernels/block/update.h: those, `FOR_EACH_FIELD`, `IS_ATOMIC`, `PERMUTES` and `TARGETS_OF(permute)`.
std::string declare_targets(const plan::Kernel& kernel);

}  // namespace keel::detail::codegen
