// The analyses and choices that turn a graph into kernels.
#pragma once

#include "plan/fusion/fuser.hpp"

namespace keel::detail::plan {

/// Its members refer to each other, and to what it is made from.
struct Fusion {
  Fusion(const ir::Graph& graph, analysis::Assumptions& assumptions, const tuning::Target& target,
         const Options& options, std::span<const std::shared_ptr<const TileProgram>> tiles = {})
      : placement(graph, target.replays_loops),
        equalities(graph, placement, &assumptions),
        uses(graph, equalities, assumptions),
        updates(graph),
        inlining(graph, placement, uses, updates, target.recomputes),
        grouping(graph, placement, equalities, uses, updates, inlining, target, options),
        decisions{graph, placement, equalities, inlining, grouping, target, options, tiles} {}
  Fusion(const Fusion&) = delete;
  Fusion& operator=(const Fusion&) = delete;
  ~Fusion() = default;

  Placement placement;
  Equalities equalities;
  Uses uses;
  Updates updates;
  Inlining inlining;
  Grouping grouping;
  Decisions decisions;
};

}  // namespace keel::detail::plan
