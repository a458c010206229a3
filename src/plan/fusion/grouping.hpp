// Gathers the nodes that are not inlined into kernels.
//
// Going from inputs to results, a node joins the kernel of its latest operand if it reads that kernel's results only
// at its own index, or else the latest kernel over its own space that comes after all its operands. It then runs at
// that kernel's place in the order, so no cycle can form. This is how maps fuse onto the results of folds and scans,
// and how siblings share one pass. A kernel with scatters may also move to a later place, until something uses it.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analysis/equalities.hpp"
#include "plan/fusion/inlining.hpp"
#include "tuning/options.hpp"
#include "tuning/target.hpp"

namespace keel::detail::plan {

struct FusionGroup {
  ir::Id first = 0;       // The node whose place in the order it has.
  ir::Refs space;         // Of its producer.
  ir::Ids producers{};    // Computed once for each index of the space.
  ir::Ids collectives{};  // Several are folds along the same axes, or permutes and then folds of everything.
  ir::Ids consumers{};    // Computed once for each result of the collectives.
  ir::Ids inlined{};
  ir::Ids results{};  // The `Result` nodes of a filter.
  Bulk bulk{};
  bool has_stencil = false;
  bool nests = false;
  bool is_awaited = false;    // Whether a node outside it has used it so far.
  std::set<ir::Ref> reads{};  // The stored values whose elements it loads.
  std::string_view reason{};  // Why its first node did not join the kernel of an operand, if it has one.
};

/// Whether it folds a whole array by a basic operation on each field, which threads can do in any order from a neutral
/// value. Such a fold can be part of a stencil's kernel.
bool is_basic_total(const ir::Node& node);

class Grouping {
 public:
  Grouping(const ir::Graph& graph, const Placement& placement, const Equalities& equalities, const Uses& uses,
           const Updates& updates, const Inlining& inlining, const tuning::Target& target, const Options& options);

  [[nodiscard]] const std::vector<FusionGroup>& groups() const { return groups_; }

  /// Whether something outside its kernel needs the value.
  [[nodiscard]] bool is_output(ir::Ref ref) const { return is_output_[placement_.numbering()(ref)]; }

  /// The place in its region's order after which a value is there: a node's number plus 1, or 0 from the start.
  [[nodiscard]] ir::Id ready(ir::Id node) const { return ready_[node]; }

 private:
  /// What a node takes from outside itself and what is inlined into it.
  struct Needs {
    ir::Refs aligned{}, others{};
    ir::Refs loaded{};  // Those of them whose elements it loads.
    ir::Ids inlined{};
    bool has_stencil = false;
  };

  [[nodiscard]] Needs needs_of(ir::Id id) const;
  [[nodiscard]] ir::Id latest(std::span<const ir::Ref> values, ir::Id region) const;
  /// The list of a group that a node can join, or why there is none.
  using Admission = std::variant<ir::Ids*, std::string_view>;
  [[nodiscard]] Admission admit(FusionGroup& group, ir::Id id, const Needs& needs);
  [[nodiscard]] bool suits_scatters(ir::Id id) const;
  [[nodiscard]] bool joins_scatters(const FusionGroup& group, ir::Id id, const Needs& needs) const;
  void mark_used(std::span<const ir::Ref> values);
  [[nodiscard]] bool is_next_state(ir::Id id) const;
  [[nodiscard]] std::optional<ir::Id> later_partner(ir::Id id) const;
  void add(ir::Id id);

  const ir::Graph& graph_;
  const Placement& placement_;
  const Equalities& equalities_;
  const Uses& uses_;
  const Updates& updates_;
  const Inlining& inlining_;
  const Options& options_;
  bool joins_siblings_, joins_scatters_;
  std::vector<FusionGroup> groups_;
  std::vector<int> users_;
  ir::Ids group_of_;
  ir::Ids ready_;
  std::vector<bool> is_output_;
  std::map<std::pair<ir::Id, ir::Refs>, ir::Id> latest_over_;  // By region and space.
  std::map<ir::Id, ir::Id> latest_total_;                      // By region: the latest group that folds a whole array.
};

}  // namespace keel::detail::plan
