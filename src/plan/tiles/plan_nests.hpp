// Chooses the form of each nest: a tile program, or a batch.
#pragma once

#include "analysis/assumptions.hpp"
#include "plan/tiles/program.hpp"

namespace keel::detail::plan {

using TilePrograms = std::vector<std::shared_ptr<const TileProgram>>;

/// The forms that nests were given.
struct Nests {
  struct Batched {
    Remark remark;
    std::vector<Location> sources;  // Of its operations.
  };

  TilePrograms tiles;
  std::vector<Batched> batched;
};

/// Replaces each nest that stands in no other by a call of a new tile program, or else batches it.
ir::Graph plan_nests(const ir::Graph& graph, analysis::Assumptions& assumptions, const tuning::Target& target,
                     const tuning::Options& options, Nests& nests);

/// Does the same for the work on rows that was written without nests, where a tile program suits it.
ir::Graph plan_rows(const ir::Graph& graph, analysis::Assumptions& assumptions, const tuning::Target& target,
                    const tuning::Options& options, Nests& nests);

/// Says at the first kernel of each batch why it is one.
void remark_on_batches(Plan& plan, const Nests& nests);

}  // namespace keel::detail::plan
