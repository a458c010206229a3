// What the rules for each kind of node share: where each value of the program now lies, and how to get it elsewhere.
#pragma once

#include "analysis/edges.hpp"
#include "analysis/equalities.hpp"
#include "transform/distribute/distribute.hpp"
#include "transform/distribute/rank_graph.hpp"

namespace keel::detail::distribute {

/// A value of the program, in the rank's graph.
struct Placed {
  Ref ref;
  std::optional<Rows> block{};  // None if it is whole.
};

using Placeds = std::vector<Placed>;

Placeds placed_as(const Refs& refs, std::optional<Rows> block = std::nullopt);

/// Values of the program are called `old`, and nodes are always the program's.
class Distributor {
 public:
  Distributor(const ir::Graph& program, const tuning::Options& settings);

  Local run(std::span<const Form> parameters) &&;

  /// Writes the nodes of one of the program's regions, whose parameters have been placed.
  void write_region(Id region);
  void write_node(Id id);

  /// What is added from now on has the node's line, and waits for its checks.
  void begin(const ir::Node& node);
  void place(Id node, Placeds values) { placed_[node] = std::move(values); }

  [[nodiscard]] const Placed& placed(Ref value) const { return placed_[value.node][value.result]; }
  [[nodiscard]] const ir::Ids& nodes_of(Id region) const { return bodies_[region]; }
  [[nodiscard]] Ref canonical(Ref old_scalar) const { return equalities_(old_scalar); }

  /// Whether a scalar comes from the program's arguments on the host alone.
  [[nodiscard]] bool is_from_host(Ref old_scalar) const { return is_from_host_[old_scalar.node]; }

  /// The number of all rows of an array, and its even block.
  Ref total_of(const ir::Node& array) const { return placed(canonical(array.shape()[0])).ref; }
  Rows even_for(const ir::Node& array) { return out.even(total_of(array)); }

  /// The block that a node over these inputs works on: theirs if they agree, and else the even one of `array`.
  Rows block_for(std::span<const Ref> old_inputs, const ir::Node& array);

  /// A node's shape, with only some of its rows if those are given.
  Refs shape_for(const ir::Node& node, std::optional<Rows> rows);

  /// Scalars as they are, and all of arrays.
  Refs whole(std::span<const Ref> old_values);

  /// Those rows of arrays, which they must have.
  Refs rows_of(std::span<const Ref> old_arrays, Rows rows, std::string_view purpose = "rows that other ranks hold");

  /// The same, from new copies of the maps that nothing else uses. So each side of a branch can fuse its own.
  Refs own_rows_of(std::span<const Ref> old_arrays, Rows rows, int depth = 8);

  /// Rows that may reach beyond the arrays' ends.
  Refs window_of(std::span<const Ref> old_arrays, Rows rows, ir::Stencil::Rule rule);

  /// The node on whole operands, as one rank would run it.
  Placeds as_whole(const ir::Node& node);

  const ir::Graph& old;
  const tuning::Options& options;
  RankGraph out;

 private:
  Refs regenerate(Id node, std::optional<Rows> rows, const std::function<Refs(std::span<const Ref>)>& get_inputs);

  /// Calls `convert` on each run of values that are of one node.
  static Refs by_node(std::span<const Ref> old_values, const std::function<Refs(std::span<const Ref>)>& convert);
  [[nodiscard]] Refs refs_of(std::span<const Ref> old_values) const;

  analysis::Placement placement_;
  analysis::Equalities equalities_;
  std::vector<ir::Ids> bodies_;
  std::vector<Placeds> placed_;
  std::vector<bool> is_from_host_;
  std::vector<int> users_;

  /// For a split array that can be made anywhere with no exchange: what an element costs.
  std::vector<std::optional<int>> generation_cost_;
};

/// A map on some rows or, with none given, on all. Its inputs have been placed likewise.
Refs map_on(Distributor& d, const ir::Node& node, std::optional<Rows> rows, const Refs& inputs);

/// A node's function for a block whose index 0 is row `first` of the whole, and the captures that it then takes.
struct Localised {
  ir::FunctionPtr function;
  Refs captures;
};

/// May change the global row, and the parameters between the index and the captures. It gets the further captures too.
using Adapter = std::function<void(Scalar& row, std::span<Scalar> elements, std::span<const Scalar> further)>;

/// Captured arrays that the caller has fetched itself, and the row of those that each load from them is to read.
struct Fetched {
  std::map<Ref, Ref> arrays;  // By the program's value.
  std::function<Scalar(Id load, const Scalar& local_row, std::span<const Scalar> further)> row_of;
};

Localised localise(Distributor& d, const ir::Node& node, std::optional<Rows> rows, const Refs& further = {},
                   const Adapter& adapt = {}, const Fetched& fetched = {});

/// How a row that a node's function computes lies beside the element's own, if it stays near. The old scalars `extents`
/// are taken to be the number of the node's rows.
std::optional<analysis::Neighbour> neighbouring_row(const Distributor& d, const ir::Node& node, Id row,
                                                    const Refs& extents);

/// The elements of some rows of an array of that shape, as rows of the flattened array.
Rows flat_rows(RankGraph& out, Rows rows, std::span<const Ref> shape);

/// Of a fold or scan along a later axis, a sort or a transform: the node itself, on the rank's rows.
Placeds row_by_row(Distributor& d, const ir::Node& node);

// The rules.
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Map& map);
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Reindex& view);
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Reshape& reshape);
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Stencil& stencil);
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Fold& fold);
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Scan& scan);
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Permute& permute);
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Sort& sort);
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Call& call);

// These give what `result_of` needs for each of their `Result` nodes.
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Filter& filter);
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Control& control);
Placed result_of(Distributor& d, const ir::Node& node, const Placeds& given, Id index);

}  // namespace keel::detail::distribute
