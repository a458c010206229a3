// Results whose length depends on the data. The graph has one node for them, and the rest is written with folds and
// scans.
#include "keel/control.hpp"
#include "keel/math.hpp"
#include "support/host_memory.hpp"
#include "trace/sorts.hpp"
#include "trace/view.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::Int;
using trace::untyped;

/// `expand` stores which element every 32nd result comes from, so the others search between two of those.
constexpr int landmark_log = 5;

Int integer_at(const Value& array, const Int& i, Location source) {
  return as_int(trace::load({&array, 1}, {&untyped(i), 1}, source)[0]);
}

/// Whether each element differs from the one before it: by `==`, or if the array `is_sorted`, in the order of a sort.
Value run_starts(Fields array, bool is_sorted, Location source) {
  const auto differs = [&](Fields arguments) {
    const Int i = as_int(arguments[0]);
    const Values previous = trace::load(array, Values{untyped(max(i - 1, 0))}, source);
    const Fields own = arguments.subspan(1);
    return Values{untyped((i == 0) | (is_sorted ? trace::is_less(previous, own, source)
                                                : !lift<bool>(all_equal(previous, own, source))))};
  };
  return trace::map_indexed({shape_of(array[0], source), {}}, array, differs, source)[0];
}

/// Where the results of each element start, and then their number. A total too large for any memory stays so.
Value offsets_of(const Value& counts, Location source) {
  constexpr std::int64_t too_many = 2 * max_elements;
  const auto checked = [&](Fields x) {
    const Value count = to_index(x[0], source);
    const Values token = trace::check_element(as_int(count) >= 0, ErrorKind::shape, source,
                                              [] { return "expand: the count {} is negative"; }, {&count, 1});
    return trace::guard(token, {untyped(min(as_int(count), too_many))});
  };
  const auto add = [&](Fields x) { return Values{untyped(min(as_int(x[0]) + as_int(x[1]), too_many))}; };
  return scan(ScanKind::full, Direction::from_left, trace::map_mixed({&counts, 1}, checked, source),
              {.kind = Along::Kind::axes}, {&trace::zero(), 1}, add, source)[0];
}

Values fold_runs(Fields keys, bool are_sorted, Fields values, Fields size, Callback combine, Location source) {
  Values firsts =
      filter(joined(keys, trace::positions(size, 0, source)), run_starts(keys, are_sorted, source), false, source);
  const Values offsets = concatenate(Fields(firsts).last(1), fill({&trace::one(), 1}, size, source), 0, source);
  firsts.pop_back();
  return joined(firsts, fold(values, {.kind = Along::Kind::segments, .offsets = offsets[0]}, {}, combine, source));
}

}  // namespace

Values filter(Fields array, const Value& keep, bool with_rest, Location source) {
  const Fields shape = trace::shape(array, source);
  const Values checks =
      trace::check_equal(shape, shape_of(keep, source), "filter of an array of shape {0} by one of shape {1}", source);
  const Values count =
      trace::make(ir::Filter{}, {Type::i64}, {.inputs = joined(Values{keep}, array), .checks = checks}, source);
  Values sides = count;
  if (with_rest) sides.push_back(untyped(as_int(shape[0]) - as_int(count[0])));
  Values fields;
  for (const Value& extent : sides) {
    for (const Value& field : array) {
      const ir::Result result{static_cast<ir::Id>(1 + fields.size())};
      extend(fields, trace::make(result, {trace::type_of(field)}, {.inputs = count, .shape = {&extent, 1}}, source));
    }
  }
  return fields;
}

Values unique(Fields array, Location source) { return filter(array, run_starts(array, false, source), false, source); }

Values reduce_by_key(Fields keys, Fields values, Callback combine, Location source) {
  const Fields shape = trace::shape(keys, source);
  const Values size =
      trace::guard(trace::check_equal(shape, trace::shape(values, source),
                                      "reduce_by_key with keys of shape {0} and values of shape {1}", source),
                   joined(shape));
  return fold_runs(keys, false, values, size, combine, source);
}

Values group_by(Fields keys, Fields values, Callback combine, Location source) {
  const Fields shape = trace::shape(keys, source);
  const Values checks = trace::check_equal(shape, trace::shape(values, source),
                                           "group_by with keys of shape {0} and values of shape {1}", source);
  const Values sorted = sort(keys, trace::reshape_to(values, shape, checks, source), {.kind = Along::Kind::axes},
                             Order::ascending, source);
  return fold_runs(Fields(sorted).first(keys.size()), true, Fields(sorted).subspan(keys.size()), shape, combine,
                   source);
}

Values expand(Fields array, const Value& counts, Callback element, Location source) {
  const Int size = as_int(trace::shape(array, source)[0]);
  const Value offsets = offsets_of(counts, source);
  const Value total = untyped(integer_at(offsets, size, source));
  const auto owner = [&](const Int& place, const Int& begin, const Int& end) {
    return trace::search(begin, end, [&](const Int& i) { return integer_at(offsets, i + 1, source) <= place; });
  };

  const auto landmark = [&](Fields index) { return Values{untyped(owner(as_int(index[0]) << landmark_log, 0, size))}; };
  const Value landmarks =
      trace::map_indexed({{untyped((as_int(total) >> landmark_log) + 2)}, {}}, {}, landmark, source)[0];
  const auto result = [&](Fields index) {
    const Int place = as_int(index[0]);
    const Int nearest = place >> landmark_log;
    const Int i = owner(place, integer_at(landmarks, nearest, source), integer_at(landmarks, nearest + 1, source));
    const Int k = place - integer_at(offsets, i, source);
    return element(joined(trace::load(array, {&untyped(i), 1}, source), Values{untyped(k)}));
  };
  return trace::map_indexed({{total}, {}}, {}, result, source);
}

}  // namespace keel::detail
