// What a plan takes for granted about the numbers that its program is called with.
//
// A plan is made for one call, whose arguments are its *samples*. A pass may ask any question about the scalars that
// follow from those arguments alone: are two extents equal, is an index inside at both ends of its range? The answer is
// the samples', and is recorded, whether true or false. Each later call tests the recorded answers first, and gets
// another plan if one differs. So the plan that runs depends on the arguments only, and not on earlier calls.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph_builder.hpp"

namespace keel::detail::analysis {

class Assumptions {
 public:
  /// `arguments` has a word for each of the program's parameters. That of an array is ignored.
  Assumptions(const ir::Graph& program, std::span<const ir::Word> arguments);
  Assumptions(const Assumptions&) = delete;
  Assumptions& operator=(const Assumptions&) = delete;
  ~Assumptions() = default;

  /// Questions are scalar code in this builder, with no checks, loads or regions.
  [[nodiscard]] ir::Builder& builder() { return builder_; }
  [[nodiscard]] ir::Scalar parameter(std::size_t position) { return {builder_, parameters_[position]}; }

  /// Of a `Constant` or `Precomputed` node.
  [[nodiscard]] std::optional<ir::Scalar> value_of(const ir::Graph& graph, ir::Ref ref);

  /// The product of extents as a `double`, if all are such nodes.
  [[nodiscard]] std::optional<ir::Scalar> size_of(const ir::Graph& graph, std::span<const ir::Ref> shape);
  [[nodiscard]] ir::Scalar real(double number) { return {builder_, builder_.constant(Type::f64, ir::to_word(number))}; }

  /// A node with that value.
  ir::Ref add_node(ir::GraphBuilder& out, const ir::Scalar& value);

  bool holds(const ir::Scalar& condition);

  /// The sample of an `int64`, which later calls must then have too.
  std::int64_t pin(const ir::Scalar& value);

  /// False too if they are different nodes whose values are not known beforehand.
  bool are_equal(const ir::Graph& graph, ir::Ref a, ir::Ref b);

  /// `value - extent`, if that is small, both by itself and beside the extent.
  std::optional<std::int64_t> excess(const ir::Graph& graph, const ir::Scalar& value, ir::Ref extent);

  /// The function from the program's parameters to whether all answers hold, followed by `values`.
  [[nodiscard]] ir::FunctionPtr finish(const ir::Ids& values) &&;

 private:
  ir::Word sample(ir::Id value);

  ir::Builder builder_;
  ir::Ids parameters_;
  std::vector<ir::Word> samples_;  // Of the first instructions. Later ones get theirs when they are asked for.
  std::map<ir::Id, bool> answers_;
};

}  // namespace keel::detail::analysis
