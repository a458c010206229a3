// Makes the kernel of one group: picks its skeleton, and writes the stages and the operator around it.
#pragma once

#include "plan/fusion/fuser.hpp"

namespace keel::detail::plan {

Kernel build_kernel(const Decisions& decisions, const FusionGroup& group);

/// Takes `count` ids off the front.
ir::Ids take(std::span<const ir::Id>& ids, std::size_t count);

/// The operators of the collectives as one, on the kernel's value.
ir::FunctionPtr side_by_side(const Decisions& decisions, Kernel& kernel, std::span<const ir::Id> collectives);

std::vector<Kernel::Origin> origins_of(const ir::Graph& graph, const FusionGroup& group);

}  // namespace keel::detail::plan
