// Which scalars on the host are known to be equal, though they are different values of the graph.
//
// A guard leaves its value as it is, and a map's arrays have one shape or the program has stopped. Knowing so lets
// kernels over one space merge, and bounds checks vanish.
#pragma once

#include "analysis/assumptions.hpp"
#include "analysis/edges.hpp"
#include "analysis/placement.hpp"

namespace keel::detail::analysis {

class Equalities {
 public:
  /// Without `assumptions` it knows only what the graph itself shows.
  Equalities(const ir::Graph& graph, const Placement& placement, Assumptions* assumptions = nullptr);

  /// Whether an extent is known to be 1.
  [[nodiscard]] bool is_one(ir::Ref extent) const;

  /// `value - extent`, if that is known and small.
  [[nodiscard]] std::optional<std::int64_t> excess(ir::Ref value, ir::Ref extent) const;

  /// The same for the size of an `int64` constant, as when a host integer stands for an extent.
  [[nodiscard]] std::optional<std::int64_t> excess(const ir::Instruction& constant, ir::Ref extent) const;

  /// The same for the parameters and constants of a map's function, beside the map's extent on an axis.
  [[nodiscard]] Excess excess_in(const ir::Node& map, std::size_t axis) const;

  /// The same value for all that are known to equal `ref`. The host has it no later than `ref`.
  [[nodiscard]] ir::Ref operator()(ir::Ref ref) const;
  [[nodiscard]] ir::Refs operator()(std::span<const ir::Ref> refs) const {
    return collect(refs, [this](ir::Ref ref) { return (*this)(ref); });
  }

 private:
  const ir::Graph* graph_;
  Assumptions* assumptions_;
  const ir::Numbering* number_;
  mutable ir::Refs equal_to_;  // A forest, whose paths are shortened as they are followed.
};

}  // namespace keel::detail::analysis
