// Scatters and histograms. Targets are checked and made flat by a map, which then fuses into the permute.
#include <fmt/format.h>

#include "keel/permute.hpp"
#include "trace/library.hpp"
#include "trace/wide_sums.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::Int;
using trace::untyped;

Values flat_target(Fields target, Fields shape, Location source) {
  const Values index = collect(target, [&](const Value& coordinate) { return to_index(coordinate, source); });
  trace::Bool skipped = as_int(index[0]) == skip;
  Int flat = as_int(index[0]);
  for (std::size_t k = 1; k < index.size(); ++k) {
    skipped |= as_int(index[k]) == skip;
    flat = flat * as_int(shape[k]) + as_int(index[k]);
  }
  const auto text = [&] {
    return fmt::format("target {0} is outside an array of shape {0}. To drop an element, send it to keel::skip.",
                       ir::list_format(shape.size()));
  };
  const trace::Bool inside = trace::is_inside(index, shape);
  const Values token = trace::check_element(inside | skipped, ErrorKind::index, source, text, joined(index, shape));
  return trace::guard(token, {untyped(keel::select(inside, flat, -1))});
}

}  // namespace

Values scatter(Fields into, Fields targets, Fields values, std::optional<Callback> combine, Location source) {
  if (trace::shape(targets, source).empty()) return scatter(into, flatten(targets, source), values, combine, source);
  if (const auto wide = combine ? trace::WideSums::of(into, *combine, source) : std::nullopt)
    return wide->narrowed(scatter(wide->widened(into), targets, wide->widened(values), *wide, source));
  const Fields shape = trace::shape(into, source);
  const auto flatten_target = [&](Fields target) { return flat_target(target, shape, source); };
  const Values inputs = spread(joined(map(std::array{targets}, flatten_target, source), values), source);
  const Values checks = trace::check_equal(trace::shape(targets, source), shape_of(inputs[1], source),
                                           "scatter with targets of shape {0} and values of shape {1}", source);
  const std::vector<Type> types = trace::types_of(into, source);
  const trace::Cut code = combine ? trace::trace_operator(types, *combine, source) : trace::Cut{};
  return trace::make(ir::Permute{code.function}, types, {inputs, into, code.captures, shape, checks}, source);
}

Value histogram(const Value& indices, const Value& bins, Location source) {
  const auto add = [&](Fields x) { return Values{apply(Op::add, {x[0], x[1]}, source)}; };
  return scatter(fill({&bins, 1}, {&trace::zero(), 1}, source), {&indices, 1}, {&trace::one(), 1}, add, source)[0];
}

}  // namespace keel::detail
