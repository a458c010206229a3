// Taking the nests of a graph apart.
#pragma once

#include "analysis/assumptions.hpp"
#include "transform/rewrite.hpp"

namespace keel::detail::transform {

/// Adds what stands for an old nest, and gives an array with the elements of each of its results. Or declines.
using NestRule = std::function<std::optional<Refs>(Rewriter& out, const ir::Node& nest)>;

/// Applies a rule to the nests that stand in no other. What it writes may have further nests.
ir::Graph replace_nests(const ir::Graph& graph, const NestRule& rule);

/// Writes a nest's region once for all its indices: see batcher.hpp.
Refs batch(Rewriter& out, const ir::Node& nest);

/// Batches all nests.
ir::Graph batch_nests(const ir::Graph& graph);

/// Moves the work that ignores a nest's last index out of it, so that it runs once for each value of the others.
///
///   nest(i, j) { s = sort(x[i]); s(j) }   →   all = sort(x); nest(i, j) { all(i, j) }
ir::Graph split_nests(const ir::Graph& graph, analysis::Assumptions& assumptions);

}  // namespace keel::detail::transform
