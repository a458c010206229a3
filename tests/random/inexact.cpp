// Recipes whose results each device may round in its own way, with the bound within which they must agree.
#include "ir/op_table.hpp"
#include "random/fourier.hpp"
#include "random/operands.hpp"
#include "random/operations.hpp"
#include "random/operators.hpp"

namespace keel::test::generator {
namespace {

Made math(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Op op = dice.one_of(inexact_operations());
  writer.note(detail::ir::info(op).name);
  const Type type = any_type(dice, Domain::floating);
  Values operands{as(type, dice.one_of(xs.fields))};
  if (detail::ir::info(op).arity == 2) operands.push_back(operand(writer, dice, xs.shape, type));
  return Thing{{apply_safely(op, operands, writer.at())}, xs.shape, false, math_error(op, type)};
}

Made normal(Writer& writer, Dice& dice) {
  const Thing model = writer.array(dice);
  const Type type = dice.one_of({Type::f32, Type::f64});
  const Value seed = operand(writer, dice, {}, Type::i64);
  return Thing{{detail::random(detail::Distribution::normal, type, extents_of(model), seed, writer.at())},
               model.shape,
               false,
               {32 * epsilon_of(type), 32 * epsilon_of(type)}};
}

/// However n numbers of one sign are bracketed, their sum is within n half units in the last place.
Made rounded_sums(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Type type = dice.one_of({Type::f32, Type::f64});
  const Values terms{
      compute(Op::divide, compute(Op::abs, tamed(type, dice.one_of(xs.fields))), integer(tame_limit - 1))};
  const Tolerance bound{static_cast<double>(volume(xs.shape) + 2) * epsilon_of(type)};
  const auto add = [](Fields x) { return Values{compute(Op::add, x[0], x[1])}; };
  const std::size_t kind = dice.below(5);
  writer.note(std::array{"scan", "scatter", "sum", "mean", "variance"}[kind]);
  const Lines lines = any_lines(writer, dice, xs, kind != 0);
  if (kind == 0) {
    return Thing{detail::scan(detail::ScanKind::inclusive, detail::Direction::from_left, terms, lines.along, {}, add,
                              writer.at()),
                 xs.shape, false, bound};
  }
  if (kind == 1) {
    const Values into = detail::fill(Values{integer(5)}, Values{literal(type, 0)}, writer.at());
    const Values targets{compute(Op::floor_mod, as(Type::i32, xs.fields[0]), integer(5))};
    return Thing{detail::scatter(into, targets, terms, add, writer.at()), {{5}}, false, bound};
  }
  using detail::Reduction;
  const Reduction reduction = std::array{Reduction::sum, Reduction::mean, Reduction::variance}[kind - 2];
  // The terms are at most 1, and a variance's error goes by their size, not by its own.
  return Thing{detail::reduce(reduction, terms, lines.along, writer.at()),
               lines.folded,
               false,
               {bound.relative, reduction == Reduction::variance ? bound.relative : 0}};
}

/// The definition takes no care against overflow, and so works without the shift that would cause it.
Made logsumexp(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Type type = dice.one_of({Type::f32, Type::f64});
  const Value x = compute(Op::divide, tame_field(dice, xs, type), integer(8));
  const Value shift = integer(dice.one_of({0, 0, 1000, -1000}));
  const Lines lines = any_lines(writer, dice, xs, true);
  const double bound = static_cast<double>(volume(xs.shape) + 64) * epsilon_of(type);
  const auto defined = [&] {
    const Value total =
        detail::reduce(detail::Reduction::sum, Values{compute(Op::exp, as(Type::f64, x))}, lines.along, writer.at())[0];
    return as(type, compute(Op::add, compute(Op::log, total), shift));
  };
  const Value result =
      writer.writes_definitions() ? defined() : detail::logsumexp(compute(Op::add, x, shift), lines.along, writer.at());
  return Thing{{result}, lines.folded, false, {4 * epsilon_of(type), bound}};
}

Made softmax(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Type type = dice.one_of({Type::f32, Type::f64});
  const Value x = compute(Op::divide, tame_field(dice, xs, type), integer(8));
  const Value shift = integer(dice.one_of({0, 0, 1000, -1000}));
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  const Tolerance bound{static_cast<double>(xs.shape[axis].most + 64) * epsilon_of(type)};
  if (!writer.writes_definitions())
    return Thing{{detail::softmax(compute(Op::add, x, shift), axis, writer.at())}, xs.shape, false, bound};
  const Value weights = compute(Op::exp, as(Type::f64, x));
  Values totals = detail::reduce(detail::Reduction::sum, Values{weights}, along_axis(axis), writer.at());
  if (xs.rank() > 1) totals = detail::replicate(totals, axis, extents_of(xs)[axis], writer.at());
  return Thing{{as(type, compute(Op::divide, weights, totals[0]))}, xs.shape, false, bound};
}

}  // namespace

Recipes inexact_recipes() {
  return {{"math", math, {4, 0, 0}},
          {"random_normal", normal, {1, 0, 0}},
          {"rounded sums", rounded_sums, {5, 0, 0}},
          {"logsumexp", logsumexp, {2, 0, 0}},
          {"softmax", softmax, {2, 0, 0}},
          {"fourier", any_transform, {5, 0, 0}}};
}

}  // namespace keel::test::generator
