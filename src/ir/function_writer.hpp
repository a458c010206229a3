// Writes the scalar function of a node. The values of the graph that it uses become the node's operands.
#pragma once

#include <map>
#include <optional>

#include "ir/graph.hpp"
#include "ir/scalar.hpp"

namespace keel::detail::ir {

class FunctionWriter {
 public:
  /// The function's first parameters have those types: a map's coordinates, or the operands of an operator.
  FunctionWriter(const Graph& graph, std::span<const Type> leading);
  FunctionWriter(const FunctionWriter&) = delete;
  FunctionWriter& operator=(const FunctionWriter&) = delete;
  ~FunctionWriter() = default;

  [[nodiscard]] Builder& builder() { return builder_; }
  [[nodiscard]] const Scalars& leading() const { return leading_; }

  /// The element of an array at a map's own index. A scalar is its own element.
  Scalar element(Ref array);

  /// A scalar, or an array to load from. A constant is written into the function.
  Scalar capture(Ref value);

  /// The element at an index that is inside.
  Scalar load(Ref array, const Scalars& index);

  /// What the function of `node` takes: the leading parameters, a map's elements, and the captures.
  Scalars arguments_of(const Node& node);

  /// The value of the graph that a parameter stands for, if it is a capture.
  [[nodiscard]] std::optional<Ref> captured(const Scalar& parameter) const;

  struct Written {
    FunctionPtr function;
    Refs inputs, captures;  // Only those that it needs.
  };
  Written finish(const Scalars& results) &&;

 private:
  struct Parameters {
    std::map<Ref, Id> ids;
    Refs in_order;
  };

  Scalar declare(Parameters& parameters, Ref value, std::size_t rank);

  const Graph& graph_;
  Builder builder_;
  Scalars leading_;
  Parameters inputs_, captures_;
};

}  // namespace keel::detail::ir
