// A sum of products, found in a graph whatever its spelling.
#pragma once

#include "analysis/accesses.hpp"
#include "transform/rewrite.hpp"

namespace keel::detail::transform {

/// The sum of x * y over the last of some *variables*. The others are the coordinates of the result.
class Contraction {
 public:
  /// `factors` gives x and y from the variables and its captures. It loads from no view.
  Contraction(ir::FunctionWriter::Written factors, Refs extents, Id rank);

  /// A stored array that a factor is, at most converted, and whose indices follow the variables by fixed steps.
  struct Operand {
    struct Axis {
      Id variable = ir::none;  // The one that its index follows, if any.
      std::int64_t step = 0;
    };

    Ref array;
    Id load = 0;
    std::vector<Axis> axes;
  };

  [[nodiscard]] Type type() const { return (*factors_.function)[factors_.function->results()[0]].type; }
  [[nodiscard]] const Refs& extents() const { return extents_; }
  [[nodiscard]] Refs extents_of(std::span<const Id> variables) const;

  /// The variables of the result, and those that are summed over.
  [[nodiscard]] Ids kept() const;
  [[nodiscard]] Ids summed() const;

  /// Factor 0 is x, and factor 1 is y.
  [[nodiscard]] bool depends(int factor, Id variable) const;
  [[nodiscard]] std::optional<Operand> operand(const ir::Graph& graph, int factor) const;

  /// A factor at those values of the variables, in a function that is being written.
  [[nodiscard]] Scalar factor_at(ir::FunctionWriter& f, int factor, const Scalars& variables) const;

  /// The index that an operand is read at.
  [[nodiscard]] Scalars index_at(ir::FunctionWriter& f, const Operand& operand, const Scalars& variables) const;

  /// The variables of a map whose coordinates are those of `order`. Any other is 0.
  [[nodiscard]] Scalars variables_of(ir::FunctionWriter& f, std::span<const Id> order) const;

 private:
  [[nodiscard]] Scalars evaluate(ir::FunctionWriter& f, std::span<const Id> roots, const Scalars& variables) const;

  ir::FunctionWriter::Written factors_;
  analysis::Accesses accesses_;
  Refs extents_;
  Id rank_;
};

/// Writes a contraction's result, or gives nothing to leave it as it is. `place` is the axis that a fold sums along,
/// and `none` for a nested fold.
using ContractionRule = std::function<std::optional<Ref>(const Contraction&, Id place)>;

/// What stands for a fold or a map whose sums of products `rule` has replaced. Nothing if it has replaced none.
/// `is_true` says whether a scalar of the new graph is known to be true.
std::optional<Refs> replace_contractions(
    Rewriter& out, const ir::Node& old, const ContractionRule& rule,
    const std::function<bool(Ref)>& is_true = [](Ref) { return false; });

// The forms of a contraction.

/// A fold of a map whose axes are those of `order`, in which the summed variables follow each other. It may lack those
/// whose extent is 1.
Ref as_fold(Rewriter& out, const Contraction& sum, const Ids& order);

/// The same, but the variable `few` is not in `order`: the fold has a field for each of its `count` values.
Ref as_fold_of_fields(Rewriter& out, const Contraction& sum, const Ids& order, Id few, std::int64_t count);

/// A map with a nested fold. There is one summed variable.
Ref as_nested_fold(Rewriter& out, const Contraction& sum);

/// A map that adds up `terms` terms in straight code. There is one summed variable.
Ref as_terms(Rewriter& out, const Contraction& sum, std::int64_t terms);

/// The array with the result's axes, of one that has the elements in the order of those variables.
Ref in_own_order(Rewriter& out, const Contraction& sum, Ref array, const Ids& order);

/// The same contraction, in which that factor is an array of its own with the axes of `order`. Its type is the
/// sum's, or the one that the factor is converted from.
Contraction with_stored_factor(Rewriter& out, const Contraction& sum, int factor, const Ids& order, Type type);

}  // namespace keel::detail::transform
