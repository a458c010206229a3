// Makes the kernel of one group: picks its skeleton, and writes the stages and the operator around it.
#pragma once

#include "plan/fuser.hpp"

namespace keel::detail::plan {

Kernel build_kernel(const Decisions& decisions, const Group& group);

}  // namespace keel::detail::plan
