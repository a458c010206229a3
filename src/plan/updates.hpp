// Lets a permute write into the very buffer it starts from, by getting all reads of that buffer done first.
//
// Whether the buffer is then really free is decided when the plan runs. If it is not, it is copied.
#pragma once

#include <set>

#include "ir/graph.hpp"

namespace keel::detail::plan {

/// The same graph, with each permute after the readers of its old array that do not need its result.
ir::Graph delay_updates(const ir::Graph& graph);

class Updates {
 public:
  explicit Updates(const ir::Graph& graph);

  /// The first permute or loop that would overwrite what this producer reads, or `none`. It cannot be inlined into
  /// that or into anything later.
  [[nodiscard]] ir::Id deadline(ir::Id node) const { return deadlines_[node]; }

  /// `node`, or else the branch or loop of `region` that it is in. A deadline that is a loop covers all its nodes.
  [[nodiscard]] ir::Id seen_from(ir::Id region, ir::Id node) const;

  /// Whether it is a permute whose old array has readers, and so must keep its place in a kernel of its own.
  [[nodiscard]] bool stands_alone(ir::Id node) const { return alone_.contains(node); }

 private:
  const ir::Graph& graph_;
  ir::Ids owners_;
  ir::Ids deadlines_;
  std::set<ir::Id> alone_;
};

}  // namespace keel::detail::plan
