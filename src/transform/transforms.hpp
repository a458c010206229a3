// The passes from graph to graph. plan/passes.cpp runs them in order, and each one's file shows what it does.
//
// Those that take `Assumptions` make a graph that is right only for the arguments of which those hold.
#pragma once

#include "analysis/assumptions.hpp"
#include "tuning/options.hpp"
#include "tuning/target.hpp"

namespace keel::detail::transform {

using analysis::Assumptions;

/// Adds every check that tracing would have made, to a graph that may claim anything.
ir::Graph harden(const ir::Graph& graph);

/// What `expand_calls` may rely on.
struct Expansion {
  Assumptions* assumptions = nullptr;
  std::function<bool(const ir::Routine&)> offers = [](const ir::Routine&) { return false; };

  /// Whether to keep each Fourier transform that has a batch axis, or only one axis. Ranks can distribute those.
  bool is_for_ranks = false;

  /// Whether to replace only the calls in nests, and of those only what cannot be batched as it is.
  bool only_in_nests = false;

  /// Whether a body may have nests.
  bool makes_nests = false;
};

/// Replaces each call that has a body by a routine that the device offers, or else by that body.
ir::Graph expand_calls(const ir::Graph& graph, const Expansion& expansion);

/// Merges equal nodes, writes constants into functions, and skips what changes nothing.
ir::Graph simplify(const ir::Graph& graph);

/// Drops the nodes, the fields and the state of loops that no result needs.
ir::Graph prune(ir::Graph graph);

/// Writes stencils as maps that load their neighbours.
ir::Graph lower_stencils(const ir::Graph& graph, bool only_in_nests = false);

/// Replaces the scalars that follow from the arguments by `Precomputed` ones, and gives equal extents one node.
ir::Graph specialise(const ir::Graph& graph, Assumptions& assumptions);

/// The same for part of the program, whose own parameters are not known beforehand.
ir::Graph specialise_part(const ir::Graph& graph, Assumptions& assumptions);

/// Removes the checks that cannot fail.
ir::Graph remove_checks(const ir::Graph& graph, Assumptions& assumptions);

/// Writes a choice between an array and that array after a small write as one write.
ir::Graph predicate_writes(const ir::Graph& graph, Assumptions& assumptions);

/// Writes each `Update` as a map or as a permute. Without assumptions, all are permutes.
ir::Graph lower_updates(const ir::Graph& graph, Assumptions* assumptions = nullptr);

/// Makes a fold node of each nested fold that would run again for elements, or rounds, that it does not depend on,
/// and of each in a nest, where a team can then share it.
ir::Graph hoist_folds(const ir::Graph& graph, Assumptions& assumptions);

/// Whether a node may be, or may hold, a sum of products.
bool may_contract(const ir::Graph& graph, const ir::Node& node);

/// Gives each sum of products the form that suits its sizes, however it was written.
ir::Graph lower_contractions(const ir::Graph& graph, Assumptions& assumptions, const tuning::Target& target,
                             const tuning::Options& options);

/// Writes each sum of products as a fold whose first axis is the one that its operands are split along.
ir::Graph align_contractions(const ir::Graph& graph);

/// Sorts rows of up to twice the length that a team can sort as two halves, and merges those.
ir::Graph halve_sorts(const ir::Graph& graph, Assumptions& assumptions);

/// Moves the work that no round changes out of loops.
ir::Graph hoist_invariants(const ir::Graph& graph, Assumptions& assumptions);

/// Lets a time loop only record what it would accumulate in scalars, which are then worked out after it.
ir::Graph defer_accumulators(const ir::Graph& graph, Assumptions& assumptions);

/// Frees the host from the scalars that follow from a loop's index, so that rounds can be merged or replayed.
ir::Graph sink_indices(const ir::Graph& graph, Assumptions& assumptions, const tuning::Target& target);

/// Writes what no skeleton does in terms of what one does. Afterwards a segmented scan is a `FlaggedScan`, a sort calls
/// `RadixSort`, every permute that collides suits the target, and one with no extras leaves the places that it does
/// not write undefined.
ir::Graph lower(const ir::Graph& graph, Assumptions& assumptions, const tuning::Target& target,
                const tuning::Options& options);

/// Moves each permute after the readers of the array that it starts from.
ir::Graph delay_updates(const ir::Graph& graph);

}  // namespace keel::detail::transform
