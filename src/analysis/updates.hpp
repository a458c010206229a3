// Lets a permute write into the very buffer it starts from, by getting all reads of that buffer done first.
//
// Whether the buffer is then really free is decided when the plan runs. If it is not, it is copied.
#pragma once

#include <map>
#include <set>

#include "ir/graph.hpp"

namespace keel::detail::analysis {

/// For each array that may be overwritten, or that shares its buffer: the last node to do so. That is a permute that
/// starts from it, or a loop that takes it as a state and overwrites that. A program's inputs are left out, since the
/// caller still has them.
std::map<ir::Ref, ir::Id> find_writers(const ir::Graph& graph);

/// The branch or loop that each region belongs to.
ir::Ids find_owners(const ir::Graph& graph);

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

}  // namespace keel::detail::analysis
