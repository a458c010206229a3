// From the graph of one row to a tile program that has no team yet.
#pragma once

#include "plan/fusion/decide.hpp"
#include "plan/tiles/teams.hpp"

namespace keel::detail::plan {

/// The passes that a row's graph needs. False if it has what no team can do.
bool prepare_for_team(ir::Graph& graph, analysis::Assumptions& assumptions);

class Draft {
 public:
  /// The graph's parameters are an index of that `rank`, so many `arguments`, and then arrays that may start from any
  /// elements. It outlives the draft.
  Draft(const ir::Graph& graph, std::size_t rank, std::size_t arguments, analysis::Assumptions& assumptions,
        const tuning::Target& target, const Options& options, tuning::Target::Recomputing recomputes);

  [[nodiscard]] const Decisions& decisions() const { return fusion_.decisions; }

  TileProgram program;
  std::vector<Output> outputs;
  bool is_bounded = true;  // If not, some extents are `Bounds::endless`.

 private:
  void describe(std::size_t rank, analysis::Assumptions& assumptions);

  tuning::Target target_;
  Fusion fusion_;
};

}  // namespace keel::detail::plan
