// What the planner learns from an operator's body. A miss here costs speed and not correctness, so only this sees it.
#include "analysis/operators.hpp"

#include <functional>
#include <vector>

#include "ir/builder.hpp"
#include "support/catch.hpp"

namespace {

using keel::detail::Op;
using keel::detail::Type;
using keel::detail::analysis::OperatorTraits;
using keel::detail::ir::Builder;
using keel::detail::ir::Ids;

OperatorTraits traits_of(Type type, std::size_t fields, const std::function<Ids(Builder&, const Ids&)>& body) {
  Builder builder;
  const Ids results = body(builder, builder.parameters(std::vector(2 * fields, type)));
  return {std::move(builder).finish(results).get(), fields};
}

Ids lesser(Builder& b, const Ids& x) { return {b.select(b.apply(Op::less, {x[0], x[1]}), x[0], x[1])}; }

TEST_CASE("a spelled-out minimum of integers is recognised") {
  const OperatorTraits traits = traits_of(Type::i32, 1, lesser);
  CHECK(traits.commutes);
  CHECK(traits.basic == std::vector{Op::min});
}

TEST_CASE("the same of floats is not, because NaN makes its order matter") {
  const OperatorTraits traits = traits_of(Type::f32, 1, lesser);
  CHECK_FALSE(traits.commutes);
  CHECK(traits.basic.empty());
}

TEST_CASE("each field may have a basic operation of its own") {
  const OperatorTraits traits = traits_of(Type::f32, 2, [](Builder& b, const Ids& x) {
    return Ids{b.add(x[2], x[0]), b.apply(Op::max, {x[1], x[3]})};
  });
  CHECK(traits.commutes);
  CHECK(traits.separable);
  CHECK(traits.basic == std::vector{Op::add, Op::max});
}

TEST_CASE("composing affine maps neither commutes nor separates") {
  const OperatorTraits traits = traits_of(Type::i64, 2, [](Builder& b, const Ids& x) {
    return Ids{b.multiply(x[0], x[2]), b.add(b.multiply(x[0], x[3]), x[1])};
  });
  CHECK_FALSE(traits.commutes);
  CHECK_FALSE(traits.separable);
  CHECK(traits.basic.empty());
}

}  // namespace
