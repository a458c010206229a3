// A contraction as a batch of matrix products, for a device's routine.
#pragma once

#include "analysis/assumptions.hpp"
#include "transform/contractions/contraction.hpp"

namespace keel::detail::transform {

/// The part that each variable plays. Those whose extent is 1 play none.
struct Roles {
  int left = 0;  // The factor that depends on the rows. The other depends on the columns.
  Ids batch{}, rows{}, columns{}, depth{};
};

/// Nothing unless both factors depend on all summed variables, and each of the others matters to one of them. If the
/// result's own order of axes suits a batch of matrices, it is that of the batch, the rows and the columns.
std::optional<Roles> find_roles(const Contraction& sum, const std::function<bool(Ref extent)>& is_one);

/// The routine that reads the operands in their own types.
ir::Product product_of(const ir::Graph& graph, const Contraction& sum, const Roles& roles);

/// Calls a routine. An operand that it cannot read in place is stored first. Each sum is cut into pieces of `piece`
/// terms, if that is given, and a fold adds those up.
Ref as_product(Rewriter& out, const Contraction& sum, const Roles& roles, ir::Product routine,
               std::optional<Ref> piece);

}  // namespace keel::detail::transform
