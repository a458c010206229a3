// Makes a new graph from an old one, node by node and region by region. Passes are written as a rule for this.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "ir/graph_builder.hpp"
#include "ir/operands.hpp"

namespace keel::detail::transform {

using ir::Id;
using ir::Ids;
using ir::Ref;
using ir::Refs;
using ir::Scalar;
using ir::Scalars;

class Rewriter : public ir::GraphBuilder {
 public:
  /// Adds what stands for an old node, and gives its results: for a branch or loop, the new one. If it gives nothing,
  /// the node is kept. The nodes of an inner region are met when the region is written.
  using Rule = std::function<std::optional<Refs>(Rewriter& out, Id id, const ir::Node& node)>;

  static ir::Graph run(const ir::Graph& graph, Rule rule);

  /// A graph of whatever `write` takes from the old one. It gives the results.
  static ir::Graph extract(const ir::Graph& graph, Rule rule, const std::function<Refs(Rewriter& out)>& write);

  /// What stands for old values.
  [[nodiscard]] Ref operator()(Ref value) const { return made_[value.node][value.result]; }
  [[nodiscard]] Refs operator()(std::span<const Ref> values) const;

  /// Lets something else stand for an old value from now on.
  void bind(Ref value, Ref replacement);

  /// An old node with what stands for its operands.
  [[nodiscard]] ir::Node translated(ir::Node node) const;

  /// Adds a node whose operands are new values.
  Refs put(ir::Node node);

  /// Adds an old node as it is. A branch or loop has its regions written.
  Refs keep(Id id);

  /// The same for a branch or loop that carries only some items. The rule must drop the parameters of the others.
  Ref keep_control(Id id, const std::vector<bool>& kept);

  /// Applies the rule to an old node, in the present region.
  void write(Id id);

  /// Writes the nodes of an old region into the present one, and gives its results. Its parameters become the present
  /// region's, unless there are `arguments` for them.
  Refs write_region(Id region, std::optional<Refs> arguments = std::nullopt);

  [[nodiscard]] const Ids& nodes_of(Id region) const { return bodies_[region]; }

  const ir::Graph& old;

 private:
  Rewriter(const ir::Graph& program, Rule rule);

  Rule rule_;
  std::vector<Ids> bodies_;
  std::vector<Refs> made_;
  std::unordered_map<Id, Ref> parameters_;  // A rule may keep a parameter, and yet send its users elsewhere.
  std::unordered_map<Id, Ids> new_items_;   // By old branch or loop: the new number of each item that it carries.
};

}  // namespace keel::detail::transform
