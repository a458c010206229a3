// Folds, and the named reductions that are written with them.
#include "trace/folds.hpp"

#include <fmt/format.h>

#include "trace/nested.hpp"
#include "trace/wide_sums.hpp"

namespace keel::detail {
namespace trace {

Lines::Lines(Fields array, const Along& along, Location place)
    : source(place), shape(shape_of(array[0], place)), end_axis(shape.size()) {
  if (along.kind != Along::Kind::everything) {
    first_axis = resolve_axis(along.axis, shape.size(), source);
    end_axis = first_axis + 1;
  }
  folded.extents = joined(Fields(shape).first(first_axis), Fields(shape).subspan(end_axis));
  if (along.kind != Along::Kind::segments) return;
  offsets = {along.offsets};
  const Int count = as_int(trace::shape(offsets, source)[0]) - 1;
  folded.checks = check_shape(count >= 0, ErrorKind::shape, source,
                              [] { return "k segments have k + 1 offsets, and there are none"; }, {});
  extend(folded.extents, guard(folded.checks, {untyped(count)}));
}

ir::Combining Lines::combining(const Cut& code, Fields initial) const {
  return {code.function, static_cast<ir::Id>(first_axis), static_cast<ir::Id>(end_axis), !initial.empty(),
          !offsets.empty()};
}

Values Lines::extras(Fields initial) const { return joined(initial, offsets); }

Int Lines::length() const { return product(Fields(shape).first(end_axis).subspan(first_axis)); }

std::pair<Int, Int> Lines::bounds(Fields index) const {
  if (offsets.empty()) return {as_int(zero()), length()};
  const auto offset = [&](const Int& k) {
    return as_int(to_index(load(offsets, {&untyped(k), 1}, source)[0], source));
  };
  return {offset(as_int(index.back())), offset(as_int(index.back()) + 1)};
}

Values Lines::index_at(Fields index, const Int& i) const {
  return joined(index.first(first_axis), Values{untyped(i)},
                index.subspan(offsets.empty() ? first_axis : index.size()));
}

}  // namespace trace

namespace {

using trace::as_int;
using trace::Int;
using trace::Lines;
using trace::untyped;

/// The token of a check that the offsets of segments, if there are any, start and end where they should.
Values check_ends(const Lines& lines) {
  if (lines.offsets.empty()) return {};
  const Int first = lines.bounds({&trace::zero(), 1}).first;
  const Int last = lines.bounds(Fields(lines.folded.extents).last(1)).first;
  const auto text = [] { return "the offsets of segments must rise from 0 to the extent, {}, but go from {} to {}"; };
  return trace::check_shape((first == 0) & (last == lines.length()), ErrorKind::shape, lines.source, text,
                            Values{untyped(lines.length()), untyped(first), untyped(last)});
}

/// Where a line starts and ends, having failed unless its offsets are in order.
std::pair<Int, Int> checked_bounds(const Lines& lines, Fields index) {
  const auto [begin, end] = lines.bounds(index);
  if (lines.offsets.empty()) return {begin, end};
  const Int extent = lines.length();
  const auto text = [] { return "the offsets of segments must rise from 0 to the extent, {}, but two are {} and {}"; };
  const Values token = trace::check_element((begin >= 0) & (begin <= end) & (end <= extent), ErrorKind::shape,
                                            lines.source, text, Values{untyped(extent), untyped(begin), untyped(end)});
  return {begin, as_int(trace::guard(token, {untyped(end)})[0])};
}

/// A fold that depends on the arguments of a scalar function: a loop in that function for each line.
Values fold_nested(std::string_view name, const Lines& lines, Fields array, Fields initial, Callback combine) {
  const Location source = lines.source;
  const auto fold_line = [&](Fields index) {
    const std::pair<Int, Int> bounds = checked_bounds(lines, index);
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
  return trace::map_indexed({lines.folded.extents, joined(lines.folded.checks, check_ends(lines))}, {}, fold_line,
                            source);
}

Values fold_named(std::string_view name, Fields array, const Along& along, Fields initial, Callback combine,
                  Location source) {
  const Lines lines(array, along, source);
  if (lines.shape.empty()) return fold_named(name, flatten(array, source), along, initial, combine, source);
  const trace::Cut code = trace::trace_operator(trace::types_of(array, source), combine, source);
  if (trace::any_nested(joined(array, lines.extras(initial), code.captures))) {
    const bool is_flat = lines.end_axis == lines.first_axis + 1;
    return is_flat ? fold_nested(name, lines, array, initial, combine)
                   : fold_named(name, flatten(array, source), along, initial, combine, source);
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
  const auto combine = [&](Fields operands) {
    Values combined;
    for (std::size_t k = 0; k < array.size(); ++k)
      combined.push_back(apply(op, {operands[k], operands[array.size() + k]}, source));
    return combined;
  };
  const auto start = [&](const Value& field) {
    return cast(trace::type_of(field, source), untyped(Int(*initial)), source);
  };
  return fold_named(ir::info(op).name, array, along, initial ? collect(array, start) : Values{}, combine, source);
}

/// The fields in the types they are summed in, or averaged in.
Values widen(Fields array, bool for_mean, Location source) {
  return collect(array, [&](const Value& field) {
    const Type type = trace::type_of(field, source);
    if (is_floating(type)) return is_narrow_float(type) ? cast(Type::f32, field, source) : field;
    return cast(for_mean ? Type::f64 : is_unsigned(type) ? Type::u64 : Type::i64, field, source);
  });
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
  const auto placed = [&](Fields arguments) { return Values{arguments.back(), arguments[lines.first_axis]}; };
  const bool least = reduction == Reduction::argmin;
  const auto first_best = [&](Fields x) {
    // The later one wins only by being strictly better. NaN is best, and the two zeros are equal.
    const Value best = apply(least ? Op::min : Op::max, {x[0], x[2]}, source);
    trace::Bool stays = lift<bool>(apply(Op::equal, {best, x[0]}, source));
    if (is_floating(trace::type_of(best))) stays |= lift<bool>(apply(Op::isnan, {x[0]}, source));
    return Values{select(untyped(stays), x[0], x[2], source), select(untyped(stays), x[1], x[3], source)};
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
  return fold_named("fold", array, along, initial, combine, source);
}

Values reduce(Reduction reduction, Fields array, const Along& along, Location source) {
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
