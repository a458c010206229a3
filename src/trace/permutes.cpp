// Scatters and histograms. Targets are checked and made flat by a map, which then fuses into the permute.
#include "trace/permutes.hpp"

#include <fmt/format.h>

#include "keel/permute.hpp"
#include "trace/wide_sums.hpp"

namespace keel::detail {
namespace trace {

Int flat_index(Fields index, Fields shape) {
  Int flat = as_int(index[0]);
  for (std::size_t k = 1; k < index.size(); ++k) flat = flat * as_int(shape[k]) + as_int(index[k]);
  return flat;
}

Int checked_target(Fields target, Fields shape, Location source) {
  const Values index = collect(target, [&](const Value& coordinate) { return to_index(coordinate, source); });
  Bool skipped = as_int(index[0]) == skip;
  for (std::size_t k = 1; k < index.size(); ++k) skipped |= as_int(index[k]) == skip;
  const auto text = [&] {
    return fmt::format("target {0} is outside an array of shape {0}. To drop an element, send it to keel::skip.",
                       ir::list_format(shape.size()));
  };
  const Bool inside = is_inside(index, shape);
  const Values token = check_element(inside | skipped, ErrorKind::index, source, text, joined(index, shape));
  return as_int(guard(token, {untyped(keel::select(inside, flat_index(index, shape), -1))})[0]);
}

Values permute(ir::Permute how, Fields into, const Value& targets, Fields values, std::optional<Callback> combine,
               Fields checks, Location source) {
  if (const auto wide = combine ? WideSums::of(into, *combine, source) : std::nullopt)
    return wide->narrowed(permute(how, wide->widened(into), targets, wide->widened(values), *wide, checks, source));
  const std::vector<Type> types = types_of(into, source);
  const Cut code = combine ? trace_operator(types, *combine, source) : Cut{};
  how.combine = code.function;
  return make(std::move(how), types,
              {spread(joined(Values{targets}, values), source), into, code.captures, shape(into, source), checks},
              source);
}

}  // namespace trace

Values scatter(Fields into, Fields targets, Fields values, std::optional<Callback> combine, Location source) {
  if (trace::shape(targets, source).empty()) return scatter(into, flatten(targets, source), values, combine, source);
  const auto flatten_target = [&](Fields target) {
    return Values{trace::untyped(trace::checked_target(target, trace::shape(into, source), source))};
  };
  const Values inputs = spread(joined(map(std::array{targets}, flatten_target, source), values), source);
  const Values checks = trace::check_equal(trace::shape(targets, source), shape_of(inputs[1], source),
                                           "scatter with targets of shape {0} and values of shape {1}", source);
  return trace::permute({}, into, inputs[0], Fields(inputs).subspan(1), combine, checks, source);
}

Value histogram(const Value& indices, const Value& bins, Location source) {
  const auto add = [&](Fields x) { return Values{apply(Op::add, {x[0], x[1]}, source)}; };
  return scatter(fill({&bins, 1}, {&trace::zero(), 1}, source), {&indices, 1}, {&trace::one(), 1}, add, source)[0];
}

}  // namespace keel::detail
