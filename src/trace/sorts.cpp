// Sorting, and searching what is sorted.
#include "trace/library.hpp"

namespace keel::detail {
namespace {

/// In the order of a sort: field by field, with NaN greatest.
trace::Bool is_less(Fields a, Fields b, Location source) {
  const auto less = [&](const Value& x, const Value& y) {
    trace::Bool below = lift<bool>(apply(Op::less, {x, y}, source));
    if (!is_floating(trace::type_of(x, source))) return below;
    const auto is_nan = [&](const Value& key) { return lift<bool>(apply(Op::isnan, {key}, source)); };
    return below | (is_nan(y) & !is_nan(x));
  };
  trace::Bool result = less(a.back(), b.back());
  for (std::size_t k = a.size() - 1; k-- > 0;) result = less(a[k], b[k]) | ((!less(b[k], a[k])) & result);
  return result;
}

}  // namespace

Values sort(Fields keys, Fields values, Location source) {
  const Fields shape = trace::shape(keys, source);
  const Values fields = joined(keys, values);
  const Values checks = trace::check_equal(shape, shape_of(fields.back(), source),
                                           "sort_by_key with keys of shape {0} and values of shape {1}", source);
  return trace::make(ir::Sort{static_cast<ir::Id>(keys.size())}, trace::types_of(fields, source),
                     {.inputs = fields, .shape = shape, .checks = checks}, source);
}

Value argsort(Fields keys, Location source) {
  const Fields shape = trace::shape(keys, source);
  return sort(keys, trace::positions(shape, shape.size() - 1, source), source).back();
}

Value lower_bound(Fields sorted, Fields x, Location source) {
  const auto find = [&](Fields sought) {
    const auto is_before = [&](const trace::Int& i) {
      return is_less(trace::load(sorted, {&trace::untyped(i), 1}, source), sought, source);
    };
    return Values{trace::untyped(trace::search(0, trace::as_int(trace::shape(sorted, source)[0]), is_before))};
  };
  return trace::map_mixed(x, find, source)[0];
}

}  // namespace keel::detail
