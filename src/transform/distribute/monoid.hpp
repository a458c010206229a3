// An operator with an element that changes nothing, which stands for the part of a rank that has no elements.
//
// A basic operator has one. Any other gets one more field, which says whether there is a value, and never sees the
// others.
#pragma once

#include "transform/distribute/distributor.hpp"

namespace keel::detail::distribute {

class Monoid {
 public:
  /// Of a fold, scan or permute. One with no operator keeps the later value.
  Monoid(Distributor& d, const ir::Node& node);

  /// With the flag, if there is one.
  [[nodiscard]] const std::vector<Type>& types() const { return types_; }
  [[nodiscard]] const ir::FunctionPtr& combine() const { return combine_; }
  [[nodiscard]] const Refs& captures() const { return captures_; }

  [[nodiscard]] Scalars nothing(ir::Builder& b) const;
  [[nodiscard]] Scalars lifted(std::span<const Scalar> value) const;
  [[nodiscard]] Scalars lowered(Scalars element) const;

  /// `element` where `is_there`, and else nothing.
  [[nodiscard]] Scalars only_if(const Scalar& is_there, std::span<const Scalar> element) const;

  /// `in` ends with the captures.
  [[nodiscard]] Scalars join(std::span<const Scalar> left, std::span<const Scalar> right, const Scalars& in) const;

  [[nodiscard]] Refs nothing() const;
  [[nodiscard]] Refs lifted(const Refs& arrays) const;

  /// Down the first axis.
  [[nodiscard]] Refs fold(const Refs& arrays) const;

  /// The fold of the partial results of all ranks for which `counts` holds, in their order. It gets a rank's number
  /// and `key`, and this rank's number and `own_key`.
  using Test =
      std::function<Scalar(const Scalar& rank, const Scalar& key, const Scalar& own_rank, const Scalar& own_key)>;
  [[nodiscard]] Refs fold_ranks(const Refs& partial, const Test& counts, Ref key, Ref own_key) const;

 private:
  RankGraph& out_;
  std::size_t width_;
  std::vector<Type> types_;
  std::vector<ir::Word> nothing_;
  ir::FunctionPtr combine_;
  Refs captures_;
};

}  // namespace keel::detail::distribute
