// Taking the nests of a graph apart.
#pragma once

#include "analysis/assumptions.hpp"
#include "transform/rewrite.hpp"
#include "tuning/options.hpp"
#include "tuning/target.hpp"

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

/// Whether the graph has a sort or a scan along the last of several axes.
bool has_row_work(const ir::Graph& graph);

/// Makes a nest of each such operation whose rows suit a team, and of the work on the same rows that follows it.
///
///   s = sort(x); y = generate(n, k) { s(i, j) * 2 }   →   y = nest(i) { r = sort(x[i]); generate(k) { r(j) * 2 } }
ir::Graph nest_rows(const ir::Graph& graph, analysis::Assumptions& assumptions, const tuning::Target& target,
                    const tuning::Options& options);

}  // namespace keel::detail::transform
