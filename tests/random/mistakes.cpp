// Recipes that may well be wrong about shapes, counts or targets. What they make is a result, so either all devices
// refuse them or none does.
#include "random/operands.hpp"
#include "random/operators.hpp"

namespace keel::test::generator {
namespace {

/// Nothing is built on the result, so what is said of its shape does not matter.
Thing risking(Writer& writer, ErrorKind kind, Values fields) {
  writer.record.may_throw.insert(kind);
  return {std::move(fields)};
}

/// From -2 to a little above an extent.
Value near(Writer& writer, Dice& dice, const Extents& shape, const Value& extent) {
  return compute(Op::subtract, index_below(writer, dice, shape, compute(Op::add, extent, integer(5))), integer(2));
}

Made other_shape(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Thing ys = writer.array(dice, xs.rank(), xs.rank());
  return risking(writer, ErrorKind::shape, {compute(Op::max, xs.fields[0], ys.fields[0])});
}

Made no_initial(Writer& writer, Dice& dice) {
  const Operator op = any_operator(writer, dice, writer.array(dice));
  const Lines lines = any_lines(writer, dice, op.operands, true);
  return risking(writer, ErrorKind::shape, detail::fold(op.operands.fields, lines.along, {}, op.combine, writer.at()));
}

Made any_slice(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const auto range = [&](const Value& extent) {
    const std::int64_t step = dice.one_of({1, 1, -1, -2});
    return detail::AxisSlice{detail::AxisSlice::Kind::range, near(writer, dice, {}, extent),
                             step > 0 ? extent : integer(-1), integer(step)};
  };
  return risking(writer, ErrorKind::index, detail::slice(xs.fields, collect(extents_of(xs), range), writer.at()));
}

Made any_offsets(Writer& writer, Dice& dice) {
  const Thing xs = with_elements(writer, dice, writer.array(dice));
  const Value length = extents_of(xs).back();
  const auto offset = [&, bad = integer(dice.between(0, 40)), wrong = near(writer, dice, {}, length)](Fields k) {
    return Values{choose(compute(Op::equal, k[0], bad), wrong,
                         compute(Op::divide, compute(Op::multiply, k[0], length), integer(20)))};
  };
  const detail::Along segments{
      detail::Along::Kind::segments, {-1}, detail::generate(Values{integer(21)}, offset, writer.at())[0]};
  const Values numbers{as(Type::i32, xs.fields[0])};
  const auto add = [](Fields x) { return Values{compute(Op::add, x[0], x[1])}; };
  return risking(writer, ErrorKind::shape,
                 dice.one_in(2) ? detail::reduce(detail::Reduction::sum, numbers, segments, writer.at())
                                : detail::scan(detail::ScanKind::inclusive, detail::Direction::from_left, numbers,
                                               segments, {}, add, writer.at()));
}

Made any_bins(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Value bins = integer(any_extent(dice, 5000) + 1);
  const Value targets = spread_like(xs, Values{near(writer, dice, xs.shape, bins)})[0];
  return risking(writer, ErrorKind::index, {detail::histogram(targets, bins, writer.at())});
}

/// An extent, or one that differs from it by 1.
Value about(Writer& writer, Dice& dice, const Value& extent) {
  const Value other = compute(Op::add, extent, index_below(writer, dice, {}, integer(3)));
  return compute(Op::abs, compute(Op::subtract, other, integer(1)));
}

Values ones(Writer& writer, Fields extents, Type type) {
  return detail::fill(extents, Values{literal(type, 1)}, writer.at());
}

Made any_factors(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice, 3, 3);
  const Values extents = extents_of(xs), a{tame_field(dice, xs, Type::f64)};
  const Values b =
      ones(writer, Values{about(writer, dice, extents[0]), about(writer, dice, extents[2]), integer(2)}, Type::f64);
  if (dice.one_in(2)) return risking(writer, ErrorKind::shape, detail::matmul(a, b, writer.at()));
  const Values c = ones(writer, Values{about(writer, dice, integer(2))}, Type::f64);
  return risking(writer, ErrorKind::shape,
                 detail::einsum(std::array<Fields, 3>{a, b, c},
                                std::array<std::string_view, 4>{"bij", "bjk", "k", "ib"}, writer.at()));
}

Made any_spectrum(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  const Value x = tame_field(dice, xs, Type::f32), half = about(writer, dice, extents_of(xs)[axis]);
  const Values length{compute(Op::subtract, compute(Op::add, half, half), integer(dice.between(1, 2)))};
  const Values signal =
      detail::fourier(detail::Transform::to_real, Values{x, x}, std::array{axis}, length, writer.at());
  return risking(writer, ErrorKind::shape, {compute(Op::isfinite, signal[0])});
}

Made any_k(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice, 1, max_rank_with_spare_axis);
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  return risking(writer, ErrorKind::shape,
                 detail::top_k(xs.fields, near(writer, dice, {}, extents_of(xs)[axis]), axis, writer.at()));
}

Made any_q(Writer& writer, Dice& dice) {
  const Thing xs = with_elements(writer, dice, writer.array(dice, 1, max_rank_with_spare_axis));
  const Value q = dice.one_in(2) ? operand(writer, dice, {}, Type::f64)
                                 : compute(Op::divide, as(Type::f64, near(writer, dice, {}, integer(4))), integer(4));
  const Lines lines = any_lines(writer, dice, xs, true);
  return risking(writer, ErrorKind::usage,
                 {detail::quantile(tame_field(dice, xs, Type::f32), q, lines.along, writer.at())});
}

Made any_window(Writer& writer, Dice& dice) {
  const Operator op = any_operator(writer, dice, writer.array(dice, 1, max_rank_with_spare_axis));
  const std::int64_t axis = any_axis(writer, dice, op.operands.rank());
  const Value window = operand(writer, dice, {}, Type::i64);
  return risking(writer, ErrorKind::shape, detail::rolling(op.operands.fields, window, axis, op.combine, writer.at()));
}

Made any_indices(Writer& writer, Dice& dice) {
  const Thing xs = with_elements(writer, dice, writer.array(dice));
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  const Value indices =
      detail::fill(Values{integer(2)}, Values{near(writer, dice, {}, extents_of(xs)[axis])}, writer.at())[0];
  if (dice.one_in(2))
    return risking(writer, ErrorKind::index, detail::gather_slices(xs.fields, indices, axis, writer.at()));
  const Values values = collect(xs.fields, [](const Value& field) { return literal(type_of(field), 1); });
  return risking(writer, ErrorKind::index,
                 detail::scatter_slices(xs.fields, indices, values, axis, std::nullopt, writer.at()));
}

Made any_mask(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  const Values keep = ones(writer, Values{about(writer, dice, extents_of(xs)[axis])}, Type::boolean);
  return risking(writer, ErrorKind::shape, detail::filter_slices(xs.fields, keep[0], axis, writer.at()));
}

}  // namespace

Recipes mistake_recipes() {
  return {{"map over any shapes", other_shape, {1, 0, 0}},   {"fold with no initial value", no_initial, {1, 0, 0}},
          {"slice of any range", any_slice, {1, 0, 0}},      {"segments at any offsets", any_offsets, {1, 0, 0}},
          {"histogram of any targets", any_bins, {1, 0, 0}}, {"product of any shapes", any_factors, {1, 0, 0}},
          {"irfft to any length", any_spectrum, {1, 0, 0}},  {"top_k of any k", any_k, {1, 0, 0}},
          {"quantile at any q", any_q, {1, 0, 0}},           {"rolling by any window", any_window, {1, 0, 0}},
          {"slices at any indices", any_indices, {1, 0, 0}}, {"filter by any mask", any_mask, {1, 0, 0}}};
}

}  // namespace keel::test::generator
