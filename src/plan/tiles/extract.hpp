// The region of a nest as a graph of its own.
#pragma once

#include <algorithm>

#include "analysis/assumptions.hpp"

namespace keel::detail::plan {

struct Extracted {
  /// A value of the graph around the nest. An array may be wanted with one of its axes moved to the end.
  struct Argument {
    ir::Ref value;
    ir::Id last_axis = ir::none;
  };

  /// Its parameters are the index, and then `arguments`.
  ir::Graph graph;
  std::vector<Argument> arguments;
  bool has_strided_rows = false;  // Whether it reads a row whose elements are not neighbours in memory.
};

/// The views that the region reads come with it, as do the maps that only it reads, a row at a time. With
/// `transposes` it asks for arguments in which no row is strided.
Extracted extract(const ir::Graph& graph, const ir::Node& nest, bool transposes);

/// A loop that overwrites each slice of an array in turn, and never reads it, may start from any elements. Such a start
/// becomes one more parameter, which nothing supplies.
ir::Graph drop_overwritten_starts(const ir::Graph& graph, analysis::Assumptions& assumptions);

/// `items` with the one at `axis` moved to the end.
template <class T>
std::vector<T> with_last(std::vector<T> items, ir::Id axis) {
  std::rotate(items.begin() + axis, items.begin() + axis + 1, items.end());
  return items;
}

/// Makes constants of the small extents that are known, so that their loops unroll and their arrays fit registers.
ir::Graph pin_small_extents(const ir::Graph& graph, analysis::Assumptions& assumptions);

/// Loads a row once if several operations read it, or if a loop does and `pin_small_extents` has found it short.
void store_shared_rows(ir::Graph& graph, analysis::Assumptions& assumptions);

inline constexpr std::int64_t max_pinned_extent = 64;

}  // namespace keel::detail::plan
