// Builds a graph, node by node. Every pass that makes nodes is written with this.
#pragma once

#include <functional>
#include <map>

#include "ir/function_writer.hpp"

namespace keel::detail::ir {

class GraphBuilder {
 public:
  /// The reference lasts until the next node is added.
  [[nodiscard]] const Node& operator[](Ref ref) const { return graph[ref]; }
  [[nodiscard]] std::vector<Type> types_of(std::span<const Ref> refs) const;
  [[nodiscard]] Refs shape_of(Ref array) const { return joined(graph[array].shape()); }

  /// In the present region, with the present line, and after the present checks as well as its own.
  Refs add(Operation operation, std::vector<Type> types, Node::Groups operands);
  Ref add_parameter(Type type, const Refs& shape, bool on_host);

  /// A map whose function `write` gives the results of. The writer's leading parameters are the index.
  Refs map(const Refs& shape, const std::function<Scalars(FunctionWriter&)>& write, bool is_stencil = false);

  /// The same, where `body` gets the index, an element of each input, and the captures.
  using Body = std::function<Scalars(Builder&, const Scalars&)>;
  Refs map(const Refs& shape, const Refs& inputs, const Refs& captures, const Body& body);

  /// The operator that applies `op` to each field.
  static FunctionPtr basic_operator(Op op, std::span<const Type> types);

  Ref fill(const Refs& shape, Type type, Word word);
  Refs reshape(const Refs& arrays, const Refs& shape);

  /// A view of the part of an array whose first coordinates are `index`, up to `shape`.
  Ref row(Ref array, const Refs& index, const Refs& shape);

  /// A view whose axis k is the array's `axes[k]`.
  Ref transposed(Ref array, const Ids& axes);

  /// The arrays as rank 1, once the present checks hold.
  Refs flattened(std::span<const Ref> arrays);

  /// 0, 1, 2, ...
  Ref positions(Ref count);

  /// The elements of arrays of rank 1 at `positions`, which are inside.
  Refs gather(const Refs& arrays, Ref positions);

  // These cannot fail, and so stand in the outermost region that can see their operands.
  Ref constant(Type type, Word word);
  Ref integer(std::int64_t value) { return constant(Type::i64, to_word(value)); }
  Refs compute(const Refs& scalars, const std::function<Scalars(const Scalars&)>& body);
  Ref product(std::span<const Ref> extents);
  Refs add_hoisted(Operation operation, std::vector<Type> types, const Node::Groups& operands, Id outermost = 0);

  /// Calls `write` in a new region, whose results it gives.
  Id region(const std::function<Refs()>& write);

  /// A branch or loop, whose results `result` then gives.
  Ref control(Op op, std::array<Id, 2> regions, const Refs& state, const Refs& extras);
  Ref result(Ref control, Id index, const Refs& shape);

  /// What one of two sides gives, which is arrays of that shape.
  Refs branch(Ref condition, const Refs& shape, const std::function<Refs()>& if_true,
              const std::function<Refs()>& if_false);

  /// Copies another graph in, with `arguments` for its parameters, and gives its results. Its nodes get the present
  /// line, and its arrays wait for the present checks.
  Refs append(const Graph& other, const Refs& arguments);

  /// All results of a loop.
  Refs state_after(Ref loop);

  Graph graph;

  // Of the nodes that are added.
  Id home = 0;
  Location source{};
  Refs checks{};

 private:
  std::map<std::pair<Type, Word>, Ref> constants_;
};

}  // namespace keel::detail::ir
