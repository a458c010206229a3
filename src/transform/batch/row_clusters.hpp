// Finds the work that goes row by row in a graph that was written without nests.
#pragma once

#include <set>

#include "analysis/assumptions.hpp"
#include "tuning/options.hpp"
#include "tuning/target.hpp"

namespace keel::detail::transform {

/// Nodes whose first axes are the same rows, and that read each other only within a row. No other node uses one of
/// them before the last.
struct RowCluster {
  ir::Refs rows;
  ir::Ids members{};

  /// Folds of members over all the rows, which they all serve. A team then takes a block of rows in turn.
  ir::Ids totals{};

  /// Members, and such folds, that the graph keeps too. They are cheaper to compute again than to store.
  std::set<ir::Id> kept{};

  [[nodiscard]] ir::Id last() const;
};

/// Whether the graph has a sort, scan or fold along the last of several axes.
bool has_row_work(const ir::Graph& graph);

/// Those that gain by staying on the chip: a sort or a scan, or a fold whose result is used in the row's other
/// elements. `is_inlined` says whether fusion would compute a node inside its users.
std::vector<RowCluster> find_row_clusters(const ir::Graph& graph, analysis::Assumptions& assumptions,
                                          const tuning::Target& target, const tuning::Options& options,
                                          const std::function<bool(ir::Id)>& is_inlined);

/// Makes a nest of each cluster, and puts the clusters in the order of their nests.
///
///   s = sort(x); y = generate(n, k) { s(i, j) * 2 }   →   y = nest(i) { r = sort(x[i]); generate(k) { r(j) * 2 } }
ir::Graph nest_rows(const ir::Graph& graph, std::vector<RowCluster>& clusters, const tuning::Target& target);

}  // namespace keel::detail::transform
