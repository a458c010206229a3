// Derives the code for the interior of a space from the code for all of it, however that was written.
//
//   u(max(i - 1, 0)) + select(i == n - 1, 0, u(i + 1))   →   u(i - 1) + u(i + 1), with margins of 1 and 1
#pragma once

#include "plan/fusion/fuser.hpp"

namespace keel::detail::plan {

/// How much greater than `extent` the arguments in one of a kernel's functions are. All three outlive it.
analysis::Excess excess_over(ir::Ref extent, const Decisions& decisions, const Kernel& kernel,
                             const ir::Function& function);

/// Whether an instruction on indices may do something else near an edge.
bool is_edge_test(const ir::Function& function, const ir::Instruction& value);

/// The axes of a stage over `space`.
struct StageAxes {
  const Stage& stage;
  const ir::Refs& space;
  const Decisions& decisions;
  const Kernel& kernel;

  /// In the stage's function, or in a copy of it.
  [[nodiscard]] ir::Id coordinate(const ir::Function& function, std::size_t axis) const;
  [[nodiscard]] analysis::Edges edges(std::size_t axis, std::optional<std::int64_t> position = {}) const;
};

/// Nothing if the stage tests for no edge of `space`.
std::optional<Interior> interior_of(const Stage& stage, const ir::Refs& space, const Decisions& decisions,
                                    const Kernel& kernel);

}  // namespace keel::detail::plan
