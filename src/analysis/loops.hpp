// The parts of a counted loop, and whether it is one that steps a grid through time.
#pragma once

#include <set>
#include "analysis/assumptions.hpp"

namespace keel::detail::analysis {

struct CountedLoop {
  /// Nothing for any other node.
  static std::optional<CountedLoop> of(const ir::Graph& graph, const ir::Node& node);

  ir::Id body = 0;
  ir::Ref index;
  std::span<const ir::Ref> state, results;
};

/// The scalars of a loop's body that follow from its index alone, by code that cannot fail: the index, the *clocks* of
/// its state, whose next values are such scalars, and the maps of those.
struct TimeScalars {
  TimeScalars(const ir::Graph& graph, const CountedLoop& counted, const ir::Ids& body);

  [[nodiscard]] bool contains(ir::Id node) const { return nodes.contains(node); }

  CountedLoop loop;
  ir::Ids clocks;  // Their places in the state.
  std::set<ir::Id> nodes;
};

/// An array with an element for each round is made for at most this many.
inline constexpr double max_tabulated_rounds = 1 << 20;

/// Whether a scalar is the loop's index times a constant other than 0, plus what no round changes.
bool counts_rounds(const ir::Graph& graph, const CountedLoop& loop, ir::Ref scalar);

/// `end - begin` of a counted loop, if that is known beforehand, above 0 and at most `limit`.
std::optional<ir::Scalar> round_count(const ir::Graph& graph, const ir::Node& loop, Assumptions& assumptions,
                                      double limit);

/// Whether a loop has a chance of being tiled in time: it reads arrays at other places than it writes them, and no fold
/// feeds back into them. `nodes` are those of its body.
bool is_time_loop(const ir::Graph& graph, const CountedLoop& loop, const ir::Ids& nodes);

/// Whether a node is scalar code that is sure to end, and to succeed.
bool is_total_scalar(const ir::Node& node);

}  // namespace keel::detail::analysis
