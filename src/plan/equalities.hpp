// Which scalars on the host are known to be equal, though they are different values of the graph.
//
// A guard leaves its value as it is, and a map's arrays have one shape or the program has stopped. Knowing so lets
// kernels over one space merge, and bounds checks vanish.
#pragma once

#include "plan/placement.hpp"

namespace keel::detail::plan {

class Equalities {
 public:
  Equalities(const ir::Graph& graph, const Placement& placement);

  /// The same value for all that are known to equal `ref`. The host has it no later than `ref`.
  [[nodiscard]] ir::Ref operator()(ir::Ref ref) const;
  [[nodiscard]] ir::Refs operator()(std::span<const ir::Ref> refs) const {
    return collect(refs, [this](ir::Ref ref) { return (*this)(ref); });
  }

 private:
  const ir::Numbering* number_;
  mutable ir::Refs equal_to_;  // A forest, whose paths are shortened as they are followed.
};

}  // namespace keel::detail::plan
