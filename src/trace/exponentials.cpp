// Sums of exponentials, from which the greatest element is taken out first so that none overflows.
#include <limits>

#include "trace/lines.hpp"

namespace keel::detail {
namespace {

using trace::untyped;

/// In one pass, over pairs of the greatest element so far and the sum of the exponentials below that.
template <class T>
Value logsumexp(const Value& array, const Along& along, Location source) {
  using Pair = std::tuple<T, T>;
  const auto single = [&](Fields x) { return to_values<Pair>(std::tuple{lift<T>(x[0]), 1}, source); };
  const auto merge = [&](Fields x) {
    const Expr<T> a = lift<T>(x[0]), a_sum = lift<T>(x[1]), b = lift<T>(x[2]), b_sum = lift<T>(x[3]);
    const Expr<T> top = keel::max(a, b);
    // Two equal infinities have no difference.
    const Expr<T> scale = keel::exp(keel::select(a == b, 0, keel::min(a, b) - top));
    return to_values<Pair>(
        std::tuple{top, a_sum * keel::select(a < b, scale, 1) + b_sum * keel::select(b < a, scale, 1)}, source);
  };
  const auto finish = [](Fields x) { return Values{untyped(lift<T>(x[0]) + keel::log(lift<T>(x[1])))}; };
  const Values nothing = to_values<Pair>(std::tuple{-std::numeric_limits<T>::infinity(), 0}, source);
  return trace::map_mixed(fold(trace::map_mixed({&array, 1}, single, source), along, nothing, merge, source), finish,
                          source)[0];
}

}  // namespace

Value logsumexp(const Value& array, const Along& along, Location source) {
  const Value wide = trace::widen({&array, 1}, true, source)[0];
  return trace::type_of(wide) == Type::f32 ? logsumexp<float>(wide, along, source)
                                           : logsumexp<double>(wide, along, source);
}

Value softmax(const Value& array, std::int64_t axis, Location source) {
  const Values wide = trace::widen({&array, 1}, true, source);
  const Fields shape = trace::shape(wide, source);
  const std::size_t k = resolve_axis(axis, shape.size(), source);
  const Along along{.kind = Along::Kind::axes, .axes = {axis}};
  const auto for_each = [&](const Values& totals) {
    return shape.size() == 1 ? totals[0] : replicate(totals, static_cast<std::int64_t>(k), shape[k], source)[0];
  };
  const auto greater = [&](Fields x) { return trace::field_by_field(Op::max, x, source); };
  const Value lowest = number(trace::type_of(wide[0]), -std::numeric_limits<double>::infinity(), source);
  const Value top = for_each(fold(wide, along, {&lowest, 1}, greater, source));
  const Value weights = apply(Op::exp, {apply(Op::subtract, {wide[0], top}, source)}, source);
  const Value shares =
      apply(Op::divide, {weights, for_each(reduce(Reduction::sum, {&weights, 1}, along, source))}, source);
  return is_narrow_float(trace::type_of(array)) ? cast(trace::type_of(array), shares, source) : shares;
}

}  // namespace keel::detail
