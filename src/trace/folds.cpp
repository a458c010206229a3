// Folds, and the named reductions that are written with them.
#include <fmt/format.h>

#include "trace/lines.hpp"
#include "trace/nested.hpp"
#include "trace/wide_sums.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::Int;
using trace::Lines;
using trace::untyped;
using trace::widen;

/// A fold as a loop for each line. That suits one that depends on the arguments of a scalar function, and segments of
/// an earlier axis, whose neighbouring lines then read neighbouring elements.
Values fold_nested(std::string_view name, const Lines& lines, Fields array, Fields initial, Callback combine) {
  const Location source = lines.source;
  const auto fold_line = [&](Fields index) {
    const std::pair<Int, Int> bounds = lines.checked_bounds(index);
    const Int length = as_int(trace::guard(trace::checks_of(array), {untyped(bounds.second - bounds.first)})[0]);
    const auto element = [&](Fields i) {
      return trace::element_of(array, lines.index_at(index, bounds.first + as_int(i[0])));
    };
    const Values total = trace::reduce_loop(untyped(length), element, combine, source);
    if (initial.empty()) {
      const auto text = [&] { return fmt::format("{} of nothing. Use fold with an initial value.", name); };
      return trace::guard(trace::check_element(length > 0, ErrorKind::shape, source, text, {}), total);
    }
    return trace::choose(
        length > 0, total.size(), [&] { return combine(joined(initial, total)); }, [&] { return joined(initial); },
        source);
  };
  return trace::map_indexed({lines.folded.extents, joined(lines.folded.checks, lines.check_ends())}, {}, fold_line,
                            source);
}

Values fold_named(std::string_view name, Fields array, const Along& along, Fields initial, Callback combine,
                  Location source) {
  const Lines lines(array, along, source);
  if (lines.shape.empty()) return fold_named(name, flatten(array, source), along, initial, combine, source);
  const trace::Cut code = trace::trace_operator(trace::types_of(array, source), combine, source);
  const bool cuts_columns = !lines.offsets.empty() && lines.end_axis < lines.shape.size();
  if (cuts_columns || trace::any_nested(joined(array, lines.extras(initial), code.captures))) {
    if (lines.end_axis == lines.first_axis + 1) return fold_nested(name, lines, array, initial, combine);
    const trace::Arranged rows = trace::along_last_axis(array, along, source);
    return fold_named(name, rows.array, rows.along, initial, combine, source);
  }
  Values checks = lines.folded.checks;
  if (initial.empty() && lines.offsets.empty()) {
    const auto text = [&] {
      return fmt::format("{} of nothing, in an array of shape {}. Use fold with an initial value.", name,
                         ir::list_format(lines.shape.size()));
    };
    extend(checks, trace::check_shape((lines.length() > 0) | (trace::product(lines.folded.extents) == 0),
                                      ErrorKind::shape, source, text, lines.shape));
  }
  return trace::make(ir::Fold{lines.combining(code, initial)}, code.types(),
                     {array, lines.extras(initial), code.captures, lines.folded.extents, checks}, source);
}

/// Folds each field by itself with `op`.
Values fold_fields(Op op, Fields array, const Along& along, std::optional<std::int64_t> initial, Location source) {
  const auto combine = [&](Fields operands) { return trace::field_by_field(op, operands, source); };
  const auto start = [&](const Value& field) {
    return cast(trace::type_of(field, source), untyped(Int(*initial)), source);
  };
  return fold_named(ir::info(op).name, array, along, initial ? collect(array, start) : Values{}, combine, source);
}

/// `f(index, element)` for each result of a fold.
Values map_folded(const Lines& lines, Fields folded, const std::function<Values(Fields, Fields)>& f) {
  const std::size_t rank = lines.folded.extents.size();
  const auto split = [&](Fields arguments) { return f(arguments.first(rank), arguments.subspan(rank)); };
  return trace::map_indexed({lines.folded.extents, {}}, folded, split, lines.source);
}

Values mean(Fields array, const Along& along, Location source) {
  const Lines lines(array, along, source);
  return map_folded(lines, fold_fields(Op::add, widen(array, true, source), along, 0, source),
                    [&](Fields index, Fields sums) {
                      const auto [begin, end] = lines.bounds(index);
                      return collect(sums, [&, count = untyped(end - begin)](const Value& sum) {
                        return apply(Op::divide, {sum, cast(trace::type_of(sum), count, source)}, source);
                      });
                    });
}

/// Merges counts, means and sums of squared deviations, after Chan, Golub and LeVeque (1979).
///
/// A mean is kept as the least element and an offset from that, so it has the precision of the data's spread however
/// far the data lie from zero. The squares are summed a second time, scaled down, for when the first sum overflows. The
/// merge goes by the lower and the higher mean, and not the left and the right, so that it commutes.
///
/// `Element` is `T`, or a 64-bit integer. The least of those stays an integer, so that only differences are rounded.
template <class T, class Element = T>
Value variance(const Value& field, const Along& along, Location source) {
  constexpr T scale = 0x1p64;
  using State = std::tuple<T, Element, T, T, T>;
  constexpr std::size_t width = std::tuple_size_v<State>;
  constexpr bool is_integral = std::is_integral_v<Element>;
  struct Moments {
    explicit Moments(Fields x)
        : count(lift<T>(x[0])),
          least(lift<Element>(x[1])),
          offset(lift<T>(x[2])),
          squares(lift<T>(x[3])),
          scaled_squares(lift<T>(x[4])) {}

    Expr<T> count;
    Expr<Element> least;
    Expr<T> offset, squares, scaled_squares;
  };
  const auto distance = [](const Expr<Element>& low, const Expr<Element>& high) {
    // The difference of two signed integers may fit only the unsigned type.
    using Difference = std::conditional_t<is_integral, std::uint64_t, T>;
    return keel::cast<T>(keel::cast<Difference>(high) - keel::cast<Difference>(low));
  };
  const auto single = [&](Fields x) {
    // Times zero, and not zero itself, so that the variance of one infinity is NaN.
    const Expr<Element> element = lift<Element>(x[0]);
    return to_values<State>(std::tuple{1, element, 0, is_integral ? Expr<T>(0) : keel::cast<T>(element) * 0, 0},
                            source);
  };
  const auto merge = [&](Fields x) {
    const Moments left(x.first(width)), right(x.last(width));
    const Expr<Element> least = keel::min(left.least, right.least);
    const Expr<T> a = left.offset + distance(least, left.least), b = right.offset + distance(least, right.least);
    const auto count_where = [&](const Expr<bool>& is_left, const Expr<bool>& is_right) {
      return keel::select(is_left, left.count, 0) + keel::select(is_right, right.count, 0);
    };
    const Expr<T> count = left.count + right.count;
    const Expr<T> gap = keel::max(a, b) - keel::min(a, b);
    const Expr<T> upper_share = count_where(b < a, a < b) / count;
    const Expr<T> weight = upper_share * count_where(a < b, b < a);
    return to_values<State>(
        std::tuple{count, least, keel::min(a, b) + gap * upper_share, left.squares + right.squares + gap * weight * gap,
                   left.scaled_squares + right.scaled_squares + gap * (weight * (1 / scale)) * gap},
        source);
  };
  const auto finish = [&](Fields x) {
    const Moments all(x);
    return Values{
        untyped(keel::select(isinf(all.squares), all.scaled_squares / all.count * scale, all.squares / all.count))};
  };
  const Values none =
      to_values<State>(std::tuple{0, is_integral ? std::numeric_limits<Element>::max() : 0, 0, 0, 0}, source);
  return trace::map_mixed(fold(map(std::array{Fields(&field, 1)}, single, source), along, none, merge, source), finish,
                          source)[0];
}

Value variance(const Value& field, const Along& along, Location source) {
  const Type type = trace::type_of(field, source);
  if (type == Type::i64) return variance<double, std::int64_t>(field, along, source);
  if (type == Type::u64) return variance<double, std::uint64_t>(field, along, source);
  const Value wide = widen({&field, 1}, true, source)[0];
  return trace::type_of(wide) == Type::f32 ? variance<float>(wide, along, source)
                                           : variance<double>(wide, along, source);
}

Values best_position(Reduction reduction, Fields array, const Along& along, Location source) {
  const Values elements = along.kind == Along::Kind::everything ? flatten(array, source) : joined(array);
  const Lines lines(elements, along, source);
  const auto placed = [&](Fields arguments) {
    Int position = as_int(arguments[lines.first_axis]);
    for (std::size_t k = lines.first_axis + 1; k < lines.end_axis; ++k)
      position = position * as_int(lines.shape[k]) + as_int(arguments[k]);
    return Values{arguments.back(), untyped(position)};
  };
  const bool least = reduction == Reduction::argmin;
  const auto first_best = [&](Fields x) {
    // The later one wins only by being strictly better. NaN is best, and the two zeros are equal.
    const Value best = apply(least ? Op::min : Op::max, {x[0], x[2]}, source);
    trace::Bool stays = lift<bool>(apply(Op::equal, {best, x[0]}, source));
    if (is_floating(trace::type_of(best))) stays |= lift<bool>(apply(Op::isnan, {x[0]}, source));
    return Values{best, select(untyped(stays), x[1], x[3], source)};
  };
  const Values best =
      fold_named(least ? "argmin" : "argmax", trace::map_indexed({lines.shape, {}}, elements, placed, source), along,
                 {}, first_best, source);
  if (lines.offsets.empty()) return {best[1]};
  return map_folded(lines, {&best[1], 1}, [&](Fields index, Fields position) {
    return Values{untyped(as_int(position[0]) - lines.bounds(index).first)};
  });
}

}  // namespace

Values fold(Fields array, const Along& along, Fields initial, Callback combine, Location source) {
  if (const auto wide = trace::WideSums::of(array, combine, source))
    return wide->narrowed(fold(wide->widened(array), along, wide->widened(initial), *wide, source));
  const trace::Arranged lines = trace::with_adjacent_axes(array, along, source);
  return fold_named("fold", lines.array, lines.along, initial, combine, source);
}

Values reduce(Reduction reduction, Fields elements, const Along& where, Location source) {
  const trace::Arranged lines = trace::with_adjacent_axes(elements, where, source);
  const Values& array = lines.array;
  const Along& along = lines.along;
  switch (reduction) {
    case Reduction::count:
    case Reduction::sum: return fold_fields(Op::add, widen(array, false, source), along, 0, source);
    case Reduction::product: return fold_fields(Op::multiply, widen(array, false, source), along, 1, source);
    case Reduction::min: return fold_fields(Op::min, array, along, std::nullopt, source);
    case Reduction::max: return fold_fields(Op::max, array, along, std::nullopt, source);
    case Reduction::all: return fold_fields(Op::bit_and, array, along, 1, source);
    case Reduction::any: return fold_fields(Op::bit_or, array, along, 0, source);
    case Reduction::mean: return mean(array, along, source);
    case Reduction::variance: return collect(array, [&](const Value& field) { return variance(field, along, source); });
    default: return best_position(reduction, array, along, source);
  }
}

}  // namespace keel::detail
