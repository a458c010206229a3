// The region of a nest as a graph of its own.
#pragma once

#include "analysis/assumptions.hpp"

namespace keel::detail::plan {

struct Extracted {
  /// Its parameters are the index, and then `arguments`.
  ir::Graph graph;
  ir::Refs arguments;  // Values of the graph around the nest.
};

/// The views that the region reads come with it, as do the maps that only it reads, a row at a time.
Extracted extract(const ir::Graph& graph, const ir::Node& nest);

/// Makes constants of the small extents that are known, so that their loops unroll and their arrays fit registers.
ir::Graph pin_small_extents(const ir::Graph& graph, analysis::Assumptions& assumptions);

/// Has a row that several operations read loaded once.
void store_shared_rows(ir::Graph& graph, analysis::Assumptions& assumptions);

inline constexpr std::int64_t max_pinned_extent = 64;

}  // namespace keel::detail::plan
