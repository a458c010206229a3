// Turns the function of a kernel with nested folds into the graph of a tile program.
//
// The function's loops become nodes, whose results are then *held*. All other values are computed where they are
// needed.
#pragma once

#include "ir/graph_builder.hpp"
#include "ir/splice.hpp"
#include "plan/kernel.hpp"

namespace keel::detail::plan {

/// The graph of a row, and what it needs of its kernel. Its parameters are the index, the kernel's arguments that are
/// not outputs, and then the outputs if they are whole arrays.
struct Outline {
  ir::Graph graph;
  int team = 1;
  std::int64_t block_rows = 1, block_columns = 1;  // As in `TileSkeleton`.
  std::string_view purpose{};
  int resident_groups = 1;
};

/// A team for each element, which shares the element's outermost folds. Nothing if it could share none.
std::optional<Outline> outline_for_teams(const Kernel& kernel, int team);

// In the others, a team takes a block of elements, and each thread its own.

/// The team loads what all its threads read in their folds, `max_chunk` elements at a time. A thread has one element,
/// or a patch of `patch_rows` rows. Nothing if a single element's folds read nothing in common.
std::optional<Outline> outline_with_common_loads(const Kernel& kernel, int team, int patch_rows,
                                                 const std::function<std::int64_t(std::int64_t usual)>& max_chunk);

/// The team loads the rows that its threads each read for themselves, which lie together. `width_of` gives the value of
/// an argument, if it is at most `limit`. Nothing if there are no such rows that fit `room` bytes.
using WidthOf = std::function<std::optional<std::int64_t>(ir::Id argument, std::int64_t limit)>;
std::optional<Outline> outline_with_own_rows(const Kernel& kernel, int team, std::int64_t room,
                                             const WidthOf& width_of);

/// What all forms are written with.
class Outliner {
 public:
  /// The function's parameters are the index of a team and, unless `space` is empty, the rank of a thread. Held values
  /// have that space.
  Outliner(const Kernel& kernel, ir::FunctionPtr source, int threads);

  /// Writes values of a region into a node's function. `given` has those that only the caller knows.
  ir::Scalars evaluate(ir::FunctionWriter& f, ir::Id region, std::span<const ir::Id> roots,
                       const std::map<ir::Id, ir::Id>& given = {}, const ir::Substitute& substitute = {}) const;
  ir::Refs add_map(ir::Id region, std::span<const ir::Id> roots, const ir::Substitute& substitute = {});

  /// Whether a value can be computed by itself: it cannot fail, or its failure is sure to be that of its region.
  [[nodiscard]] bool stands_alone(ir::Id value) const { return !function[value].may_fail || certain[value]; }

  /// The values of a branch's or loop's results that are used.
  [[nodiscard]] ir::Ids results_of(ir::Id control) const;
  void hold_results(ir::Id control, const ir::Refs& values);

  /// Holds those of the values that can stand alone and take any work.
  void hold(ir::Id region, ir::Ids values);

  /// The values from outside that a branch or loop uses in its regions.
  [[nodiscard]] ir::Ids used_within(ir::Id control) const;

  ir::FunctionPtr kept;
  const ir::Function& function;
  ir::GraphBuilder out;
  ir::Refs space;
  std::map<ir::Id, ir::Ref> held;
  std::vector<bool> certain;

 private:
  std::map<ir::Word, ir::Ref> arguments_;
};

/// The number of the argument with that scalar, or else the number of arguments.
std::size_t argument_for(const Kernel& kernel, Slot scalar);

/// The extents of a kernel's space, in a function with its arguments. It has an argument for each.
ir::Scalars extents_in(ir::Builder& builder, const Kernel& kernel);

/// What a kernel's function takes for the element with that flat index.
ir::Ids index_of(const ir::Scalar& flat, std::span<const ir::Scalar> extents);

}  // namespace keel::detail::plan
