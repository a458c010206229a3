// Which values of a region differ from one index of a nest to another.
#pragma once

#include <set>

#include "ir/graph.hpp"

namespace keel::detail::analysis {

/// The nodes of a region and of all regions in it, in order.
ir::Ids nodes_within(const ir::Graph& graph, ir::Id region);

/// For each region, whether it is that of a nest or lies in one.
std::vector<bool> find_nested_regions(const ir::Graph& graph);

/// The values from outside that a region uses, with their extents, in order.
ir::Refs free_values(const ir::Graph& graph, ir::Id region);

class Variance {
 public:
  /// `nodes` are in order, and have all that may depend on the `indices`.
  Variance(const ir::Graph& graph, std::span<const ir::Id> nodes, std::span<const ir::Ref> indices);

  /// A branch, loop or nest varies if anything that it gives does.
  [[nodiscard]] bool varies(ir::Id node) const { return varying_.contains(node); }
  [[nodiscard]] bool varies(ir::Ref value) const { return varies(value.node); }
  [[nodiscard]] bool any_varies(std::span<const ir::Ref> values) const;

  /// Whether the indices may take different sides of a branch, or different numbers of rounds.
  [[nodiscard]] bool diverges(const ir::Node& control) const;

  /// Whether item `k` of what a branch, loop or nest gives varies.
  [[nodiscard]] bool varies(ir::Id control, std::size_t k) const { return items_.contains({control, k}); }

 private:
  void visit_control(ir::Id id, const ir::Node& node);

  const ir::Graph& graph_;
  std::set<ir::Id> varying_;
  std::set<std::pair<ir::Id, std::size_t>> items_;
};

}  // namespace keel::detail::analysis
