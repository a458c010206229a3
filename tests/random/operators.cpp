#include "random/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "ir/op_table.hpp"
#include "random/operands.hpp"

namespace keel::test::generator {
namespace {

Value add(const Value& a, const Value& b) { return compute(Op::add, a, b); }
Value times(const Value& a, const Value& b) { return compute(Op::multiply, a, b); }

/// `width` fields of one integer type.
Thing as_integers(Dice& dice, const Thing& xs, std::size_t width, Type type) {
  Values fields;
  while (fields.size() < width) fields.push_back(add(as(type, dice.one_of(xs.fields)), integer(std::ssize(fields))));
  return {fields, xs.shape};
}

Operator field_by_field(Writer& writer, Dice& dice, const Thing& xs) {
  Operator result{xs, {}};
  std::vector<Op> ops;
  for (Value& field : result.operands.fields) {
    const Type type = type_of(field);
    const Op of_integers =
        dice.one_of({Op::add, Op::add, Op::multiply, Op::min, Op::max, Op::bit_and, Op::bit_or, Op::bit_xor});
    const Op of_floats = dice.one_of({Op::add, Op::add, Op::add, Op::min, Op::max, Op::fmin, Op::fmax});
    Op op = is_floating(type) ? of_floats : of_integers;
    if (!accepts(domain_of(op), type) || (op == Op::add && is_narrow_float(type))) op = Op::max;
    if (op == Op::multiply) field = compute(Op::bit_or, field, integer(1));  // Else the product is soon 0.
    if (op == Op::add && is_floating(type)) {
      if (!xs.is_tame) field = tamed(type, field);
      result.sums_floats = true;
    }
    writer.note(detail::ir::info(ops.emplace_back(op)).name);
  }
  result.combine = [ops](Fields x) {
    Values combined;
    for (const Op op : ops) combined.push_back(compute(op, x[combined.size()], x[ops.size() + combined.size()]));
    return combined;
  };
  return result;
}

Operator with_capture(Writer& writer, Dice& dice, const Thing& xs) {
  const Type type = any_type(dice, Domain::integer);
  const Value captured = operand(writer, dice, {}, type);
  writer.note("a + b + c");
  return {as_integers(dice, xs, 1, type), [=](Fields x) { return Values{add(add(x[0], x[1]), captured)}; }};
}

Operator least_pair(Writer& writer, Dice& dice, const Thing& xs) {
  writer.note("least pair");
  const Values fields{as(any_type(dice, Domain::integer), xs.fields[0]),
                      as(any_type(dice, Domain::integer), xs.fields.back())};
  return {{fields, xs.shape}, [](Fields x) {
            const Value first =
                choose(compute(Op::equal, x[0], x[2]), compute(Op::less, x[1], x[3]), compute(Op::less, x[0], x[2]));
            return Values{choose(first, x[0], x[2]), choose(first, x[1], x[3])};
          }};
}

Operator complex_product(Writer& writer, Dice& dice, const Thing& xs) {
  writer.note("product of Gaussian integers");
  Thing operands = as_integers(dice, xs, 2, any_type(dice, Domain::integer));
  operands.fields = {compute(Op::bit_or, operands.fields[0], integer(1)), times(operands.fields[1], integer(2))};
  return {operands, [](Fields x) {
            return Values{compute(Op::subtract, times(x[0], x[2]), times(x[1], x[3])),
                          add(times(x[0], x[3]), times(x[1], x[2]))};
          }};
}

/// It loops, and divides.
Operator greatest_divisor(Writer& writer, Dice& dice, const Thing& xs) {
  writer.note("gcd");
  const auto goes_on = [](Fields x) { return Values{compute(Op::not_equal, x[1], integer(0))}; };
  const auto step = [](Fields x) { return Values{x[1], compute(Op::remainder, x[0], x[1])}; };
  const Value multiples = times(as(dice.one_of({Type::u16, Type::u32}), as(Type::u8, xs.fields[0])), integer(6));
  return {{{multiples}, xs.shape}, [=](Fields x) {
            return Values{detail::while_loop(x, {{1, 1}}, goes_on, step, {})[0]};
          }};
}

Operator one_side(Writer& writer, Dice& dice, const Thing& xs) {
  const bool is_left = dice.one_in(2), skips_zeros = !dice.one_in(3);
  writer.note(fmt::format("{}{}", is_left ? "first" : "last", skips_zeros ? " that is not 0" : ""));
  return {xs, [=, width = xs.fields.size()](Fields x) {
            const Fields wanted = is_left ? x.first(width) : x.last(width),
                         other = is_left ? x.last(width) : x.first(width);
            Values result = joined(wanted);
            for (std::size_t k = 0; k < width && skips_zeros; ++k)
              result[k] = choose(as(Type::boolean, wanted[0]), wanted[k], other[k]);
            return result;
          }};
}

Operator affine_maps(Writer& writer, Dice& dice, const Thing& xs) {
  writer.note("affine maps");
  Thing operands = as_integers(dice, xs, 2, any_type(dice, Domain::integer));
  operands.fields[0] = add(times(operands.fields[0], integer(6)), integer(3));  // Odd, so that no map is forgotten.
  return {operands, [](Fields x) { return Values{times(x[0], x[2]), add(times(x[0], x[3]), x[1])}; }};
}

Operator matrices(Writer& writer, Dice& dice, const Thing& xs) {
  const std::size_t n = dice.one_in(4) ? 3 : 2;
  writer.note(fmt::format("matrices of side {}", n));
  Thing operands = as_integers(dice, xs, n * n, any_type(dice, Domain::integer));
  // An odd diagonal and an even rest keep the product from vanishing.
  for (std::size_t k = 0; k < n * n; ++k)
    operands.fields[k] = add(times(operands.fields[k], integer(2)), integer(k % (n + 1) == 0 ? 1 : 0));
  return {operands, [n](Fields x) {
            Values product;
            for (std::size_t k = 0; k < n * n; ++k) {
              Values terms;
              for (std::size_t j = 0; j < n; ++j) terms.push_back(times(x[k / n * n + j], x[n * n + j * n + k % n]));
              product.push_back(blend(type_of(x[0]), terms));
            }
            return product;
          }};
}

/// Offsets that cut an extent that is known.
std::vector<Word> any_offsets(Dice& dice, std::int64_t length, std::int64_t most_segments, bool allows_empty) {
  const auto longest = dice.one_of<std::int64_t>({2, 9, 70, 700, most_elements});
  std::vector<Word> offsets{0};
  for (std::int64_t end = 0;
       end < length || (allows_empty && dice.one_in(2) && std::ssize(offsets) <= most_segments);) {
    const std::int64_t size = allows_empty && dice.one_in(4) ? 0 : std::max<std::int64_t>(any_extent(dice, longest), 1);
    end = std::ssize(offsets) < most_segments ? std::min(end + size, length) : length;
    offsets.push_back(static_cast<Word>(end));
  }
  return offsets;
}

Lines any_segments(Writer& writer, Dice& dice, const Thing& xs) {
  const std::int64_t axis = dice.one_in(2) ? std::ssize(xs.shape) - 1 : any_axis(writer, dice, xs.rank());
  Lines lines{{detail::Along::Kind::segments, {axis}}, xs.shape, false};
  const Extent length = xs.shape[axis];
  const std::int64_t most = std::max<std::int64_t>(writer.room() / (volume(xs.shape) / volume({length})) / 2, 1);
  if (!length.is_known()) {
    const std::int64_t count = std::max<std::int64_t>(any_extent(dice, std::min<std::int64_t>(most, 300)), 1);
    const auto offset = [&](Fields k) {
      return Values{compute(Op::divide, times(times(k[0], k[0]), extents_of(xs)[axis]), integer(count * count))};
    };
    lines.along.offsets = detail::generate(Values{integer(count + 1)}, offset, writer.at())[0];
    lines.folded[axis] = {count};
    return lines;
  }
  lines.all_have_elements = dice.one_in(2);
  const bool by_lengths = dice.one_in(3);
  Type type = any_type(dice, Domain::integer);
  if (static_cast<Word>(length.most) > detail::ir::highest(type)) type = Type::i32;
  std::vector<Word> words = any_offsets(dice, length.most, most, !lines.all_have_elements);
  lines.folded[axis] = {std::ssize(words) - 1};
  if (by_lengths) {
    std::adjacent_difference(words.begin(), words.end(), words.begin());
    words.erase(words.begin());
  }
  const Value given = stored(type, std::array{std::ssize(words)}, words);
  lines.along.offsets = by_lengths ? detail::offsets_from_lengths(given, writer.at()) : given;
  return lines;
}

}  // namespace

Values Operator::other(Writer& writer, Dice& dice, const Extents& shape) const {
  return collect(operands.fields, [&](const Value& field) {
    const Value x = operand(writer, dice, shape, type_of(field));
    return sums_floats && is_floating(type_of(x)) ? tamed(type_of(x), x) : x;
  });
}

Operator any_operator(Writer& writer, Dice& dice, const Thing& xs, bool must_commute) {
  Dice own = dice.fork();
  if (!must_commute && own.one_in(2))
    return own.one_of({affine_maps, affine_maps, one_side, matrices})(writer, own, xs);
  if (!own.one_in(3)) return field_by_field(writer, own, xs);
  return own.one_of({with_capture, least_pair, complex_product, greatest_divisor})(writer, own, xs);
}

Lines any_lines(Writer& writer, Dice& dice, const Thing& xs, bool is_for_fold) {
  Dice own = dice.fork();
  const std::size_t kind = own.below(4);
  if (kind == 0) {
    Lines lines = any_segments(writer, own, xs);
    writer.note(fmt::format("{} segments", lines.folded[lines.along.axes[0]].most));
    return lines;
  }
  if (kind == 1 && is_for_fold) return {{}, {}, std::ranges::all_of(xs.shape, &Extent::has_elements)};
  const std::vector<std::int64_t> axes =
      is_for_fold && own.one_in(2) ? any_axes(writer, own, xs.rank()) : std::vector{any_axis(writer, own, xs.rank())};
  Lines lines{{detail::Along::Kind::axes, axes}, {}, true};
  for (std::int64_t k = 0; k < std::ssize(xs.shape); ++k) {
    if (std::ranges::count(axes, k) == 0) {
      lines.folded.push_back(xs.shape[k]);
    } else {
      lines.all_have_elements &= xs.shape[k].has_elements();
    }
  }
  return lines;
}

detail::Along along_axis(std::int64_t axis) { return {detail::Along::Kind::axes, {axis}}; }

}  // namespace keel::test::generator
