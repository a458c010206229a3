// A value of a scalar function that is being built, with the operators of C++.
#pragma once

#include <functional>
#include <vector>

#include "ir/builder.hpp"
#include "support/utility.hpp"

namespace keel::detail::ir {

class Scalar {
 public:
  Scalar(Builder& builder, Id id) : builder_(&builder), id_(id) {}

  /// An `int64` constant, which finds its function in the operand beside it.
  Scalar(std::int64_t constant) : constant_(constant) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] Id id(Builder& builder) const { return builder_ != nullptr ? id_ : builder.integer(constant_); }
  [[nodiscard]] Id id() const { return id_; }  // Not of such a constant.
  [[nodiscard]] Builder& builder() const { return *builder_; }
  [[nodiscard]] Type type() const { return builder_ != nullptr ? (*builder_)[id_].type : Type::i64; }
  [[nodiscard]] Scalar as(Type type) const { return {*builder_, builder_->cast(type, id_)}; }

  /// Of an array of rank 1, at an index that is inside.
  Scalar operator[](const Scalar& index) const { return {*builder_, builder_->load(id_, Ids{index.id(*builder_)})}; }

  friend Scalar apply(Op op, const Scalar& a, const Scalar& b) {
    Builder& builder = *(a.builder_ != nullptr ? a : b).builder_;
    return {builder, builder.apply(op, {a.id(builder), b.id(builder)})};
  }

  friend Scalar apply(Op op, const Scalar& a) { return {*a.builder_, a.builder_->apply(op, {a.id_})}; }

  friend Scalar select(const Scalar& c, const Scalar& a, const Scalar& b) {
    return {*c.builder_, c.builder_->select(c.id_, a.id(*c.builder_), b.id(*c.builder_))};
  }

  // clang-format off
  friend Scalar operator+(const Scalar& a, const Scalar& b) { return apply(Op::add, a, b); }
  friend Scalar operator-(const Scalar& a, const Scalar& b) { return apply(Op::subtract, a, b); }
  friend Scalar operator*(const Scalar& a, const Scalar& b) { return apply(Op::multiply, a, b); }
  friend Scalar operator/(const Scalar& a, const Scalar& b) { return apply(Op::divide, a, b); }
  friend Scalar operator%(const Scalar& a, const Scalar& b) { return apply(Op::remainder, a, b); }
  friend Scalar operator&(const Scalar& a, const Scalar& b) { return apply(Op::bit_and, a, b); }
  friend Scalar operator|(const Scalar& a, const Scalar& b) { return apply(Op::bit_or, a, b); }
  friend Scalar operator<(const Scalar& a, const Scalar& b) { return apply(Op::less, a, b); }
  friend Scalar operator<=(const Scalar& a, const Scalar& b) { return apply(Op::less_equal, a, b); }
  friend Scalar equal(const Scalar& a, const Scalar& b) { return apply(Op::equal, a, b); }
  friend Scalar min(const Scalar& a, const Scalar& b) { return apply(Op::min, a, b); }
  friend Scalar max(const Scalar& a, const Scalar& b) { return apply(Op::max, a, b); }
  friend Scalar clamp(const Scalar& x, const Scalar& least, const Scalar& most) { return min(max(x, least), most); }
  friend Scalar operator!(const Scalar& a) { return apply(Op::logical_not, a); }
  friend Scalar inside(const Scalar& index, const Scalar& extent) { return apply(Op::inside, index, extent); }
  // clang-format on

 private:
  Builder* builder_ = nullptr;
  Id id_ = none;
  std::int64_t constant_ = 0;
};

using Scalars = std::vector<Scalar>;

Scalars scalars(Builder& builder, std::span<const Id> ids);
Ids ids_of(Builder& builder, std::span<const Scalar> values);

Scalars call(Builder& builder, const Function& function, std::span<const Scalar> arguments);
Scalars branch(const Scalar& condition, const std::function<Scalars()>& if_true,
               const std::function<Scalars()>& if_false);

/// The state after `step(i, state)` for each `i` from `begin` below `end`.
Scalars for_loop(const Scalar& begin, const Scalar& end, const Scalars& state,
                 const std::function<Scalars(const Scalar&, const Scalars&)>& step);

}  // namespace keel::detail::ir
