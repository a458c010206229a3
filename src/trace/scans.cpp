// Scans. The graph has inclusive and exclusive ones; totals and full scans are written with those.
#include "trace/lines.hpp"
#include "trace/view.hpp"
#include "trace/wide_sums.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::Int;
using trace::Lines;
using trace::untyped;

struct Scanner {
  [[nodiscard]] Values scan(Fields elements, Fields start, bool exclusive) const {
    const trace::Cut code = trace::trace_operator(trace::types_of(elements, source), combine, source);
    return trace::make(
        ir::Scan{lines.combining(code, start), exclusive, from_right}, code.types(),
        {elements, lines.extras(start), code.captures, trace::shape(elements, source), lines.folded.checks}, source);
  }

  /// The scan checks the offsets of segments, but is dropped if the operator ignores what it gives.
  [[nodiscard]] Int checked(const Int& place) const {
    if (lines.offsets.empty()) return place;
    const auto text = [] { return "the offsets of segments must rise from 0 to the extent, {}"; };
    const Fields extent = Fields(lines.shape).last(1);
    const Values token =
        trace::check_element(trace::is_inside({&untyped(place), 1}, extent), ErrorKind::shape, source, text, extent);
    return as_int(trace::guard(token, {untyped(place)})[0]);
  }

  /// The last element that the walk meets, joined to what the scan has before it.
  [[nodiscard]] Values totals(Fields exclusive) const {
    const auto total = [&](Fields index) {
      const std::pair<Int, Int> bounds = lines.bounds(index);
      const auto joined_last = [&] {
        const Values last = lines.index_at(index, checked(from_right ? bounds.first : bounds.second - 1));
        const Values before = trace::load(exclusive, last, source);
        const Values element = trace::load(array, last, source);
        return combine(from_right ? joined(element, before) : joined(before, element));
      };
      return trace::choose(
          bounds.first < bounds.second, array.size(), joined_last, [&] { return joined(initial); }, source);
    };
    return trace::map_indexed({lines.folded.extents, {}}, {}, total, source);
  }

  [[nodiscard]] Values full_rows() const {
    Values one_each = lines.shape;
    one_each[lines.first_axis] = trace::one();
    const Values start = fill(one_each, initial, source);
    const auto axis = static_cast<std::int64_t>(lines.first_axis);
    return scan(from_right ? concatenate(array, start, axis, source) : concatenate(start, array, axis, source), {},
                false);
  }

  /// Segment s starts at its offset plus s. Each position finds its segment by halving.
  [[nodiscard]] Values full_segments() const {
    const Values inclusive = scan(array, initial, false);
    const Int count = lines.count();
    const auto element = [&](Fields index) {
      const Int place = as_int(index.back());
      const Int s = trace::search(1, count, [&](const Int& next) { return lines.offset(next) + next <= place; }) - 1;
      const Int i = place - s;
      return trace::choose(
          i == lines.offset(from_right ? s + 1 : s), array.size(), [&] { return joined(initial); },
          [&] { return trace::load(inclusive, lines.index_at(index, from_right ? i : i - 1), source); }, source);
    };
    Values shape = lines.shape;
    shape.back() = untyped(as_int(shape.back()) + count);
    return trace::map_indexed({shape, {}}, {}, element, source);
  }

  Fields array;
  Fields initial;
  Callback combine;
  bool from_right;
  Lines lines;
  Location source;
};

}  // namespace

Values scan(ScanKind kind, Direction direction, Fields array, const Along& along, Fields initial, Callback combine,
            Location source) {
  if (const auto wide = trace::WideSums::of(array, combine, source))
    return wide->narrowed(scan(kind, direction, wide->widened(array), along, wide->widened(initial), *wide, source));
  const std::size_t rank = trace::shape(array, source).size();
  if (along.kind == Along::Kind::segments && resolve_axis(along.axes[0], rank, source) + 1 < rank) {
    const trace::MovedAxes last(array, along.axes[0], source);
    const Values rows = scan(kind, direction, last.moved(array), {.kind = along.kind, .offsets = along.offsets},
                             initial, combine, source);
    return joined(last.moved_back(Fields(rows).first(array.size())),
                  last.moved_back(Fields(rows).subspan(array.size())));
  }
  const Scanner scanner{array, initial, combine, direction == Direction::from_right, Lines(array, along, source),
                        source};
  if (kind == ScanKind::full)
    return along.kind == Along::Kind::segments ? scanner.full_segments() : scanner.full_rows();
  const Values scanned = scanner.scan(array, initial, kind != ScanKind::inclusive);
  return kind == ScanKind::exclusive_total ? joined(scanned, scanner.totals(scanned)) : scanned;
}

Values cumsum(Fields array, const Along& along, Location source) {
  const auto add = [&](Fields x) { return trace::field_by_field(Op::add, x, source); };
  return scan(ScanKind::inclusive, Direction::from_left, trace::widen(array, false, source), along, {}, add, source);
}

// The axis is cut into blocks as long as the window, so that any window is a suffix of one block and a prefix of the
// next (van Herk, 1992; Gil and Werman, 1993).
Values rolling(Fields array, const Value& window, std::int64_t axis, Callback combine, Location source) {
  if (const auto wide = trace::WideSums::of(array, combine, source))
    return wide->narrowed(rolling(wide->widened(array), window, axis, *wide, source));
  const Fields shape = trace::shape(array, source);
  const std::size_t k = resolve_axis(axis, shape.size(), source);
  const Values token = trace::check_shape(as_int(window) >= 1, ErrorKind::shape, source,
                                          [] { return "rolling: a window of {} is below 1"; }, {&window, 1});
  const Int n = as_int(shape[k]), wanted = as_int(trace::guard(token, {window})[0]);
  const Int size = as_int(trace::varying(untyped(keel::clamp(wanted, 1, keel::max(n, 1)))));

  const Int count = keel::max(n - wanted + 1, 0), block_count = (count + size - 1) / size;
  const Values blocks = trace::new_shape(trace::with_axes(shape, k, {block_count, size}), source);

  const auto scanned = [&](Direction direction, int later) {
    const auto in_block = [&](Fields index) {
      const Int position = (as_int(index[k]) + later) * size + as_int(index[k + 1]);
      return trace::load(array, trace::with_axes(index, k, {keel::min(position, n - 1)}, 2), source);
    };
    return scan(ScanKind::inclusive, direction, trace::map_indexed({blocks, {}}, {}, in_block, source),
                {.kind = Along::Kind::axes, .axes = {static_cast<std::int64_t>(k + 1)}}, {}, combine, source);
  };
  const Values suffixes = scanned(Direction::from_right, 0), prefixes = scanned(Direction::from_left, 1);
  const auto of_window = [&](Fields index) {
    const Int skipped = as_int(index[k + 1]);
    const Values suffix = trace::load(suffixes, index, source);
    const auto both = [&] {
      return combine(joined(suffix, trace::load(prefixes, trace::with_axes(index, k + 1, {skipped - 1}), source)));
    };
    return trace::choose(
        skipped > 0, array.size(), both, [&] { return joined(suffix); }, source);
  };
  const Values windows = trace::reshape_to(trace::map_indexed({blocks, {}}, {}, of_window, source),
                                           trace::with_axes(shape, k, {block_count * size}), {}, source);
  return trace::map_indexed(
      {trace::new_shape(trace::with_axes(shape, k, {count}), source), {}}, {},
      [&](Fields index) { return trace::load(windows, index, source); }, source);
}

Value offsets_from_lengths(const Value& lengths, Location source) {
  const auto add = [&](Fields x) { return Values{apply(Op::add, {x[0], x[1]}, source)}; };
  return scan(ScanKind::full, Direction::from_left, Values{to_index(lengths, source)}, {.kind = Along::Kind::axes},
              {&trace::zero(), 1}, add, source)[0];
}

}  // namespace keel::detail
